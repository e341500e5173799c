import type { Ref } from 'preact';
import { useSurface } from './surface';

/** Safari ends a composition before the Enter that commits it, and then gives that key the code 229. */
export const isEnter = (event: KeyboardEvent): boolean =>
  event.key === 'Enter' && !event.isComposing && event.keyCode !== 229;

interface FieldProps {
  label: string;
  placeholder?: string;
  value: string;
  inputRef?: Ref<HTMLTextAreaElement>;
  onInput(value: string): void;
  onSubmit(): void;
}

/** A text box that grows with its text, by way of a hidden copy that CSS lays out beneath it. */
export function Field({ label, placeholder = label, value, inputRef, onInput, onSubmit }: FieldProps) {
  const { enterSends } = useSurface();
  const onKeyDown = (event: KeyboardEvent) => {
    if (!isEnter(event) || event.shiftKey || !(enterSends || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    onSubmit();
  };
  return (
    <div class="field" data-text={value.slice(0, 4000)}>
      <textarea
        ref={inputRef}
        rows={1}
        dir="auto"
        aria-label={label}
        placeholder={placeholder}
        value={value}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}
