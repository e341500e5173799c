import { signal } from '@preact/signals';

/** Within this many pixels of the end, the view counts as being at it. */
const SLACK = 24;
/** Older items are fetched this many pixels before the top. */
const LOOK_AHEAD = 600;

/** The item at the top of the view, and how many pixels of it are above that. */
export interface Place {
  item: string;
  offset: number;
}

/** The first item or card that `fits`. A selector would visit all that is in every item. */
function firstRow(scroller: HTMLElement, fits: (row: HTMLElement) => boolean): HTMLElement | undefined {
  for (let child = scroller.firstElementChild?.firstElementChild; child; child = child.nextElementSibling) {
    const rows = child.hasAttribute('data-id') ? [child] : [...child.querySelectorAll('.card')];
    const row = (rows as HTMLElement[]).find(fits);
    if (row) return row;
  }
  return undefined;
}

/** Keeps a scroller at its end while the user is there, and otherwise keeps what they are reading still. */
export class Follower {
  readonly following = signal(true);
  readonly nearTop = signal(false);
  /** The item at the top of the view. */
  readonly reading = signal<string | undefined>(undefined);
  /** A place to return to as soon as its item is shown. */
  readonly sought = signal<Place | undefined>(undefined);
  private scroller: HTMLElement | undefined;
  private anchor: { row: HTMLElement; top: number } | undefined;
  private lastTop = 0;
  private lastWidth = 0;

  /** Without `place`, it starts at the end. */
  constructor(
    public place?: Place,
    private readonly moved?: () => void,
  ) {
    this.sought.value = place;
  }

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
    this.sought.value = undefined;
    this.following.value = true;
    this.lastTop = 0;
    this.settle();
  }

  /** Shows a row from its start where the end would hide that, unless the user is reading elsewhere. */
  showStart(row: HTMLElement): void {
    const { scroller } = this;
    if (!scroller || !this.following.peek() || scroller.scrollHeight - row.offsetTop <= scroller.clientHeight) return;
    this.jump(scroller, row.offsetTop - SLACK);
    this.settle();
  }

  /** Call after rows came or went. It notices by itself when they grow or shrink. */
  settle(): void {
    const { scroller } = this;
    // A hidden view may come back at a lower position, which the user did not choose.
    if (!scroller?.clientHeight) return void (this.lastTop = 0);
    const sought = this.sought.peek();
    const found = sought && firstRow(scroller, ({ dataset }) => dataset.id === sought.item);
    if (found) this.jump(scroller, found.offsetTop + sought.offset);

    const { anchor, lastTop } = this;
    const end = scroller.scrollHeight - scroller.clientHeight;
    // When a phone is turned, the lines break anew and the browser moves the view.
    const movedUp = scroller.clientWidth === this.lastWidth && scroller.scrollTop < Math.min(lastTop, end) - 1;
    this.lastWidth = scroller.clientWidth;
    if (movedUp) this.following.value = false;
    if (this.following.peek()) {
      if (scroller.scrollTop < end - 1) scroller.scrollTop = end;
    } else {
      const shift = anchor?.row.isConnected ? anchor.row.offsetTop - anchor.top : 0;
      // Where rows went, the browser has pulled the view back to the new end.
      if (shift) scroller.scrollTop = (lastTop > end ? lastTop : scroller.scrollTop) + shift;
      this.following.value = !movedUp && end - scroller.scrollTop <= SLACK;
    }
    const top = (this.lastTop = scroller.scrollTop);
    const row = firstRow(scroller, ({ offsetTop, offsetHeight }) => offsetTop + offsetHeight > top);
    const item = (this.reading.value = row?.dataset.id);
    this.anchor = row && { row, top: row.offsetTop };
    this.nearTop.value = top < LOOK_AHEAD;
    if (this.sought.peek()) return;
    const place = row && item && !this.following.peek() ? { item, offset: top - row.offsetTop } : undefined;
    if (place?.item === this.place?.item && place?.offset === this.place?.offset) return;
    this.place = place;
    this.moved?.();
  }

  private jump(scroller: HTMLElement, top: number): void {
    this.following.value = false;
    this.sought.value = this.anchor = undefined;
    this.lastTop = 0;
    scroller.scrollTop = top;
  }
}
