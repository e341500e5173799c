import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon } from '../ui/icon';
import { Button } from './controls';
import { closeSheet } from './route';
import './sheet.css';

/** The button that opened the first of a run of sheets. */
let opener: HTMLButtonElement | undefined;

/** A dialog that leaves the page, unlike one that closes, does not hand the focus back. */
function returnFocus(): void {
  if (document.querySelector('dialog[open]')) return;
  opener?.focus({ preventScroll: true });
  opener = undefined;
}

/** A modal panel that rises from the bottom of the screen. */
export function Sheet({ title, children }: { title: string; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    if (document.activeElement instanceof HTMLButtonElement) opener = document.activeElement;
    dialog.current?.showModal();
    return () => queueMicrotask(returnFocus);
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onClose={closeSheet}
      onClick={({ target }) => target === dialog.current && closeSheet()}
    >
      <div class="sheet" tabIndex={-1} autofocus>
        <header>
          <h2>{title}</h2>
          <Button kind="quiet" label="Close" onClick={closeSheet}>
            <Icon name="close" />
          </Button>
        </header>
        {children}
      </div>
    </dialog>
  );
}
