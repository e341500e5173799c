import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { linesFrom } from '../agents/lines';
import type { Item } from '../protocol/timeline';

/** What only Baton knows about a session's items: who sent a prompt, and who answered a request. */
export class Journal {
  private readonly path: string;
  private loaded: Map<string, string> | undefined;

  constructor(
    folder: string,
    private readonly failed: (error: unknown) => void,
  ) {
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

  note(item: string, by: string): void {
    if (this.by.get(item) === by) return;
    this.by.set(item, by);
    try {
      // The newline comes first, so that a line that a crash cut short spoils no other.
      appendFileSync(this.path, `\n${JSON.stringify({ item, by })}`, { mode: 0o600 });
    } catch (error) {
      this.failed(error);
    }
  }

  annotate(item: Item): Item {
    const by = this.by.get(item.id);
    return by ? { ...item, by } : item;
  }
}
