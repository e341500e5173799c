import { join } from 'node:path';
import type { Item } from '../protocol/timeline';
import type { Verdict } from '../protocol/verdict';
import { LineFile } from './line-file';

/** What only Baton knows about a session: who sent a prompt, who answered a request and how, and the verdicts. */
export class Journal {
  /** Each state of each verdict. */
  readonly verdicts: LineFile<{ revision: number; verdict: Verdict }>;
  private readonly notes: LineFile<{ item: string; by: string }>;
  private loaded: Map<string, string> | undefined;

  constructor(folder: string, failed: (error: unknown) => () => void) {
    this.notes = new LineFile(join(folder, 'journal.jsonl'), failed);
    this.verdicts = new LineFile(join(folder, 'verdicts.jsonl'), failed);
  }

  private get by(): Map<string, string> {
    if (this.loaded) return this.loaded;
    this.loaded = new Map();
    for (const { item, by } of this.notes.newestFirst()) {
      if (item && by && !this.loaded.has(item)) this.loaded.set(item, by);
    }
    return this.loaded;
  }

  get(item: string): string | undefined {
    return this.by.get(item);
  }

  note(item: string, by: string): void {
    if (this.by.get(item) === by) return;
    this.by.set(item, by);
    this.notes.append({ item, by });
  }

  annotate(item: Item): Item {
    const by = this.by.get(item.id);
    return by ? { ...item, by } : item;
  }

  close(): void {
    this.notes.close();
    this.verdicts.close();
  }
}
