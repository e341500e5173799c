import { readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { oneLine } from '../protocol/text';
import { watchFile } from '../system/watch';

/** The file that says what a folder has checked out. */
function headOf(folder: string): string | undefined {
  try {
    const dotGit = join(folder, '.git');
    const found = statSync(dotGit, { throwIfNoEntry: false });
    if (!found) return dirname(folder) === folder ? undefined : headOf(dirname(folder));
    // In a worktree or submodule, `.git` is a file that names the real folder.
    const git = found.isFile() ? resolve(folder, readFileSync(dotGit, 'utf8').replace('gitdir:', '').trim()) : dotGit;
    return join(git, 'HEAD');
  } catch {
    return undefined;
  }
}

/** The branch that a folder has checked out, a short commit id when detached, or null outside git. */
export function branchOf(folder: string): string | null {
  try {
    const head = readFileSync(headOf(folder) ?? '', 'utf8');
    const name = /^ref: refs\/heads\/(.+)/.exec(head)?.[1] ?? head.slice(0, 7);
    // The reftable format keeps only a placeholder here.
    return name === '.invalid' ? null : oneLine(name);
  } catch {
    return null;
  }
}

/** A folder's branch, which is kept up to date while it is followed. */
export class BranchWatch {
  name: string | null;
  private stop: (() => void) | undefined;

  constructor(
    private readonly folder: string,
    private readonly changed: () => void,
  ) {
    this.name = branchOf(folder);
  }

  follow(wanted: boolean): void {
    if (wanted === !!this.stop) return;
    const read = () => this.name !== (this.name = branchOf(this.folder));
    // Without a repository, it waits for `git init`.
    const head = headOf(this.folder) ?? join(this.folder, '.git', 'HEAD');
    this.stop?.();
    this.stop = wanted ? watchFile(head, () => read() && this.changed()) : undefined;
    read();
  }
}
