import { useState } from 'preact/hooks';
import { isLive, type Session } from '../../../src/protocol/overview';
import type { Timeline } from '../../../src/protocol/timeline';
import { Failure, useAction } from '../action';
import type { Follower } from '../follow';
import { TakeUp } from '../past';
import { useLetters } from '../queue';
import { Instead, OpenTerminal } from '../states';
import { useSurface } from '../surface';
import { clockTime } from '../time';
import { OtherAgents } from './other-agents';

const CONTINUE = 'Continue';

/** Stands in for the composer while the conversation is in a terminal, Baton's or another. */
export function Elsewhere({ session, follower }: { session: Session; follower: Follower }) {
  const { client, Button, openChat } = useSurface();
  const { run, busy, error } = useAction();
  const { id, launch, can, conversation } = session;
  if (can.outside && conversation) {
    return (
      <TakeUp
        running={isLive(session)}
        topic={id}
        conversation={conversation}
        follower={follower}
        onContinued={openChat}
      />
    );
  }
  const back = () => run(() => client.call('handOver', { session: id, launch, to: 'chat' }));
  return (
    <Instead title="This session is in the terminal" text="It takes messages only there." error={error}>
      {can.handover ? (
        <Button kind="primary" disabled={busy} onClick={back}>
          Back to chat
        </Button>
      ) : (
        <OpenTerminal session={id} />
      )}
    </Instead>
  );
}

/** Offers to carry on with a turn that a usage limit or sleep cut short. */
export function Halted({ session, timeline }: { session: Session; timeline: Timeline }) {
  const { client, Button, openChat } = useSurface();
  const { run, error } = useAction();
  const [switching, setSwitching] = useState(false);
  const { id, halted, status, can } = session;
  const waiting = [...timeline.queue, ...useLetters(id, timeline).map(({ args }) => args)];
  if (!halted || status !== 'idle' || !can.prompt || waiting.some(({ text }) => text === CONTINUE)) return null;
  const at = halted.resetsAt && halted.resetsAt > Date.now() ? halted.resetsAt : undefined;
  const cause = halted.cause === 'sleep' ? 'The computer slept during this turn.' : 'A usage limit stopped this turn.';
  return (
    <div class="halted">
      <p>
        {cause} {at && `It resets at ${clockTime(at)}.`}
      </p>
      <Button kind="primary" onClick={() => run(() => client.post('prompt', { session: id, text: CONTINUE, at }))}>
        {at ? 'Continue at reset' : CONTINUE}
      </Button>
      {halted.cause === 'limit' && !switching && (
        <Button onClick={() => setSwitching(true)}>Continue with another agent</Button>
      )}
      {switching && <OtherAgents session={session} onStarted={openChat} />}
      <Failure error={error} />
    </div>
  );
}
