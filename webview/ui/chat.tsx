import { useSignal, useSignalEffect } from '@preact/signals';
import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { TimelineHandle } from '../../src/client/client';
import { isLive, type Overview, type Session } from '../../src/protocol/overview';
import { Failure, useAction } from './action';
import { Composer } from './composer';
import { Follower } from './follow';
import { Icon } from './icon';
import { Items } from './items';
import { Queue, Unsent, useLetters } from './queue';
import { cardsOf, Requests } from './requests';
import { ConnectionBanner, Empty, Ended, OpenTerminal } from './states';
import { useSurface } from './surface';
import './ui.css';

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
  const handle = useMemo(() => client.timeline(id), [client, id]);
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
  return <Conversation session={session} handle={handle} />;
}

function Conversation({ session, handle }: { session: Session; handle: TimelineHandle }) {
  const { client, drafts, Button } = useSurface();
  const { id, requests, status } = session;
  const timeline = handle.state.value;
  const letters = useLetters(id, timeline);
  const cards = cardsOf([session]);

  const draft = useSignal(useMemo(() => drafts.get(id), [drafts, id]));
  useSignalEffect(() => drafts.set(id, draft.value));
  const takeBack = (text: string) => (draft.value = [draft.peek(), text].filter(Boolean).join('\n\n'));

  const scroller = useRef<HTMLDivElement>(null);
  const follower = useMemo(() => new Follower(), []);
  useLayoutEffect(() => (scroller.current ? follower.attach(scroller.current) : undefined), [follower]);
  useLayoutEffect(() => follower.settle());
  useLayoutEffect(() => {
    const card = scroller.current?.querySelector<HTMLElement>('.card:not(.closed)');
    if (card) follower.showStart(card);
    // The last card was answered here, and what comes of that is the next thing to read.
    else if (cards.length) follower.toEnd();
  }, [follower, requests[0]?.id, !timeline]);

  const blank = timeline && !timeline.items.length && !timeline.queue.length && !letters.length && !cards.length;
  const online = client.link.value.state === 'online';
  return (
    <>
      <div class="scroller" ref={scroller} role="log" aria-label="Conversation" tabIndex={0}>
        <div class="timeline">
          {timeline?.older && <Older handle={handle} wanted={online && follower.nearTop.value} />}
          {!timeline && !cards.length && <Empty icon="spinner" title="Loading the conversation…" />}
          {blank && status !== 'working' && <Blank session={session} />}
          {timeline && <Items session={id} items={timeline.items} waiting={requests.map(({ item }) => item)} />}
          {status === 'working' && online && (
            <p class="note working">
              <Icon name="spinner" />
              <span>Working…</span>
            </p>
          )}
          <Requests cards={cards} />
          {timeline && <Queue session={id} timeline={timeline} />}
          {letters.map((letter) => (
            <Unsent key={letter.args.id} letter={letter} onEdit={takeBack} />
          ))}
        </div>
      </div>
      <div class="dock">
        {!follower.following.value && (
          <div class="to-end">
            <Button
              kind={requests.length ? 'primary' : 'secondary'}
              label={requests.length ? 'Go to the request' : 'Go to the latest'}
              onClick={() => follower.toEnd()}
            >
              <Icon name="down" />
            </Button>
          </div>
        )}
        {isLive(session) ? (
          <Composer session={session} draft={draft} onSent={() => follower.toEnd()} />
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

/** Stands above the oldest item, and fetches pages for as long as the view is near it. */
function Older({ handle, wanted }: { handle: TimelineHandle; wanted: boolean }) {
  const { Button } = useSurface();
  const { run, busy, error } = useAction();
  const load = () => run(() => handle.loadOlder());
  useEffect(() => {
    if (wanted) load();
  }, [wanted, handle.state.value?.items[0]?.id]);
  return (
    <div class="older">
      <Button kind="quiet" disabled={busy} onClick={load}>
        {busy ? 'Loading…' : 'Show earlier messages'}
      </Button>
      <Failure error={error} />
    </div>
  );
}
