import { useId } from 'preact/hooks';
import type { Question } from '../../src/protocol/overview';
import { Field } from './field';

/** One question's answer so far. */
export interface Reply {
  chosen: string[];
  other: string;
}

export const NO_REPLY: Reply = { chosen: [], other: '' };

export function answerOf({ multiple }: Question, { chosen, other }: Reply = NO_REPLY): string[] {
  if (!other.trim()) return chosen;
  return multiple ? [...chosen, other.trim()] : [other.trim()];
}

interface QuestionProps {
  question: Question;
  reply?: Reply;
  disabled: boolean;
  onChange(reply: Reply): void;
  onSubmit(): void;
}

export function QuestionForm({ question, reply = NO_REPLY, disabled, onChange, onSubmit }: QuestionProps) {
  const name = useId();
  const { multiple, choices } = question;
  const answer = answerOf(question, reply);
  const toggle = (label: string, on: boolean) => {
    if (!multiple) return onChange({ chosen: [label], other: '' });
    const chosen = choices.map((c) => c.label).filter((each) => (each === label ? on : reply.chosen.includes(each)));
    onChange({ ...reply, chosen });
  };
  return (
    <fieldset class="question" disabled={disabled}>
      <legend>
        <small>{[question.header, multiple && 'Choose any'].filter(Boolean).join(' · ')}</small>
        {question.text}
      </legend>
      {choices.map(({ label, description }) => (
        <label class="choice">
          <input
            type={multiple ? 'checkbox' : 'radio'}
            name={name}
            checked={reply.chosen.includes(label) && answer.includes(label)}
            onChange={(event) => toggle(label, event.currentTarget.checked)}
          />
          <span>
            {label} {description && <small>{description}</small>}
          </span>
        </label>
      ))}
      <Field
        label={choices.length ? 'Another answer' : 'Your answer'}
        value={reply.other}
        onInput={(other) => onChange({ ...reply, other })}
        onSubmit={onSubmit}
      />
    </fieldset>
  );
}
