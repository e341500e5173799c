import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Option, Request } from '../../src/protocol/overview';
import { reveal } from '../../src/protocol/text';
import { Failure, withCode } from './action';
import { dismiss, sendAnswer, type Receipt } from './answers';
import { DiffView } from './diff';
import { Field } from './field';
import { Icon, type IconName } from './icon';
import { Markdown } from './markdown';
import { answerOf, QuestionForm, type Reply } from './questions';
import { OpenTerminal } from './states';
import { useSurface } from './surface';

export interface CardProps {
  session: string;
  request: Request;
  /** The agent no longer waits for it. */
  closed: boolean;
  receipt?: Receipt;
  /** Says whose request it is, where several sessions share a list. */
  origin?: ComponentChildren;
}

export function Card({ session, request, closed, receipt, origin }: CardProps) {
  const { client, Button, openEdit } = useSurface();
  const [replies, setReplies] = useState<Record<number, Reply>>({});
  const { title, command, detail, diff, plan, questions } = request;
  const answers = questions?.map((question, index) => answerOf(question, replies[index]));
  const complete = !answers?.some((answer) => !answer.length);
  const unsaved = client.overview.value?.sessions.find(({ id }) => id === session)?.unsaved?.[request.id];
  const posted = client.outbox.letters.value.some(
    (letter) => letter.command === 'answer' && letter.args.session === session && letter.args.request === request.id,
  );
  const sending = posted || receipt?.outcome === 'sending' || (!closed && request.state === 'sending');
  const inTerminal = !closed && (request.kind === 'dialog' || request.state === 'terminal');
  const answerable = !closed && !sending && !inTerminal && receipt?.outcome !== 'delivered';

  const allow = (option: string) => complete && void sendAnswer(client, session, request, { option, answers });
  const deny = (option: string, reason: string) =>
    void sendAnswer(client, session, request, { option, message: reason.trim() || undefined });

  const outcome = (): ComponentChildren => {
    if (receipt?.outcome === 'delivered') {
      const chosen = request.options.find(({ id }) => id === receipt.answer.option);
      return <Outcome icon="check" text={chosen ? `Delivered: ${chosen.label}` : 'Delivered'} />;
    }
    if (sending) {
      const online = client.link.value.state === 'online';
      return <Outcome icon="spinner" text={online ? 'Sending…' : 'Sending as soon as the connection is back…'} />;
    }
    if (inTerminal) {
      return (
        <Outcome icon="terminal" text="Answer this in the terminal.">
          <OpenTerminal session={session} />
        </Outcome>
      );
    }
    if (!closed || !receipt) return null;
    const reason = receipt.answer.message ? ` You wrote: ${receipt.answer.message}` : '';
    const fate =
      receipt.outcome === 'unconfirmed' ? 'Not confirmed.' : 'Too late: this was already answered or withdrawn.';
    return (
      <Outcome icon="clock" text={fate + reason}>
        <Button onClick={() => dismiss(receipt)}>Dismiss</Button>
      </Outcome>
    );
  };

  return (
    <section class={closed ? 'card closed' : 'card'} role="group" aria-label={title}>
      {origin}
      <h3>{reveal(title)}</h3>
      {detail && <p class="plain detail">{request.kind === 'dialog' ? withCode(reveal(detail)) : reveal(detail)}</p>}
      {command && <pre class="block">{reveal(command)}</pre>}
      {diff && <DiffView diff={diff} />}
      <Failure error={unsaved && `Unsaved changes in the editor: ${reveal(unsaved.join(', '))}`} />
      {diff && openEdit && !closed && <Button onClick={() => openEdit(request.id)}>Open as diff</Button>}
      {plan && <Markdown text={plan} />}
      {questions?.map((question, index) => (
        <QuestionForm
          question={question}
          reply={replies[index]}
          disabled={!answerable}
          onChange={(reply) => setReplies({ ...replies, [index]: reply })}
          onSubmit={() => allow('allow')}
        />
      ))}
      <Failure error={receipt?.error} />
      <div class="card-foot">
        {!inTerminal && (
          <Options options={request.options} hidden={!answerable} complete={complete} allow={allow} deny={deny} />
        )}
        {outcome()}
      </div>
    </section>
  );
}

function Outcome({ icon, text, children }: { icon: IconName; text: string; children?: ComponentChildren }) {
  return (
    <div class="outcome">
      <p class="note" role="status">
        <Icon name={icon} />
        <span>{text}</span>
      </p>
      {children}
    </div>
  );
}

interface OptionsProps {
  options: Option[];
  /** Hidden options keep their room, so that answering moves nothing. */
  hidden: boolean;
  complete: boolean;
  allow(option: string): void;
  deny(option: string, reason: string): void;
}

function Options({ options, hidden, complete, allow, deny }: OptionsProps) {
  const { Button } = useSurface();
  /** Undefined until the user asks to give one. */
  const [reason, setReason] = useState<string>();
  const input = useRef<HTMLTextAreaElement>(null);
  const explaining = reason !== undefined;
  useLayoutEffect(() => input.current?.focus(), [explaining]);

  const button = ({ id, kind, label }: Option) => (
    <Button
      kind={id === (reason ? 'deny' : 'allow') ? 'primary' : 'secondary'}
      disabled={kind !== 'deny' && !complete}
      onClick={() => (kind === 'deny' ? deny(id, reason ?? '') : allow(id))}
    >
      {label}
    </Button>
  );
  const named = (id: string) => options.filter((option) => option.id === id).map(button);
  const others = options.filter(({ id }) => id !== 'allow' && id !== 'deny');

  return (
    <div class={hidden ? 'options hidden' : 'options'}>
      {explaining && (
        <Field
          label="Reason"
          placeholder="Why deny? The agent reads this."
          value={reason}
          inputRef={input}
          onInput={setReason}
          onSubmit={() => deny('deny', reason)}
        />
      )}
      <div class="buttons">
        {named('deny')}
        {named('allow')}
      </div>
      {others.map((option) => (
        <div class="option">
          {button(option)}
          {option.rule && <small class="plain">{reveal(option.rule)}</small>}
        </div>
      ))}
      {!explaining && (
        <Button kind="quiet" onClick={() => setReason('')}>
          Deny with a reason
        </Button>
      )}
    </div>
  );
}
