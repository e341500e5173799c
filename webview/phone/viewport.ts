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
  viewport.onresize = viewport.onscroll = update;
  update();
}
