import type { Signal } from '@preact/signals';
import { useEffect, useRef } from 'preact/hooks';
import { Problem } from '../../src/protocol/errors';
import { MAX_PROMPT } from '../../src/protocol/limits';
import type { Session } from '../../src/protocol/overview';
import { Failure, useAction } from './action';
import { Field } from './field';
import { Icon } from './icon';
import { useSurface } from './surface';

const count = (number: number) => number.toLocaleString('en');

export function Composer({ session, draft, onSent }: { session: Session; draft: Signal<string>; onSent(): void }) {
  const { client, Button, enterSends } = useSurface();
  const { run, error } = useAction();
  const input = useRef<HTMLTextAreaElement>(null);
  const { id, turn } = session;
  const blank = !draft.value.trim();

  // Only with a real keyboard: on a phone, focus would cover half of the conversation.
  useEffect(() => {
    if (enterSends && document.hasFocus()) input.current?.focus();
  }, [enterSends]);

  const send = async () => {
    const text = draft.peek();
    if (!text.trim()) return;
    if (text.length > MAX_PROMPT) {
      const size = `This message has ${count(text.length)} characters, and the limit is ${count(MAX_PROMPT)}.`;
      throw new Problem(`${size} Shorten it, or save it as a file and name that.`);
    }
    const before = client.outbox.letters.peek();
    const posted = client.post('prompt', { session: id, text });
    // The draft goes only once the outbox has the text. From then on its letter shows any refusal.
    if (client.outbox.letters.peek() === before) return posted;
    posted.catch(() => {});
    draft.value = '';
    onSent();
  };

  return (
    <div class="composer">
      <Failure error={error} />
      <div class="composer-row">
        <Field
          label="Message"
          placeholder={turn ? 'Queue a message' : 'Message'}
          value={draft.value}
          inputRef={input}
          onInput={(text) => (draft.value = text)}
          onSubmit={() => run(send)}
        />
        {turn && (
          <Button label="Interrupt" onClick={() => run(() => client.call('interrupt', { session: id, turn }))}>
            <Icon name="stop" />
          </Button>
        )}
        <Button kind="primary" label="Send" disabled={blank} onClick={() => run(send)}>
          <Icon name="up" />
        </Button>
      </div>
    </div>
  );
}
