import { statSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { fold } from '../protocol/text';
import type { Past, Query } from './adapter';
import { DAMAGED, linesFrom } from './lines';
import type { Translator } from './transcript';

/** Reading lets other sessions have their turn this often, in milliseconds. */
const SLICE = 10;

export type Summary = Pick<Past, 'id' | 'cwd' | 'title'>;

/** Lists and searches conversations that are JSON Lines files. A file is summarised again only once it has changed. */
export class Listing {
  private readonly known = new Map<string, { stamp: string; summary: Summary | undefined }>();
  private sliceEnds = 0;

  constructor(
    /** Reads as little of a file as it can. Undefined for one that holds no conversation. */
    private readonly summarise: (path: string) => Summary | undefined,
    private readonly translator: () => Translator,
  ) {}

  /** Those of `files` that match. For a query by id, pass only the files that can have it. */
  async list(files: string[], { id, text = '' }: Query): Promise<Omit<Past, 'running'>[]> {
    const wanted = fold(text.trim());
    const found = [];
    for (const path of files) {
      if (performance.now() > this.sliceEnds) await this.pause();
      const past = this.read(path);
      if (!past || (id !== undefined && past.id !== id)) continue;
      if (fold(past.title).includes(wanted) || (await this.says(path, wanted))) found.push(past);
    }
    return found;
  }

  private read(path: string) {
    try {
      const { mtimeMs, size } = statSync(path);
      const stamp = `${mtimeMs} ${size}`;
      const old = this.known.get(path);
      const summary = old?.stamp === stamp ? old.summary : this.summarise(path);
      this.known.set(path, { stamp, summary });
      return summary && { ...summary, path, updatedAt: Math.round(mtimeMs) };
    } catch {
      // It has gone, or is not the user's to read.
      return undefined;
    }
  }

  /** Only the lines whose bytes could hold the text are parsed. */
  private async says(path: string, wanted: string): Promise<boolean> {
    const word = wanted.match(/[a-z\d]+/g)?.sort((a, b) => b.length - a.length)[0];
    const hint = word === undefined ? /[\x80-\xff]|\\u/ : new RegExp(word, 'i');
    const quick = word !== undefined || /\P{ASCII}/u.test(wanted);
    for (const { record } of linesFrom(path, 0, (bytes) => !quick || hint.test(bytes.toString('latin1')))) {
      if (performance.now() > this.sliceEnds) await this.pause();
      try {
        const items = record && record !== DAMAGED ? this.translator().read(record, '') : [];
        const said = items.filter(({ kind }) => kind === 'user' || kind === 'assistant');
        if (said.some(({ text }) => fold(text).includes(wanted))) return true;
      } catch {
        // A record of an unknown shape says nothing.
      }
    }
    return false;
  }

  private async pause(): Promise<void> {
    await nextTurn();
    this.sliceEnds = performance.now() + SLICE;
  }
}
