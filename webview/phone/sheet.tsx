import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon } from '../ui/icon';
import { Button } from './controls';
import { closeSheet } from './route';
import './sheet.css';

/** A modal panel that rises from the bottom of the screen. */
export function Sheet({ title, children }: { title: string; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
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
