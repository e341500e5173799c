import { BUILD } from '../../src/protocol/build';
import { stage } from './entry';

const CHECK_EVERY = 2000;
/** A relay serves its own build, which may differ from a machine's for good. */
const LONGEST_PAUSE = 120_000;

/** What a reload would lose. What the composer holds is stored. */
const unsaved = () =>
  document.querySelector('dialog, progress, .card :checked') ||
  [...document.querySelectorAll('textarea')].some((field) => field.value && field.ariaLabel !== 'Message');

/** Loads the host's build of the app once that differs from this one, at a moment when nothing is lost by it. */
export function followHost(): void {
  let touched = false;
  let pause = CHECK_EVERY;
  for (const event of ['input', 'pointerdown']) addEventListener(event, () => (touched = true), true);
  const check = async () => {
    const now = stage.peek();
    const link = now.name === 'paired' && now.machine.origin === location.origin ? now.client.link.peek() : undefined;
    const stale =
      link?.state === 'online'
        ? link.host.id !== BUILD.id
        : link?.state === 'refused' && link.code.startsWith('update-');
    touched = false;
    if (!stale || document.hidden) return void (pause = CHECK_EVERY);
    pause = Math.min(pause * 1.5, LONGEST_PAUSE);
    const registration = await navigator.serviceWorker?.getRegistration();
    await registration?.update();
    if (registration?.installing) pause = CHECK_EVERY;
    // A worker that is still the old one would serve this page again.
    const page = await fetch('/');
    const newer = page.ok && !(await page.text()).includes(BUILD.id);
    if (newer) pause = CHECK_EVERY;
    await new Promise((resolve) => setTimeout(resolve, CHECK_EVERY));
    if (newer && !touched && !unsaved() && !document.hidden) location.reload();
  };
  const loop = () =>
    void check()
      .catch(() => {})
      .then(() => setTimeout(loop, pause));
  loop();
}
