import { signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { CONNECTING } from '../../src/client/link';
import { isLive, type Overview, type Session } from '../../src/protocol/overview';
import { needsYou } from '../../src/protocol/push';
import { Failure } from '../ui/action';
import { Icon } from '../ui/icon';
import { Unsent } from '../ui/queue';
import { cardsOf, Requests, type RequestsProps } from '../ui/requests';
import { ConnectionBanner, Empty } from '../ui/states';
import { useSurface } from '../ui/surface';
import { clockTime } from '../ui/time';
import { arrive, Button } from './controls';
import { lazy } from './lazy';
import type { Machine } from './machines';
import { push, route, type Route } from './route';
import { SessionRow } from './row';
import { openSettings, wantsSetUp } from './set-up';

const Welcome = lazy(async () => (await import('./checklist')).Welcome);
const NewSession = lazy(async () => (await import('./new-session')).NewSession);
const ResumeAll = lazy(async () => (await import('./resume-all')).ResumeAll);

const GROUPS = ['Needs you', 'Unread', 'Working', 'Idle', 'Ended'] as const;

function groupOf(session: Session): (typeof GROUPS)[number] {
  if (needsYou(session)) return 'Needs you';
  if (session.status === 'working' || session.status === 'starting') return 'Working';
  if (session.unread) return 'Unread';
  return isLive(session) ? 'Idle' : 'Ended';
}

const showArchived = signal(false);

export function Home({ machine }: { machine: Machine }) {
  const { client } = useSurface();
  const overview = client.overview.value;
  const link = client.link.value;
  if (!overview) {
    if (link.state !== 'offline') return <Empty icon="spinner" title="Connecting…" />;
    return (
      <Empty
        icon="alert"
        title={`No answer from ${machine.name}`}
        text={`Offline since ${clockTime(link.since)}. ${link.message}`}
      >
        <Button kind="primary" onClick={() => client.wake()}>
          Try again
        </Button>
      </Empty>
    );
  }
  const waiting = overview.sessions.filter(needsYou).length;
  const cutOff = overview.sessions.filter((session) => session.cutOff);
  const live = client.current.value;
  const calm = live
    ? 'Nothing needs you'
    : link.state === 'offline' && link.message !== CONNECTING
      ? 'Offline'
      : CONNECTING;
  // Beside another screen, that is the main part and shows the connection.
  const beside = route.value.session ?? route.value.view;
  const Part = beside ? 'aside' : 'main';
  return (
    <>
      {!beside && <ConnectionBanner />}
      <Part class="home">
        <header>
          <small class="line">
            {overview.machine}
            {!live && ' · last known state'}
          </small>
          <h1 tabIndex={-1} ref={arrive} aria-live="polite">
            {waiting ? `${waiting} ${waiting > 1 ? 'sessions need' : 'session needs'} you` : calm}
          </h1>
          <Button kind="quiet" label="Settings" onClick={openSettings}>
            <Icon name="settings" />
          </Button>
        </header>
        {overview.problems.map((problem) => (
          <Failure error={problem} />
        ))}
        <Sessions sessions={overview.sessions}>{cutOff.length > 0 && <ResumeAll sessions={cutOff} />}</Sessions>
        <Orphans overview={overview} />
        {wantsSetUp(machine) && route.value.sheet !== 'settings' && <Welcome machine={machine} />}
      </Part>
      <Toolbar waiting={waiting} open={push} />
      {route.value.sheet === 'new' && <NewSession overview={overview} />}
    </>
  );
}

export function Toolbar({ waiting, open }: { waiting: number; open(next: Route): void }) {
  return (
    <footer class="toolbar">
      <Button label="History" onClick={() => open({ view: 'history' })}>
        <Icon name="clock" />
      </Button>
      <Button kind={waiting ? 'secondary' : 'primary'} onClick={() => open({ ...route.peek(), sheet: 'new' })}>
        <Icon name="plus" />
        New session
      </Button>
      <Button label="Agents" onClick={() => open({ view: 'agents' })}>
        <Icon name="thought" />
      </Button>
    </footer>
  );
}

interface SessionsProps extends Pick<RequestsProps, 'around'> {
  sessions: Session[];
  /** Stands under the requests. */
  children: ComponentChildren;
}

export function Sessions({ sessions: unsorted, around, children }: SessionsProps) {
  const sessions = unsorted.toSorted((a, b) => b.since - a.since);
  const archived = sessions.filter((session) => session.archived && !isLive(session));
  const cards = cardsOf(sessions.filter(({ id }) => id !== route.value.session));
  const listed = sessions.filter((each) => !archived.includes(each) && !cards.some((c) => c.session === each.id));
  const rows = (members: Session[]) => (
    <div class="list">
      {members.map((session) => (
        <SessionRow key={session.id} session={session} />
      ))}
    </div>
  );
  return (
    <>
      <Requests
        cards={cards}
        around={around}
        origin={({ session: id, request }) =>
          sessions.map((session) => session.id === id && <SessionRow session={session} waitingSince={request.at} />)
        }
      />
      {children}
      {sessions.length === archived.length && (
        <Empty icon="baton" title="No sessions" text="Start one here, or on your computer." />
      )}
      {GROUPS.map((group) => {
        const members = listed.filter((session) => groupOf(session) === group);
        return (
          members.length > 0 && (
            <section key={group} aria-label={group}>
              <h2 class="caption">{group}</h2>
              {rows(members)}
            </section>
          )
        );
      })}
      {archived.length > 0 && (
        <section class="stack" aria-label="Archived">
          <Button kind="quiet" onClick={() => (showArchived.value = !showArchived.value)}>
            {showArchived.value ? 'Hide' : 'Show'} {archived.length} archived
          </Button>
          {showArchived.value && rows(archived)}
        </section>
      )}
    </>
  );
}

/** Prompts whose session was removed before they arrived. No chat would ever show their text again. */
export function Orphans({ overview: { sessions } }: { overview: Overview }) {
  const letters = useSurface()
    .client.outbox.letters.value.filter((letter) => letter.command === 'prompt')
    .filter(({ args, error }) => error && !sessions.some(({ id }) => id === args.session));
  return (
    <>
      {letters.map((letter) => (
        <Unsent key={letter.args.id} letter={letter} />
      ))}
    </>
  );
}
