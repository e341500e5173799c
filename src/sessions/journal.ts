import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { linesFrom } from '../agents/lines';
import type { Item } from '../protocol/timeline';
import { unwritable } from '../system/files';
import { Unsaved } from './unsaved';

/** What only Baton knows about a session: who sent a prompt, who answered a request, and with which answer. */
export class Journal {
  private readonly path: string;
  private loaded: Map<string, string> | undefined;
  private readonly unsaved: Unsaved;
  private unwritten = '';

  constructor(folder: string, failed: (error: unknown) => () => void) {
    this.unsaved = new Unsaved(() => this.write(), failed);
    this.path = join(folder, 'journal.jsonl');
  }

  private get by(): Map<string, string> {
    if (this.loaded) return this.loaded;
    this.loaded = new Map();
    for (const { record } of linesFrom(this.path, 0)) {
      const { item, by } = (record ?? {}) as { item?: string; by?: string };
      if (item && by) this.loaded.set(item, by);
    }
    return this.loaded;
  }

  get(item: string): string | undefined {
    return this.by.get(item);
  }

  note(item: string, by: string): void {
    if (this.by.get(item) === by) return;
    this.by.set(item, by);
    // The newline comes first, so that a line that a crash cut short spoils no other.
    this.unwritten += `\n${JSON.stringify({ item, by })}`;
    this.write();
  }

  close(): void {
    this.unsaved.close();
  }

  private write(): void {
    try {
      appendFileSync(this.path, this.unwritten, { mode: 0o600 });
      this.unwritten = '';
      this.unsaved.settle();
    } catch (error) {
      this.unsaved.refused(unwritable(this.path, error));
    }
  }

  annotate(item: Item): Item {
    const by = this.by.get(item.id);
    return by ? { ...item, by } : item;
  }
}
