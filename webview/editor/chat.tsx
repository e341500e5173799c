import { Chat } from '../ui/chat';
import { mount } from './mount';

mount((session) => session && <Chat session={session} />);

// VS Code focuses the page, not a control in it. A click has its own target, and a selection must survive.
let pressed = false;
addEventListener('pointerdown', () => (pressed = true));
addEventListener('blur', () => (pressed = false));
addEventListener('focus', () =>
  setTimeout(() => {
    if (pressed || document.activeElement !== document.body) return;
    document.querySelector<HTMLElement>('.composer textarea')?.focus();
  }),
);
