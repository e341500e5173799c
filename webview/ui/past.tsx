import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Client } from '../../src/client/client';
import { joined } from '../../src/client/joined';
import { when } from '../../src/client/when';
import { randomId } from '../../src/protocol/ids';
import type { PastConversation } from '../../src/protocol/overview';
import { useAction } from './action';
import { carried, Chat } from './chat';
import { Follower } from './follow';
import { Log, ToEnd } from './log';
import { ConnectionBanner, Empty, Instead } from './states';
import { useSurface } from './surface';

/** How long the items are kept for the chat that is to show them next. */
const HANDOVER = 10_000;

/** Leaves what `topic` shows, and the place in it, for the next chat of `session`. */
function carry(client: Client, topic: string, session: string, { place }: Follower): void {
  carried.set(session, { join: (live) => joined(client.timeline(topic), topic, live), place });
  // The items must outlast this view, which may go before the next one comes.
  const bridge = client.timeline(topic);
  setTimeout(() => {
    carried.delete(session);
    bridge.close();
  }, HANDOVER);
}

interface PastChatProps {
  conversation: Pick<PastConversation, 'id' | 'running'>;
  /** A session that has taken it up by another way than this view's button. */
  takenBy?: string;
  /**
   * Gets the session that has taken the conversation up. That session's next `Chat` in this page starts with the
   * items and the place shown here. This view turns into one itself, unless the caller replaces it.
   */
  onContinued?(session: string): void;
}

/** A past conversation, read-only and followed live. It fills its parent, which must have a height. */
export function PastChat(props: PastChatProps) {
  return <Past key={props.conversation.id} {...props} />;
}

function Past({ conversation: { id, running }, takenBy, onContinued }: PastChatProps) {
  const { client } = useSurface();
  const [session, setSession] = useState<string>();
  const source = useMemo(() => client.timeline(id), [client, id]);
  useLayoutEffect(() => () => source.close(), [source]);
  const follower = useMemo(() => new Follower(), []);
  // Whoever names it may have heard of it before this page has.
  const taker = client.overview.value?.sessions.find((each) => each.id === takenBy)?.id;
  useLayoutEffect(() => {
    if (!taker || session) return;
    carry(client, id, taker, follower);
    setSession(taker);
  }, [taker]);
  const timeline = source.state.value;
  if (session) return <Chat session={session} />;
  const continued = (next: string) => {
    onContinued?.(next);
    setSession(next);
  };
  return (
    <div class="chat">
      <ConnectionBanner />
      <Log topic={id} source={source} follower={follower}>
        {!timeline && <Empty icon="spinner" title="Loading the conversation…" />}
        {timeline?.items.length === 0 && <Empty icon="chat" title="No messages" />}
      </Log>
      <div class="dock">
        <ToEnd follower={follower} />
        <TakeUp topic={id} conversation={id} running={running} follower={follower} onContinued={continued} />
      </div>
    </div>
  );
}

interface TakeUpProps {
  /** Whose timeline is shown. */
  topic: string;
  conversation: string;
  running: boolean;
  follower: Follower;
  onContinued(session: string): void;
}

/** Stands in for the composer, and gives the conversation a session that takes prompts. */
export function TakeUp({ topic, conversation, running, follower, onContinued }: TakeUpProps) {
  const { client, Button } = useSurface();
  const { run, busy, error } = useAction();
  // The same for every try, so that one whose answer was lost starts no second session.
  const request = useMemo(() => randomId(), []);
  const takeUp = async () => {
    const { id } = await client.call('continue', { id: request, conversation });
    await when(() => client.overview.value?.sessions.some((session) => session.id === id));
    carry(client, topic, id, follower);
    onContinued(id);
  };
  return (
    <Instead
      title={running ? 'Running elsewhere' : 'Past conversation'}
      text={running ? 'You are following it live.' : 'Resume it to write again.'}
      error={error}
    >
      <Button kind="primary" disabled={busy || client.link.value.state !== 'online'} onClick={() => run(takeUp)}>
        {running ? 'Continue here' : 'Resume'}
      </Button>
    </Instead>
  );
}
