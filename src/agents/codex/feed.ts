import type { Item } from '../../protocol/timeline';
import type { Conversation, Outgoing, Report } from '../adapter';
import { stopped } from '../transcript';
import { Rollout } from './rollout';
import { promptIdOf } from './translate';

const REMEMBERED = 200;

/** One thread's timeline. Its items come from the rollout, so they are those of its history. Drafts stream after them. */
export class Feed {
  private readonly source: ReturnType<Rollout['follow']>;
  /** What is not stored yet. It has no cursor. */
  private readonly drafts = new Map<string, Item>();
  /** Who sent each prompt that is not stored yet. */
  private readonly senders = new Map<string, string>();
  /** The ids of the newest stored items. The file can be ahead of the stream. */
  private stored: string[];

  constructor(
    conversation: Conversation,
    working: boolean,
    private readonly report: Report,
    private readonly changed: () => void,
  ) {
    this.source = new Rollout(conversation.path).follow(() => this.sync());
    const { items, older } = this.source.page;
    this.stored = items.map(({ id }) => id);
    report.conversation(conversation, { older, items: working ? items : items.map(stopped) });
    this.sync();
  }

  hasEnded(turn: string): boolean {
    return this.source.translator.ended === turn;
  }

  inputOf(call = ''): string | undefined {
    return this.source.translator.inputOf(call);
  }

  expect({ id, by }: Outgoing): void {
    this.senders.set(id, by);
  }

  has(prompt: Outgoing): boolean {
    return !this.senders.has(prompt.id);
  }

  sync(): void {
    const items = this.source.more();
    const added = items.some(({ id }) => !this.stored.includes(id));
    // Drafts stay last. One that is stored under its own id just takes its place.
    const inPlace = items.length === 1 && this.drafts.size === 1 && this.drafts.has(items[0]?.id ?? '');
    if (added && !inPlace) for (const id of this.drafts.keys()) this.report.timeline({ type: 'drop', id });
    for (const item of items) this.put(item);
    if (added) for (const item of this.drafts.values()) this.report.timeline({ type: 'put', item });
    const { usage, todos } = this.source.translator;
    this.source.translator.todos = undefined;
    this.report.details({ usage, ...(todos && { todos }) });
    this.changed();
  }

  stream(draft: Item): void {
    const { id, text } = draft;
    if (this.stored.includes(id)) return;
    const old = this.drafts.get(id);
    // A message that a steer or an error cut off is never completed, nor stored.
    if (!old) this.dropDrafts();
    this.drafts.set(id, { ...draft, text: (old?.text ?? '') + text });
    this.report.timeline(old ? { type: 'append', id, text } : { type: 'put', item: draft });
  }

  dropDrafts(): void {
    if (this.drafts.size) this.sync();
    for (const id of this.drafts.keys()) this.report.timeline({ type: 'drop', id });
    this.drafts.clear();
  }

  close(): void {
    this.sync();
    this.dropDrafts();
    this.source.stop();
  }

  private put(item: Item): void {
    if (!this.stored.includes(item.id)) this.stored = [...this.stored.slice(-REMEMBERED), item.id];
    // In a rollout of an older version, an item has not the id that it streamed with.
    for (const [id, { kind }] of this.drafts)
      if (id === item.id || (kind === item.kind && item.id.startsWith('line-'))) this.drafts.delete(id);
    const by = item.kind === 'user' ? this.senders.get(promptIdOf(item)) : undefined;
    if (by !== undefined) this.senders.delete(promptIdOf(item));
    this.report.timeline({ type: 'put', item: by ? { ...item, by } : item });
  }
}
