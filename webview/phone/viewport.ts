import { signal } from '@preact/signals';

const roomForTwo = matchMedia('(min-width: 740px) and (min-device-height: 500px)');

/** Whether the list and a session fit side by side. A phone that is held sideways is too low for that. */
export const wide = signal(roomForTwo.matches);
roomForTwo.onchange = () => (wide.value = roomForTwo.matches);

/** Keeps `--height` and `--top` on the part of the page that the keyboard leaves free, which no CSS unit names. */
export function followViewport(): void {
  const viewport = window.visualViewport;
  if (!viewport) return;
  const update = () => {
    // Zooming in shrinks the visual viewport too, and must not change the layout.
    if (Math.abs(viewport.scale - 1) > 0.01) return;
    const { style, classList, clientHeight } = document.documentElement;
    style.setProperty('--height', `${viewport.height}px`);
    style.setProperty('--top', `${viewport.offsetTop}px`);
    classList.toggle('keyboard', clientHeight - viewport.height > 100);
  };
  // The styles start with the whole height, so the first paint need not wait for this.
  requestAnimationFrame(() =>
    setTimeout(() => {
      viewport.onresize = viewport.onscroll = update;
      update();
    }),
  );
}
