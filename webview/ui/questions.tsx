import { useId } from 'preact/hooks';
import type { Question } from '../../src/protocol/overview';
import { Field } from './field';

/** One question's answer so far. */
export interface Reply {
  chosen: string[];
  other: string;
}

const NO_REPLY: Reply = { chosen: [], other: '' };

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
        <Choice
          group={name}
          multiple={multiple}
          label={label}
          description={description}
          checked={reply.chosen.includes(label) && answer.includes(label)}
          onChange={(on) => toggle(label, on)}
        />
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

interface ChoiceProps {
  group: string;
  multiple?: boolean;
  label: string;
  description: string;
  checked: boolean;
  onChange(checked: boolean): void;
}

export function Choice({ group, multiple, label, description, checked, onChange }: ChoiceProps) {
  return (
    <label class="choice">
      <input
        type={multiple ? 'checkbox' : 'radio'}
        name={group}
        checked={checked}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <span>
        {label} {description && <small>{description}</small>}
      </span>
    </label>
  );
}
