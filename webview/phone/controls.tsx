import type { ButtonProps } from '../ui/surface';

/** A tap leaves the focus where it is, so the keyboard stays and nothing moves under the finger. */
const keepFocus = (event: Event) => event.preventDefault();

type Props = Omit<ButtonProps, 'kind'> & { kind?: ButtonProps['kind'] | 'danger' };

export function Button({ kind = 'secondary', label, ...props }: Props) {
  return <button type="button" class={`button ${kind}`} aria-label={label} onMouseDown={keepFocus} {...props} />;
}

/** A `ref` for a screen's heading. It takes the focus that the last screen took away, so a screen reader starts there. */
export function arrive(heading: HTMLElement | null): void {
  queueMicrotask(() => {
    const held = document.activeElement ?? document.body;
    if (held === document.body || getComputedStyle(held).visibility === 'hidden')
      heading?.focus({ preventScroll: true });
  });
}
