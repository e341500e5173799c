import type { Letter } from '../../src/client/outbox';
import type { Session } from '../../src/protocol/overview';
import type { Prompt, Timeline } from '../../src/protocol/timeline';
import { Failure, useAction } from './action';
import type { Draft } from './draft';
import { Bubble } from './items';
import { useSurface } from './surface';
import { clockTime } from './time';

type PromptLetter = Extract<Letter, { command: 'prompt' }>;

const CAPTIONS: Record<Prompt['state'], string> = {
  queued: 'Queued',
  sending: 'Sending…',
  unconfirmed: 'The agent may not have got this',
};

function captionOf({ state, at, to, files = [] }: Prompt): string {
  if (to) return 'Waits for that machine';
  const when = at && state === 'queued' ? `Sends at ${clockTime(at)}` : CAPTIONS[state];
  return [...files.map(({ name }) => name), when].join(' · ');
}

const headingOf = ({ message, by, to }: Prompt) => (to ? `To the agent ${to}` : message ? `From the agent ${by}` : '');

/** The session's prompts that are still in this client's outbox, less those that the host's queue shows already. */
export function useLetters(session: string, timeline: Timeline | undefined): PromptLetter[] {
  return useSurface()
    .client.outbox.letters.value.filter((letter) => letter.command === 'prompt')
    .filter(({ args }) => args.session === session && !timeline?.queue.some(({ id }) => id === args.id));
}

/** Prompts that wait in the host. */
export function Queue({
  session: { id: session, turn, can },
  timeline: { queue, paused },
}: {
  session: Session;
  timeline: Timeline;
}) {
  const { client, Button } = useSurface();
  const { run, busy, error } = useAction();
  const disabled = busy || client.link.value.state !== 'online';
  const cancel = ({ id }: Prompt) => client.call('cancelPrompt', { session, prompt: id });
  // The copy is in the outbox before the host hears of either, so the text is never in neither place.
  const sendAgain = (prompt: Prompt) =>
    Promise.all([
      cancel(prompt),
      client.post('prompt', {
        session,
        text: prompt.text,
        files: prompt.files?.map(({ id }) => id),
      }),
    ]);
  const sendNow = ({ id }: Prompt) => client.call('sendNow', { session, prompt: id });
  const mayHurry = ({ state, at, message }: Prompt) =>
    state === 'queued' && !message && can.prompt && (!!at || (!!turn && can.steer));
  return (
    <>
      {queue.map((prompt) => (
        <Bubble key={prompt.id} pending text={prompt.text} caption={captionOf(prompt)} heading={headingOf(prompt)}>
          {mayHurry(prompt) && (
            <Button kind="quiet" disabled={disabled} onClick={() => run(() => sendNow(prompt))}>
              Send now
            </Button>
          )}
          {prompt.state === 'unconfirmed' && (
            <Button
              kind="quiet"
              disabled={disabled}
              onClick={() => run(async () => (prompt.message ? sendNow : sendAgain)(prompt))}
            >
              Send again
            </Button>
          )}
          {prompt.state !== 'sending' && (
            <Button kind="quiet" disabled={disabled} onClick={() => run(() => cancel(prompt))}>
              Cancel
            </Button>
          )}
        </Bubble>
      ))}
      {paused && queue.some(({ state }) => state === 'queued') && (
        <div class="item paused">
          <span>The queue is paused.</span>
          <Button disabled={disabled} onClick={() => run(() => client.call('resumeQueue', { session }))}>
            Resume queue
          </Button>
        </div>
      )}
      <Failure error={error} />
    </>
  );
}

/** A prompt that the host does not have. It can go back to `draft`, where there is a composer for it. */
export function Unsent({ letter: { args, error }, draft }: { letter: PromptLetter; draft?: Draft }) {
  const { client, Button } = useSurface();
  const discard = () => client.outbox.discard(args.id);
  const waiting = client.link.value.state === 'online' ? CAPTIONS.sending : 'Waiting for the connection';
  return (
    <Bubble pending text={args.text} caption={error ? undefined : waiting}>
      <Failure error={error && `Not sent. ${error}`} />
      {error && draft && (
        <Button
          kind="quiet"
          onClick={() => {
            draft.restore(args.text, args.files);
            discard();
          }}
        >
          Edit
        </Button>
      )}
      {error && (
        <Button kind="quiet" onClick={discard}>
          Discard
        </Button>
      )}
    </Bubble>
  );
}
