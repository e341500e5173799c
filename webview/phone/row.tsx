import type { Session } from '../../src/protocol/overview';
import { withCode } from '../ui/action';
import { Icon } from '../ui/icon';
import { age } from './clock';
import { push, replace, route } from './route';

/** The host's paths may be Windows ones. */
export const folderName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;

/** The project and its branch, after the machine in a list of several. */
export const placeOf = ({ machine, cwd, branch }: Session & { machine?: string }): string =>
  [machine, folderName(cwd), branch].filter(Boolean).join(' · ');

export function Dot({ session: { status, unread } }: { session: Session }) {
  return <span class={`dot ${unread && status === 'idle' ? 'unread' : status}`} />;
}

/** `waitingSince` makes it the short form that heads a request's card. */
export function SessionRow({ session, waitingSince }: { session: Session; waitingSince?: number }) {
  const { id, name, title, status, since, activity, reason, queued } = session;
  const open = route.value.session;
  const latest = (status === 'failed' && reason) || activity || reason;
  return (
    <button
      type="button"
      class="row"
      aria-current={id === open}
      onClick={() => (open ? replace : push)({ session: id })}
    >
      <Dot session={session} />
      <span class="row-text">
        <span class="row-head">
          <span class="line">
            <b>{name}</b> {title}
          </span>{' '}
          <small>{age(waitingSince ?? since)}</small>
        </span>{' '}
        {!waitingSince && latest && <span class="line latest">{latest === reason ? withCode(latest) : latest}</span>}{' '}
        <small class="line">
          {placeOf(session)}
          {queued > 0 && ` · ${queued} queued`}
        </small>
      </span>
      <Icon name="forward" />
    </button>
  );
}
