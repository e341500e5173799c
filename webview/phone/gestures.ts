interface Gestures {
  /** The content is to move left and up by this many pixels. */
  pan(x: number, y: number): void;
  /** The fingers are this many times as far apart as before. */
  pinch(ratio: number): void;
  tap(x: number, y: number): void;
}

/** A finger that moves no further than this many pixels taps. */
const SLOP = 8;
/** What is left of a flick's speed after each millisecond. */
const GLIDE = 0.997;

/** Reads drags, flicks, pinches, taps and the wheel on an element whose `touch-action` is none. */
export function watchGestures(box: HTMLElement, on: Gestures): void {
  const fingers = new Map<number, PointerEvent>();
  let travelled = 0;
  let speed = 0;

  const glide = (since: number) =>
    requestAnimationFrame(() => {
      if (fingers.size || Math.abs(speed) < 0.05 || !box.isConnected) return;
      const now = performance.now();
      on.pan(0, speed * (now - since));
      speed *= GLIDE ** (now - since);
      glide(now);
    });

  box.onpointerdown = (event) => {
    box.setPointerCapture(event.pointerId);
    travelled = fingers.size ? Infinity : 0;
    speed = 0;
    fingers.set(event.pointerId, event);
  };
  box.onpointermove = (event) => {
    const last = fingers.get(event.pointerId);
    if (!last) return;
    fingers.set(event.pointerId, event);
    const other = [...fingers.values()].find((finger) => finger !== event);
    if (other) {
      const apart = ({ x, y }: PointerEvent) => Math.hypot(x - other.x, y - other.y) || 1;
      return on.pinch(apart(event) / apart(last));
    }
    const [x, y] = [last.x - event.x, last.y - event.y];
    travelled += Math.hypot(x, y);
    speed = y / Math.max(8, event.timeStamp - last.timeStamp);
    if (travelled > SLOP) on.pan(x, y);
  };
  box.onpointerup = box.onpointercancel = ({ pointerId, timeStamp }) => {
    const last = fingers.get(pointerId);
    fingers.delete(pointerId);
    // A finger that has come to rest flicks nothing.
    if (last && travelled > SLOP && timeStamp - last.timeStamp < 80) glide(performance.now());
  };
  box.onclick = ({ x, y }) => travelled <= SLOP && on.tap(x, y);
  box.onwheel = (event) => {
    event.preventDefault();
    if (event.ctrlKey) on.pinch(0.99 ** event.deltaY);
    else on.pan(event.deltaX, event.deltaY);
  };
}
