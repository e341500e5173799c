import { isDeepStrictEqual } from 'node:util';
import type { History } from '../agents/adapter';
import { isRunning, stopped } from '../agents/transcript';
import { asMessage } from '../protocol/envelope';
import { messageOf, Problem } from '../protocol/errors';
import { TIMELINE_ITEMS } from '../protocol/limits';
import { oneLine } from '../protocol/text';
import {
  EMPTY_TIMELINE,
  reduceTimeline,
  type Details,
  type Item,
  type Page,
  type Timeline,
  type TimelineAction,
} from '../protocol/timeline';
import { Topic } from '../protocol/topic';
import type { Journal } from './journal';

/** A conversation's timeline topic: the agent's items, with what a session's journal adds to them. */
export class SessionTimeline {
  readonly topic: Topic<Timeline, TimelineAction>;
  commands: Details['commands'] = [];
  private preface: Item | undefined;

  constructor(
    name: string,
    private readonly history: () => Promise<History | undefined>,
    private readonly journal?: Journal,
  ) {
    this.topic = new Topic(name, EMPTY_TIMELINE, reduceTimeline);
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

  get mode(): string | null {
    const [plan, mode] = ['plan', 'mode'].map((id) => this.topic.state.settings.find((setting) => setting.id === id));
    if (plan?.value === 'on') return 'Plan';
    return mode?.value
      ? oneLine(mode.choices.find(({ value }) => value === mode.value)?.label ?? mode.value, 30)
      : null;
  }

  /** Shows a conversation from its store, unless an agent reports it first. */
  async restore(conversation: string): Promise<void> {
    const wanted = () => this.topic.state.conversation === null;
    try {
      const page = wanted() && (await (await this.history())?.page());
      if (page && wanted()) this.open(conversation, { ...page, items: page.items.map(stopped) });
    } catch (error) {
      if (wanted()) this.fail(error);
    }
  }

  fail(error: unknown): void {
    const text = `This conversation could not be read: ${messageOf(error)}`;
    this.apply({ type: 'put', item: { id: 'unreadable', kind: 'notice', text, turn: '', error: true } });
  }

  /** A word on the session's start. It is not stored, and stays through each opening until something is said. */
  introduce(text: string): void {
    this.preface = { id: 'preface', kind: 'notice', text, turn: '' };
    this.apply({ type: 'put', item: this.preface });
  }

  open(conversation: string, page: Page): void {
    const all = this.preface ? [...page.items, this.preface] : page.items;
    const items = all.slice(-TIMELINE_ITEMS).map(this.annotate);
    this.set({ conversation, items, older: page.older || items.length < all.length });
  }

  /** Sends only the values that differ. */
  set({ commands = this.commands, ...values }: Partial<Timeline & Details>): void {
    this.commands = commands;
    const { state } = this.topic;
    const changed = Object.entries(values).filter(
      ([key, value]) => !isDeepStrictEqual(value, state[key as keyof Timeline]),
    );
    if (changed.length) this.topic.dispatch({ type: 'set', values: Object.fromEntries(changed) });
  }

  apply(action: TimelineAction): void {
    if (action.type !== 'put') return this.topic.dispatch(action);
    const { item } = action;
    if (item.kind === 'user') this.preface = undefined;
    if (item.by && item.cursor) this.journal?.note(item.id, item.by);
    // The result of a call that has left the newest items would otherwise come back as the last of them.
    const { items, older } = this.topic.state;
    if (older && Number(item.cursor) < Number(items[0]?.cursor)) return;
    this.topic.dispatch({ type: 'put', item: this.annotate(item) });
  }

  answered(id: string, by: string): void {
    this.journal?.note(id, by);
    const item = this.items.find((candidate) => candidate.id === id);
    if (item) this.apply({ type: 'put', item });
  }

  /** The agent's process has ended, and with it its calls. */
  stopCalls(): void {
    for (const item of this.items.filter(isRunning)) this.apply({ type: 'put', item: stopped(item) });
  }

  async page(before?: string): Promise<Page> {
    const page = (await (await this.history())?.page(before)) ?? { items: [], older: false };
    return { ...page, items: page.items.map(this.annotate) };
  }

  async item(cursor: string, id: string): Promise<Item> {
    const item = await (await this.history())?.item(cursor, id);
    if (!item) throw new Problem("The agent's store no longer holds that part of the conversation.");
    return this.annotate(item);
  }

  private readonly annotate = (item: Item): Item => asMessage(this.journal?.annotate(item) ?? item);
}
