import { chmodSync, mkdirSync, renameSync, rmdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Problem } from '../../protocol/errors';
import { LINK } from './compare';
import { inside, lookIn, parentOf, shown } from './names';
import type { Plan } from './revert';
import type { Store } from './store';

/** All that it takes to roll a swap back, also after a crash. */
export interface SwapNote {
  /** In the working tree, since a rename cannot leave its disk. It holds the new files, and then the old ones. */
  folder: string;
  at: number;
  files: [name: string, written: boolean][];
}

/** Replaces many files by renames alone, so that going back needs no space and cannot lose a byte. */
export class Swap {
  constructor(
    private readonly root: string,
    private readonly note: SwapNote,
  ) {}

  /** Writes the new files aside. */
  async draft(store: Store, writes: Plan['writes']): Promise<void> {
    const contents = store.readEach(writes.flatMap(([, entry]) => entry?.id ?? []));
    const look = lookIn(this.root);
    mkdirSync(join(this.root, this.note.folder), { mode: 0o700 });
    writeFileSync(join(this.root, this.note.folder, '.gitignore'), '*');
    for (const [index, [name, entry]] of writes.entries()) {
      const content = entry && (await contents.next()).value;
      if (!content) continue;
      const [draft, old] = [this.path(this.aside(index, 'new')), look(name)];
      const runs = entry.mode === '100755';
      if (entry.mode === LINK) symlinkSync(content, draft);
      else writeFileSync(draft, content, { mode: runs ? 0o777 : 0o666, flush: true });
      // Git knows only whether a file is executable. Who may read it stays as it is.
      if (old?.isFile() && entry.mode !== LINK) {
        chmodSync(draft, runs ? old.mode | ((old.mode & 0o100 ? 0 : old.mode & 0o444) >> 2) : old.mode & ~0o111);
      }
      await nextTurn();
    }
    // Until this is there, a missing draft does not mean that it is in place.
    writeFileSync(this.path(`${this.note.folder}/ready`), '');
  }

  apply(): void {
    for (const [index, [name, written]] of this.note.files.entries()) {
      if (this.look(name)) this.move(name, this.aside(index, 'old'));
      if (written) this.move(this.aside(index, 'new'), name);
    }
  }

  /** A file that someone has written since stays. */
  rollBack(): void {
    const ready = this.look(`${this.note.folder}/ready`);
    for (const [index, [name, written]] of ready ? [...this.note.files.entries()].reverse() : []) {
      const [draft, old] = [this.aside(index, 'new'), this.aside(index, 'old')];
      const untouched = (this.look(name)?.mtimeMs ?? Infinity) <= (ready?.mtimeMs ?? 0);
      if (written && !this.look(draft) && untouched) {
        this.move(name, draft);
        this.dropEmpty(parentOf(name), this.note.at);
      }
      if (this.look(old) && !this.look(name)) this.move(old, name);
    }
    this.finish();
  }

  /** Also removes the folders that were made after `since` and are empty now. */
  finish(since = Infinity): void {
    // First, or a later roll-back would take the drafts that are gone for ones that are in place.
    rmSync(join(this.root, this.note.folder, 'ready'), { force: true });
    rmSync(join(this.root, this.note.folder), { recursive: true, force: true });
    for (const [name, written] of this.note.files) if (!written) this.dropEmpty(parentOf(name), since);
  }

  private move(from: string, to: string): void {
    this.makeFolder(parentOf(to));
    renameSync(this.path(from), this.path(to));
  }

  private makeFolder(name: string): void {
    if (!name || this.look(name)?.isDirectory()) return;
    if (this.look(name)) throw new Problem(`${shown(name)} is not a folder.`);
    this.makeFolder(parentOf(name));
    mkdirSync(this.path(name));
  }

  private dropEmpty(name: string, since: number): void {
    const found = name && this.look(name);
    if (!found || (found.birthtimeMs || Date.now()) < since) return;
    try {
      rmdirSync(this.path(name));
      this.dropEmpty(parentOf(name), since);
    } catch {
      // It is not empty.
    }
  }

  private readonly aside = (index: number, side: 'old' | 'new') => `${this.note.folder}/${index}.${side}`;
  private readonly path = (name: string) => inside(this.root, name);
  private readonly look = (name: string) => lookIn(this.root)(name);
}
