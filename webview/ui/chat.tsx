import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { isLive, type Overview, type Session } from '../../src/protocol/overview';
import { Composer } from './composer';
import { Draft } from './draft';
import { Follower, type Place } from './follow';
import { Icon } from './icon';
import { Log, ToEnd, type Source } from './log';
import { more } from './more';
import { Queue, Unsent, useLetters } from './queue';
import { cardsOf, Requests } from './requests';
import { ConnectionBanner, Empty, Ended, OpenTerminal } from './states';
import { useSurface } from './surface';
import './ui.css';

/** The place is stored this long after scrolling stops. */
const REST = 200;

/** What a view showed when its conversation was taken up, for the chat of the session that has it now. */
export const carried = new Map<string, { join(live: Source): Source; place: Place | undefined }>();
/** Each dialog opens the terminal once, so that the user can come back to the chat. */
const openedDialogs = new Set<string>();

export const hasChat = (session: Session, overview: Overview | undefined): boolean =>
  overview?.agents.find(({ id }) => id === session.agent)?.chat !== false;

/** A session's whole chat. It fills its parent, which must have a height. */
export function Chat({ session }: { session: string }) {
  return (
    <div class="chat">
      <ConnectionBanner />
      <Subscribed key={session} id={session} />
    </div>
  );
}

/** Subscribes before the overview has come, which saves a round trip. */
function Subscribed({ id }: { id: string }) {
  const { client } = useSurface();
  const [handle, place] = useMemo(() => {
    const [live, before] = [client.timeline(id), carried.get(id)];
    carried.delete(id);
    return [before?.join(live) ?? live, before?.place] as const;
  }, [client, id]);
  useLayoutEffect(() => () => handle.close(), [handle]);
  const letters = useLetters(id, undefined);
  const overview = client.overview.value;
  const session = overview?.sessions.find((each) => each.id === id);

  if (!session) {
    return (
      <div class="scroller">
        <div class="timeline">
          {overview ? (
            <Empty icon="trash" title="This session was removed" text="Pick another session, or start a new one." />
          ) : (
            <Empty icon="spinner" title="Connecting…" />
          )}
          {letters.map((letter) => (
            <Unsent key={letter.args.id} letter={letter} />
          ))}
        </div>
      </div>
    );
  }
  if (!hasChat(session, overview)) {
    return (
      <>
        <Empty icon="terminal" title="This session has no chat" text="Everything happens in its terminal.">
          <OpenTerminal session={id} />
        </Empty>
        {!isLive(session) && <Ended session={session} />}
      </>
    );
  }
  return <Conversation session={session} handle={handle} place={place} />;
}

function Conversation({ session, handle, place }: { session: Session; handle: Source; place: Place | undefined }) {
  const surface = useSurface();
  const { id, requests, status, can } = session;
  const timeline = handle.state.value;
  const letters = useLetters(id, timeline);
  const cards = cardsOf([session]);
  const draft = Draft.of(surface, id);
  const extras = more.use(!!timeline);

  const follower = useMemo(() => {
    let timer: ReturnType<typeof setTimeout>;
    // A request that waits matters more than where the user left off.
    const made = new Follower(place ?? (requests.length ? undefined : draft.read().place), () => {
      clearTimeout(timer);
      timer = setTimeout(() => draft.save({ place: made.place }), REST);
    });
    return made;
  }, [draft]);
  const dock = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const card = dock.current?.parentElement?.querySelector<HTMLElement>('.card:not(.closed)');
    if (card) follower.showStart(card);
    // The last card was answered here, and what comes of that is the next thing to read.
    else if (cards.length) follower.toEnd();
  }, [follower, requests[0]?.id, !timeline]);

  const online = surface.client.link.value.state === 'online';
  const dialog = online && can.terminal && requests.find(({ kind }) => kind === 'dialog')?.id;
  useEffect(() => {
    if (!dialog || openedDialogs.has(id + dialog)) return;
    openedDialogs.add(id + dialog);
    // The rest of a sentence must not land in the dialog.
    if (!draft.text.peek()) surface.openTerminal(id);
  }, [dialog]);

  const blank = timeline && !timeline.items.length && !timeline.queue.length && !letters.length && !cards.length;
  return (
    <>
      <Log topic={id} source={handle} follower={follower} waiting={requests.map(({ item }) => item)}>
        {!timeline && !cards.length && <Empty icon="spinner" title="Loading the conversation…" />}
        {blank && status !== 'working' && <Blank session={session} />}
        {status === 'working' && online && (
          <p class="note working">
            <Icon name="spinner" />
            <span>Working…</span>
          </p>
        )}
        {extras && <extras.FollowVerdicts session={session} />}
        <Requests cards={cards} />
        {timeline && extras && <extras.Halted session={session} timeline={timeline} />}
        {timeline && <Queue session={session} timeline={timeline} />}
        {letters.map((letter) => (
          <Unsent key={letter.args.id} letter={letter} draft={draft} />
        ))}
      </Log>
      <div class="dock" ref={dock}>
        <ToEnd follower={follower} request={requests.length > 0} />
        {can.outside || (isLive(session) && !can.prompt) ? (
          extras && <extras.Elsewhere session={session} follower={follower} />
        ) : isLive(session) ? (
          <Composer session={session} timeline={timeline} draft={draft} onSent={() => follower.toEnd()} />
        ) : (
          <Ended session={session} />
        )}
      </div>
    </>
  );
}

function Blank({ session }: { session: Session }) {
  if (session.status === 'starting') {
    return <Empty icon="spinner" title="Starting…" text="You can write already. Your message waits for the agent." />;
  }
  if (isLive(session)) return <Empty icon="chat" title="No messages yet" text="Tell the agent what to work on." />;
  return (
    <Empty icon="chat" title="No messages" text="The terminal has the last thing that the agent printed.">
      <OpenTerminal session={session.id} kind="secondary" />
    </Empty>
  );
}
