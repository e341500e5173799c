import { computed, signal } from '@preact/signals-core';
import { reduceTimeline, type Item, type Page, type Timeline, type TimelineAction } from '../protocol/timeline';
import { Replica, type Update } from './replica';
import { when } from './when';

/** A session's timeline, with the older pages that the user has scrolled back to. */
export class Conversation {
  private readonly replica = new Replica<Timeline, TimelineAction>((state, action) => this.reduce(state, action));
  private readonly earlier = signal<Page | undefined>(undefined);
  private loading: Promise<void> | undefined;
  /** Changes whenever the items are replaced as a whole, which voids a page that is on its way. */
  private generation = 0;

  /** Undefined until the host has sent it. */
  readonly state = computed((): Timeline | undefined => {
    const newest = this.replica.state.value;
    const earlier = this.earlier.value;
    return newest && earlier ? { ...newest, older: earlier.older, items: [...earlier.items, ...newest.items] } : newest;
  });

  constructor(
    private readonly read: (before: string) => Promise<Page>,
    recalled?: Timeline,
  ) {
    this.replica.state.value = recalled;
  }

  /** Without the older pages, as a snapshot would bring it. */
  get newest(): Timeline | undefined {
    return this.replica.state.peek();
  }

  get position() {
    return this.replica.position;
  }

  apply(update: Update): void {
    if (update.t === 'snapshot') this.forget();
    this.replica.apply(update);
  }

  /** Stands in for the snapshot, as a recalled timeline does. */
  glimpse(end: Timeline): void {
    this.replica.state.value ??= end;
  }

  loadOlder(): Promise<void> {
    return (this.loading ??= this.load().finally(() => (this.loading = undefined)));
  }

  private async load(): Promise<void> {
    // Pages go before the host's items, and not before those recalled from an earlier run.
    const asked = this.state.peek();
    if (asked && !this.position) await when(() => this.replica.state.value && this.position);
    const { generation } = this;
    const state = this.state.peek();
    // The snapshot may have brought what was asked for.
    if (state?.items.some(({ id }, at) => at && id === asked?.items[0]?.id)) return;
    const before = state?.items[0]?.cursor;
    if (!state?.older || before === undefined) return;
    this.earlier.value ??= { items: [], older: true };
    const page = await this.read(before);
    if (generation !== this.generation) return;
    const shown = new Set(this.state.peek()?.items.map(({ id }) => id));
    const items = [...page.items.filter(({ id }) => !shown.has(id)), ...(this.earlier.peek()?.items ?? [])];
    this.earlier.value = { items, older: page.older };
  }

  /** Once older pages are shown, an item that leaves the newest ones joins them, so that no gap opens. */
  private reduce(state: Timeline, action: TimelineAction): Timeline {
    const next = reduceTimeline(state, action);
    const earlier = this.earlier.peek();
    if (action.type === 'set' && action.values.items) this.forget();
    else if (earlier && action.type === 'put' && next.items.at(-1) === action.item) {
      const kept = (item: Item) => item === next.items[0];
      const left = state.items.slice(0, Math.max(0, state.items.findIndex(kept)));
      if (left.length) this.earlier.value = { ...earlier, items: [...earlier.items, ...left] };
    }
    return next;
  }

  private forget(): void {
    this.generation++;
    this.earlier.value = undefined;
  }
}
