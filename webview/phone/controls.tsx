import type { ButtonProps } from '../ui/surface';

/** A tap leaves the focus where it is, so the keyboard stays and nothing moves under the finger. */
const keepFocus = (event: Event) => event.preventDefault();

type Props = Omit<ButtonProps, 'kind'> & { kind?: ButtonProps['kind'] | 'danger' };

export function Button({ kind = 'secondary', label, ...props }: Props) {
  return <button type="button" class={`button ${kind}`} aria-label={label} onMouseDown={keepFocus} {...props} />;
}
