import type { PastConversation } from '../../src/protocol/overview';
import { Chat } from '../ui/chat';
import { PastChat } from '../ui/past';
import { tell } from './extension';
import { mount } from './mount';

const continued = (session: string) => tell({ t: 'open-chat', session });

/** A tab that was opened on a past conversation keeps that view, which turns into the session's by itself. */
let opened: PastConversation | undefined;
mount(({ session, past }) => {
  opened ??= past;
  if (opened) return <PastChat conversation={opened} takenBy={session} onContinued={continued} />;
  return session && <Chat session={session} />;
});

// VS Code focuses the page, not a control in it. A click has its own target, and a selection must survive.
// Taking the focus back once it has moved on would close a quick pick.
let pressed = false;
addEventListener('pointerdown', () => (pressed = true));
addEventListener('blur', () => (pressed = false));
addEventListener('focus', () =>
  setTimeout(() => {
    if (pressed || !document.hasFocus() || document.activeElement !== document.body) return;
    document.querySelector<HTMLElement>('.composer textarea')?.focus();
  }),
);
