import { useSignal } from '@preact/signals';
import type { RefObject } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Problem } from '../../src/protocol/errors';
import { MAX_PROMPT } from '../../src/protocol/limits';
import type { Session } from '../../src/protocol/overview';
import type { Timeline } from '../../src/protocol/timeline';
import { Failure, useAction } from './action';
import type { Draft } from './draft';
import { Field } from './field';
import { tick } from './haptics';
import { Icon } from './icon';
import { more } from './more';
import { useSurface } from './surface';

const count = (number: number) => number.toLocaleString('en');

interface ComposerProps {
  session: Session;
  timeline: Timeline | undefined;
  draft: Draft;
  onSent(): void;
}

/** What the composer lends to its parts that load on demand. */
export interface Composing extends Omit<ComposerProps, 'onSent'> {
  input: RefObject<HTMLTextAreaElement | null>;
  /** Which panel is open above it. */
  panel: { value: 'add' | 'later' | 'details' | 'todos' | undefined };
  /** Sends the draft, now or at that time. */
  send(at?: number): void;
  /** Shows why `action` failed, if it does. */
  run(action: () => Promise<unknown>): void;
}

export function Composer({ session, timeline, draft, onSent }: ComposerProps) {
  const { client, Button, enterSends } = useSurface();
  const { run, error } = useAction();
  const input = useRef<HTMLTextAreaElement>(null);
  const panel = useSignal<Composing['panel']['value']>(undefined);
  const extras = more.use(!!timeline);
  const { id, turn } = session;
  const blank = !draft.text.value.trim() && !draft.files.value.length;

  // Only with a real keyboard: on a phone, focus would cover half of the conversation.
  useEffect(() => {
    if (enterSends && document.hasFocus()) input.current?.focus();
  }, [enterSends]);

  // What stood in the way of sending may be uploaded or removed by now.
  useEffect(() => run(async () => {}), [draft.files.value]);

  const post = async (at?: number) => {
    const [text, attached] = [draft.text.peek(), draft.files.peek()];
    if (!text.trim() && !attached.length) return;
    if (text.length > MAX_PROMPT) {
      const size = `This message has ${count(text.length)} characters, and the limit is ${count(MAX_PROMPT)}.`;
      throw new Problem(`${size} Shorten it, or save it as a file and name that.`);
    }
    const files = attached.map(({ id: upload, name }) => {
      if (!upload) throw new Problem(`${name} is not uploaded. Wait for it, or remove it.`);
      return upload;
    });
    const before = client.outbox.letters.peek();
    const posted = client.post('prompt', { session: id, text, at, files: files.length ? files : undefined });
    // The draft goes only once the outbox has the text. From then on its letter shows any refusal.
    if (client.outbox.letters.peek() === before) return posted;
    posted.catch(() => {});
    draft.text.value = '';
    draft.files.value = [];
    panel.value = undefined;
    tick();
    onSent();
  };
  const send = (at?: number) => run(() => post(at));
  const composing: Composing = { session, timeline, draft, input, panel, send, run };

  return (
    <div class="composer">
      {extras ? <extras.Helpers {...composing} /> : <div class="chips" />}
      <Failure error={error} />
      <div class="composer-row">
        <Button
          label="Add"
          disabled={!extras}
          onClick={() => (panel.value = panel.value === 'add' ? undefined : 'add')}
        >
          <Icon name="plus" />
        </Button>
        <Field
          label="Message"
          placeholder={turn ? 'Queue' : 'Message'}
          value={draft.text.value}
          inputRef={input}
          onInput={(text) => (draft.text.value = text)}
          onSubmit={() => send()}
        >
          {extras && <extras.Dictate {...composing} />}
        </Field>
        {turn && (
          <Button label="Interrupt" onClick={() => run(() => client.call('interrupt', { session: id, turn }))}>
            <Icon name="stop" />
          </Button>
        )}
        <Button kind="primary" label="Send" disabled={blank} onClick={() => send()}>
          <Icon name="up" />
        </Button>
      </div>
    </div>
  );
}
