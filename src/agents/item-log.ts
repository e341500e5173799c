import { statSync } from 'node:fs';
import { messageOf } from '../protocol/errors';
import type { Item } from '../protocol/timeline';
import type { Report } from './adapter';
import { appendLines, linesFrom } from './lines';
import { clip, isRunning, stopped, Transcript } from './transcript';

/** Reads an `ItemLog`. A line with a cursor changes the item that was first written there, and belongs to its page. */
export const readItemLog = (path: string): Transcript =>
  new Transcript(path, () => {
    const seen = new Set<string>();
    return {
      read(record, cursor) {
        const item = record as Item;
        if (item.cursor && !seen.has(item.id)) return [];
        seen.add(item.id);
        return [{ cursor, ...item }];
      },
    };
  });

/** The store of an agent whose own Baton cannot read: the items themselves, a line for each change. */
export class ItemLog {
  constructor(
    private readonly path: string,
    private readonly report: Report,
  ) {}

  /** Shows it as the conversation `id`. Calls that a killed host left running have stopped. */
  open(id: string): void {
    const history = readItemLog(this.path);
    const page = history.page();
    this.report.conversation({ id, path: this.path }, page);
    for (const item of page.items.filter(isRunning))
      this.put(stopped(history.item(item.cursor ?? '', item.id) ?? item));
  }

  /** Stores and shows an item, and gives it with its cursor. */
  put(item: Item): Item {
    let stored = item;
    try {
      const cursor = String((statSync(this.path, { throwIfNoEntry: false })?.size ?? 0) + 1);
      appendLines(this.path, [item]);
      stored = { ...item, cursor: item.cursor ?? cursor };
    } catch (error) {
      const text = `The conversation cannot be saved: ${messageOf(error)}. Check the disk's space and permissions.`;
      this.show({ id: 'unsaved', kind: 'notice', text, turn: '', error: true });
    }
    this.show(stored);
    return stored;
  }

  /** For an item that is still changing. */
  show(item: Item): void {
    this.report.timeline({ type: 'put', item: clip(item) });
  }

  /** Every item as it was first written, oldest first. */
  *all(): Generator<Item> {
    for (const { record } of linesFrom(this.path, 0)) {
      const item = record as Item | undefined;
      if (item?.id && !item.cursor) yield item;
    }
  }
}
