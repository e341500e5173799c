import type { History } from '../agents/adapter';
import { isRunning, stopped } from '../agents/transcript';
import { messageOf, Problem } from '../protocol/errors';
import { TIMELINE_ITEMS } from '../protocol/limits';
import { oneLine } from '../protocol/text';
import {
  EMPTY_TIMELINE,
  reduceTimeline,
  type Item,
  type Page,
  type Timeline,
  type TimelineAction,
} from '../protocol/timeline';
import { Topic } from '../protocol/topic';
import type { Journal } from './journal';

/** A session's timeline topic: the agent's items, with what the journal adds to them. */
export class SessionTimeline {
  readonly topic: Topic<Timeline, TimelineAction>;

  constructor(
    session: string,
    private readonly journal: Journal,
    private readonly history: () => History | undefined,
  ) {
    this.topic = new Topic(session, EMPTY_TIMELINE, reduceTimeline);
  }

  get items(): Item[] {
    return this.topic.state.items;
  }

  /** The last thing that the agent did or said. */
  get activity(): string | null {
    const last = this.items.findLast(
      ({ kind, cursor, error }) => cursor && (kind === 'tool' || kind === 'assistant' || error),
    );
    return last
      ? oneLine(last.kind === 'assistant' ? last.text.slice(0, 1000).replace(/[*`#]+/g, '') : last.text)
      : null;
  }

  /** Shows a conversation that no agent is working in, from its store. */
  restore(conversation: string): void {
    try {
      const page = this.history()?.page();
      if (page) this.open(conversation, page);
    } catch (error) {
      const text = `This conversation could not be read: ${messageOf(error)}`;
      this.apply({ type: 'put', item: { id: 'unreadable', kind: 'notice', text, turn: '', error: true } });
    }
  }

  open(conversation: string, page: Page): void {
    const items = page.items.slice(-TIMELINE_ITEMS).map((item) => this.journal.annotate(stopped(item)));
    this.set({ conversation, items, older: page.older || items.length < page.items.length });
  }

  /** Sends only the values that differ. */
  set(values: Partial<Timeline>): void {
    const { state } = this.topic;
    const differs = ([key, value]: [string, unknown]) =>
      JSON.stringify(value) !== JSON.stringify(state[key as keyof Timeline]);
    const changed = Object.entries(values).filter(differs);
    if (changed.length) this.topic.dispatch({ type: 'set', values: Object.fromEntries(changed) });
  }

  apply(action: TimelineAction): void {
    if (action.type !== 'put') return this.topic.dispatch(action);
    const { item } = action;
    if (item.by && item.cursor) this.journal.note(item.id, item.by);
    // The result of a call that has left the newest items would otherwise come back as the last of them.
    const { items, older } = this.topic.state;
    if (older && Number(item.cursor) < Number(items[0]?.cursor)) return;
    this.topic.dispatch({ type: 'put', item: this.journal.annotate(item) });
  }

  answered(id: string, by: string): void {
    this.journal.note(id, by);
    const item = this.items.find((candidate) => candidate.id === id);
    if (item) this.apply({ type: 'put', item });
  }

  /** The agent's process has ended, and with it its calls. */
  stopCalls(): void {
    for (const item of this.items.filter(isRunning)) this.apply({ type: 'put', item: stopped(item) });
  }

  page(before: string): Page {
    const page = this.history()?.page(before) ?? { items: [], older: false };
    return { ...page, items: page.items.map((item) => this.journal.annotate(item)) };
  }

  item(cursor: string, id: string): Item {
    const item = this.history()?.item(cursor, id);
    if (!item) throw new Problem("The agent's store no longer holds that part of the conversation.");
    return this.journal.annotate(item);
  }
}
