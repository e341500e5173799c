import { signal } from '@preact/signals';

/** Within this many pixels of the end, the view counts as being at it. */
const SLACK = 24;
/** Older items are fetched this many pixels before the top. */
const LOOK_AHEAD = 600;

/** Keeps a scroller at its end while the user is there, and otherwise keeps what they are reading still. */
export class Follower {
  readonly following = signal(true);
  readonly nearTop = signal(false);
  private scroller: HTMLElement | undefined;
  private anchor: { row: HTMLElement; top: number } | undefined;
  private lastTop = 0;

  /** The scroller's only child holds the rows. Returns the way to let go of it. */
  attach(scroller: HTMLElement): () => void {
    this.scroller = scroller;
    const observer = new ResizeObserver(() => this.settle());
    for (const element of [scroller, ...scroller.children]) observer.observe(element);
    scroller.onscroll = () => this.settle();
    // What the user unfolds opens below their finger, even at the end.
    scroller.onclick = ({ target }) => {
      if (target instanceof Element && target.closest('.fold-line, .show-all')) this.following.value = false;
    };
    return () => observer.disconnect();
  }

  toEnd(): void {
    this.following.value = true;
    this.lastTop = 0;
    this.settle();
  }

  /** Shows a row from its start where the end would hide that, unless the user is reading elsewhere. */
  showStart(row: HTMLElement): void {
    const { scroller } = this;
    if (!scroller || !this.following.peek() || scroller.scrollHeight - row.offsetTop <= scroller.clientHeight) return;
    this.following.value = false;
    this.anchor = undefined;
    scroller.scrollTop = row.offsetTop - SLACK;
    this.settle();
  }

  /** Call after anything that may have moved the rows. */
  settle(): void {
    const { scroller, anchor } = this;
    // A hidden view may come back at a lower position, which the user did not choose.
    if (!scroller?.clientHeight) return void (this.lastTop = 0);
    const end = scroller.scrollHeight - scroller.clientHeight;
    const atEnd = () => end - scroller.scrollTop <= SLACK;
    const movedUp = scroller.scrollTop < Math.min(this.lastTop, end) - 1;
    if (movedUp) this.following.value = false;
    if (this.following.peek()) {
      if (scroller.scrollTop < end - 1) scroller.scrollTop = end;
    } else {
      const shift = anchor?.row.isConnected ? anchor.row.offsetTop - anchor.top : 0;
      if (shift) scroller.scrollTop += shift;
      this.following.value = !movedUp && atEnd();
    }
    const top = (this.lastTop = scroller.scrollTop);
    const rows = scroller.querySelectorAll<HTMLElement>(':scope > * > .item, .card');
    const row = [...rows].find(({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > top);
    this.anchor = row && { row, top: row.offsetTop };
    this.nearTop.value = top < LOOK_AHEAD;
  }
}
