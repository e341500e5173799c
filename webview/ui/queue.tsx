import type { Letter } from '../../src/client/outbox';
import type { Prompt, Timeline } from '../../src/protocol/timeline';
import { Failure, useAction } from './action';
import { Bubble } from './items';
import { useSurface } from './surface';

type PromptLetter = Extract<Letter, { command: 'prompt' }>;

const CAPTIONS: Record<Prompt['state'], string> = {
  queued: 'Queued',
  sending: 'Sending…',
  unconfirmed: 'The agent may not have got this',
};

/** The session's prompts that are still in this client's outbox, less those that the host's queue shows already. */
export function useLetters(session: string, timeline: Timeline | undefined): PromptLetter[] {
  return useSurface()
    .client.outbox.letters.value.filter((letter) => letter.command === 'prompt')
    .filter(({ args }) => args.session === session && !timeline?.queue.some(({ id }) => id === args.id));
}

/** Prompts that wait in the host. */
export function Queue({ session, timeline: { queue, paused } }: { session: string; timeline: Timeline }) {
  const { client, Button } = useSurface();
  const { run, busy, error } = useAction();
  const disabled = busy || client.link.value.state !== 'online';
  const cancel = ({ id }: Prompt) => client.call('cancelPrompt', { session, prompt: id });
  // The copy is in the outbox before the host hears of either, so the text is never in neither place.
  const sendAgain = (prompt: Prompt) =>
    Promise.all([cancel(prompt), client.post('prompt', { session, text: prompt.text })]);
  return (
    <>
      {queue.map((prompt) => (
        <Bubble key={prompt.id} pending text={prompt.text} caption={CAPTIONS[prompt.state]}>
          {prompt.state === 'unconfirmed' && (
            <Button kind="quiet" disabled={disabled} onClick={() => run(() => sendAgain(prompt))}>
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

/** A prompt that the host does not have. `onEdit` takes its text back, where there is a composer for it. */
export function Unsent({ letter: { args, error }, onEdit }: { letter: PromptLetter; onEdit?(text: string): void }) {
  const { client, Button } = useSurface();
  const discard = () => client.outbox.discard(args.id);
  const waiting = client.link.value.state === 'online' ? CAPTIONS.sending : 'Waiting for the connection';
  return (
    <Bubble pending text={args.text} caption={error ? undefined : waiting}>
      <Failure error={error && `Not sent. ${error}`} />
      {error && onEdit && (
        <Button
          kind="quiet"
          onClick={() => {
            onEdit(args.text);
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
