import { isDeepStrictEqual } from 'node:util';
import { TIMELINE_ITEMS } from '../../protocol/limits';
import type { Item, TimelineAction } from '../../protocol/timeline';
import { clip } from '../transcript';
import type { Message, MessageInfo, Part } from './records';
import { Translator } from './translate';

interface Entry extends Message {
  shown: Item[];
}

/** The newest messages of a conversation, kept up to date from events. Each change gives the timeline's actions. */
export class Mirror {
  readonly translator: Translator;
  private readonly entries = new Map<string, Entry>();

  /** While a text streams the server gives it as empty, so `before` supplies what has come of it so far. */
  constructor(
    readonly root: string,
    messages: Message[] = [],
    before?: Mirror,
  ) {
    this.translator = new Translator(root);
    for (const { info, parts } of messages) {
      const held = (part: Part) => before?.get(info.id)?.parts.find(({ id }) => id === part.id) ?? part;
      const entry = { info, parts: parts.map((part) => (part.text === '' ? held(part) : part)), shown: [] };
      this.entries.set(info.id, entry);
      this.show(entry);
    }
  }

  get items(): Item[] {
    return [...this.entries.values()].flatMap(({ shown }) => shown);
  }

  get(id: string): Message | undefined {
    return this.entries.get(id);
  }

  /** The conversation's own newest message that passes the test. */
  last(test: (info: MessageInfo) => unknown): MessageInfo | undefined {
    return [...this.entries.values()].findLast(({ info }) => info.sessionID === this.root && test(info))?.info;
  }

  message(info: MessageInfo): TimelineAction[] {
    if (!this.translator.owns(info.sessionID)) return [];
    const entry = { parts: [], shown: [], ...this.entries.get(info.id), info };
    this.entries.set(info.id, entry);
    if (this.entries.size > TIMELINE_ITEMS) this.forgetOldest();
    return this.show(entry);
  }

  part(part: Part): TimelineAction[] {
    const entry = this.entries.get(part.messageID);
    if (!entry) return [];
    const index = entry.parts.findIndex(({ id }) => id === part.id);
    entry.parts[index < 0 ? entry.parts.length : index] = part;
    return this.show(entry);
  }

  delta(message: string, id: string, text: string): TimelineAction[] {
    const entry = this.entries.get(message);
    const part = entry?.parts.find((each) => each.id === id);
    if (!entry || !part || part.time?.end) return [];
    part.text = (part.text ?? '') + text;
    const index = entry.shown.findIndex((item) => item.id === id);
    const item = entry.shown[index];
    if (!item) return this.show(entry);
    entry.shown[index] = { ...item, text: item.text + text };
    return [{ type: 'append', id, text }];
  }

  remove(message: string): TimelineAction[] {
    const shown = this.entries.get(message)?.shown ?? [];
    this.entries.delete(message);
    return shown.map(({ id }) => ({ type: 'drop', id }));
  }

  private show(entry: Entry): TimelineAction[] {
    const before = new Map(entry.shown.map((item) => [item.id, item]));
    entry.shown = this.translator.read(entry).map((item) => (item.cursor ? clip(item) : item));
    const changed = entry.shown.filter((item) => !isDeepStrictEqual(item, before.get(item.id)));
    return changed.map((item) => ({ type: 'put', item }));
  }

  /** A reply that is still being written stays, however much its subagents say meanwhile. */
  private forgetOldest(): void {
    const oldest = [...this.entries.values()].find(({ info }) => info.role === 'user' || info.time.completed);
    if (oldest) this.entries.delete(oldest.info.id);
  }
}
