import type { ComponentChildren } from 'preact';
import type { Session } from '../../src/protocol/overview';
import { Failure, useAction } from './action';
import { Icon, type IconName } from './icon';
import { useSurface, type ButtonProps } from './surface';

interface EmptyProps {
  icon: IconName;
  title: string;
  /** What to do next. */
  text?: string;
  children?: ComponentChildren;
}

/** Fills a view that has nothing else to show. */
export function Empty({ icon, title, text, children }: EmptyProps) {
  return (
    <div class={icon === 'spinner' ? 'empty patient' : 'empty'}>
      <Icon name={icon} />
      <h2>{title}</h2>
      {text && <p>{text}</p>}
      {children}
    </div>
  );
}

/** Says so whenever what is on show is not live. */
export function ConnectionBanner() {
  const { client, Button, startHost } = useSurface();
  const link = client.link.value;
  if (link.state === 'refused') {
    return (
      <div class="banner" role="alert">
        <Icon name="alert" />
        <span>{link.message}</span>
      </div>
    );
  }
  if (link.state !== 'offline') return null;
  const since = new Date(link.since).toLocaleTimeString([], { timeStyle: 'short' });
  return (
    <div class="banner offline" role="status">
      <Icon name="spinner" />
      <span>
        <b>Offline since {since}.</b> {link.message}
      </span>
      <Button kind="quiet" onClick={startHost ?? (() => client.wake())}>
        {startHost ? 'Start host' : 'Retry'}
      </Button>
    </div>
  );
}

/** Takes the place of the input once a session's process is gone. */
export function Ended({ session }: { session: Session }) {
  const { client, Button } = useSurface();
  const { run, busy, error } = useAction();
  const resume = () => run(() => client.call('restart', { session: session.id, launch: session.launch }));
  return (
    <div class="ended">
      <div role="status">
        <b class={session.status}>{session.status === 'failed' ? 'This session failed' : 'This session has ended'}</b>
        <p>{session.reason ?? 'Resume it to carry on where it stopped.'}</p>
        <Failure error={error} />
      </div>
      <Button kind="primary" disabled={busy || client.link.value.state !== 'online'} onClick={resume}>
        Resume
      </Button>
    </div>
  );
}

export function OpenTerminal({ session, kind = 'primary' }: { session: string } & Pick<ButtonProps, 'kind'>) {
  const { Button, openTerminal } = useSurface();
  return (
    <Button kind={kind} onClick={() => openTerminal(session)}>
      Open terminal
    </Button>
  );
}
