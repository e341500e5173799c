import type { ComponentChildren, Ref } from 'preact';
import { useContext } from 'preact/hooks';
import { SurfaceContext } from './surface';

/** Safari ends a composition before the Enter that commits it, and then gives that key the code 229. */
export const isComposing = (event: KeyboardEvent): boolean => event.isComposing || event.keyCode === 229;

const VERBATIM = { autocapitalize: 'off', autoCorrect: 'off', spellcheck: false, enterkeyhint: 'go' } as const;

interface FieldProps {
  label: string;
  placeholder?: string;
  value: string;
  /** For commands, names and codes: nothing is corrected, and Enter submits on every surface. */
  verbatim?: boolean;
  inputRef?: Ref<HTMLTextAreaElement>;
  onInput(value: string): void;
  onSubmit(): void;
  /** A control inside the box. */
  children?: ComponentChildren;
}

/** A text box that grows with its text, by way of a hidden copy that CSS lays out beneath it. */
export function Field({
  label,
  placeholder = label,
  value,
  verbatim,
  inputRef,
  onInput,
  onSubmit,
  children,
}: FieldProps) {
  const enterSends = useContext(SurfaceContext)?.enterSends || verbatim;
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== 'Enter' || isComposing(event)) return;
    if (event.shiftKey || !(enterSends || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    onSubmit();
  };
  return (
    <div class="field" data-text={value.slice(0, 4000)}>
      <textarea
        {...(verbatim && VERBATIM)}
        ref={inputRef}
        rows={1}
        dir="auto"
        aria-label={label}
        placeholder={placeholder}
        value={value}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {children}
    </div>
  );
}
