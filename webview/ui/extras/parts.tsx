import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Glyph } from '../icon';

const PATHS = {
  camera: 'M3.5 8h4L9 5.5h6L16.5 8h4v11h-17zM8.7 13a3.3 3.3 0 1 0 6.6 0a3.3 3.3 0 1 0-6.6 0',
  file: 'M6 3.5h7.5L18.5 8.5v12H6zM13 3.5V9h5.5',
  link: 'M8 16l9-9M9 7h8v8',
  list: 'M4 7l1.5 1.5L8 5.5M4 16l1.5 1.5L8 14.5M12 7h8M12 16h8',
  microphone: 'M9 6.5a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM6 11.5a6 6 0 0 0 12 0M12 17.5v3',
  pending: 'M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0',
  photo: 'M4 5h16v14H4zM4 16l5-5 5 5 2-2 4 4M15.5 9v.1',
  sliders: 'M4 8h9M17 8h3M4 16h3M11 16h9M13 8a2 2 0 1 0 4 0a2 2 0 1 0-4 0M7 16a2 2 0 1 0 4 0a2 2 0 1 0-4 0',
};

export const Sign = ({ name }: { name: keyof typeof PATHS }) => <Glyph name={name} path={PATHS[name]} />;

/** A tap leaves the focus in the text box, so the keyboard stays. */
export const keepFocus = (event: Event): void => event.preventDefault();

interface TapProps {
  class: string;
  label?: string;
  expanded?: boolean;
  disabled?: boolean;
  onClick(): void;
  children: ComponentChildren;
}

/** A button that looks the same on every surface. */
export function Tap({ label, expanded, ...props }: TapProps) {
  return <button type="button" aria-label={label} aria-expanded={expanded} onMouseDown={keepFocus} {...props} />;
}

/** Floats above the composer until Escape, or a tap elsewhere. */
export function Panel({ label, onClose, children }: { label: string; onClose(): void; children: ComponentChildren }) {
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const ended = new AbortController();
    const { signal } = ended;
    const opener = document.activeElement;
    // The composer's own buttons open and close it themselves.
    const keeps = '.popover, .chips button, .composer-row > [aria-label]';
    addEventListener('pointerdown', ({ target }) => (target as Element).closest(keeps) || onClose(), { signal });
    addEventListener('keydown', ({ key }) => key === 'Escape' && onClose(), { signal });
    if (!(opener instanceof HTMLTextAreaElement)) panel.current?.focus();
    return () => {
      ended.abort();
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, []);
  return (
    <div class="popover" ref={panel} role="dialog" aria-label={label} tabIndex={-1}>
      {children}
    </div>
  );
}
