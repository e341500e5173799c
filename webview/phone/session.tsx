import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { Overview, Session, Status } from '../../src/protocol/overview';
import { needsYou } from '../../src/protocol/push';
import { Chat, hasChat } from '../ui/chat';
import { Icon } from '../ui/icon';
import { ModeBadge } from '../ui/states';
import { SurfaceContext, useSurface, type Surface } from '../ui/surface';
import { arrive, Button } from './controls';
import { waitingElsewhere } from './elsewhere';
import { lazy } from './lazy';
import type { Machine } from './machines';
import { home, push, replace, route } from './route';
import { Dot, placeOf } from './row';

const Changes = lazy(async () => (await import('./review/changes')).Changes);
const Menu = lazy(async () => (await import('./menu')).Menu);
const Terminal = lazy(async () => (await import('./terminal')).Terminal);

const STATUS_WORDS: Record<Status, string> = {
  starting: 'Starting',
  idle: 'Idle',
  working: 'Working',
  'needs-you': 'Needs you',
  exited: 'Ended',
  failed: 'Failed',
};

/** Each opens with `push({ ...route.peek(), page })`, and is a `.view` with a `Bar`. */
const PAGES = new Map([
  ['files', lazy(async () => (await import('./review/files')).Files)],
  ['commit', lazy(async () => (await import('./review/commit')).Commit)],
]);

const TABS = { chat: 'Chat', changes: 'Changes', terminal: 'Terminal' };

function tabsOf(session: Session, overview: Overview | undefined): (keyof typeof TABS)[] {
  if (!hasChat(session, overview)) return ['terminal'];
  return session.can.terminal ? ['chat', 'changes', 'terminal'] : ['chat', 'changes'];
}

export function tabOf(session: Session, overview: Overview | undefined) {
  const tabs = tabsOf(session, overview);
  return tabs.find((tab) => tab === route.value.tab) ?? tabs[0];
}

function stepTab({ key, target }: KeyboardEvent): void {
  if (!(target instanceof Element)) return;
  const next = { ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling }[key];
  if (!(next instanceof HTMLElement)) return;
  next.focus();
  next.click();
}

/** The session's own surface, on which a file's name opens that file. */
function useFileLinks(cwd: string | undefined): Surface {
  const surface = useSurface();
  const openFile = (named: string, line?: number) => {
    const path = named.replace(`${cwd}/`, '').replace(/^\.\//, '');
    push({ ...route.peek(), page: 'files', path, line: line?.toString() });
  };
  return useMemo(() => ({ ...surface, openFile }), [surface, cwd]);
}

/** A trust or sign-in screen at launch opens the terminal, since only that can answer it. */
function useLaunchDialog(session: Session | undefined): void {
  const starting = useRef(false);
  const asks = session?.can.terminal && session.requests.some(({ kind }) => kind === 'dialog');
  useEffect(() => {
    const atLaunch = starting.current || !session?.title;
    if (asks && atLaunch && !route.peek().tab) replace({ ...route.peek(), tab: 'terminal' });
    starting.current = session?.status === 'starting';
  }, [asks, session?.status]);
}

export function SessionScreen({ id, machine }: { id: string; machine: Machine }) {
  const { client } = useSurface();
  const overview = client.overview.value;
  const session = overview?.sessions.find((each) => each.id === id);
  const others =
    (overview?.sessions.filter((each) => each !== session && needsYou(each)).length ?? 0) + waitingElsewhere.value;
  const shown = session ? tabOf(session, overview) : 'chat';
  const live = client.link.value.state === 'online';
  const Page = PAGES.get(route.value.page ?? '');
  const surface = useFileLinks(session?.cwd);
  useLaunchDialog(session);
  return (
    <SurfaceContext.Provider value={surface}>
      <header class="bar">
        <Button kind="quiet" label={others ? `Back, ${others} waiting` : 'Back'} onClick={home}>
          <Icon name="back" />
          {others > 0 && <span class="badge">{others}</span>}
        </Button>
        {session && (
          <>
            <div class="bar-title">
              <div class="bar-name">
                <h1 class="line" tabIndex={-1} ref={arrive}>
                  {session.name}
                </h1>{' '}
                <small class="line">on {overview?.machine}</small>
                <ModeBadge session={session} />
              </div>
              <small class="line">
                {live && <Dot session={session} />}
                {live ? STATUS_WORDS[session.status] : 'Offline'} · {placeOf(session)}
              </small>
            </div>
            <Button kind="quiet" label="Session menu" onClick={() => push({ ...route.peek(), sheet: 'menu' })}>
              <Icon name="more" />
            </Button>
          </>
        )}
      </header>
      {session && hasChat(session, overview) && (
        <nav class="tabs" role="tablist" aria-label="Views" onKeyDown={stepTab}>
          {tabsOf(session, overview).map((tab) => (
            <button
              type="button"
              role="tab"
              aria-selected={tab === shown}
              onClick={() => replace({ session: id, tab })}
            >
              {TABS[tab]}
              {tab === 'chat' && tab !== shown && needsYou(session) && <Dot session={session} />}
            </button>
          ))}
        </nav>
      )}
      <main class="panes">
        {/* The chat stays laid out behind the terminal, and so keeps its place and any half-given answer. */}
        <div class={shown === 'chat' ? undefined : 'behind'}>
          <Chat session={id} />
        </div>
        {session && shown === 'changes' && <Changes session={session} />}
        {session && shown === 'terminal' && <Terminal session={session} />}
      </main>
      {session && Page && (
        <div class="cover">
          <Page session={session} />
        </div>
      )}
      {session && route.value.sheet && <Menu session={session} machine={machine} />}
    </SurfaceContext.Provider>
  );
}
