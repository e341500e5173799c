import { readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { oneLine } from '../protocol/text';

/** The branch that a folder has checked out, a short commit id when detached, or null outside git. */
export function branchOf(folder: string): string | null {
  try {
    const dotGit = join(folder, '.git');
    const found = statSync(dotGit, { throwIfNoEntry: false });
    if (!found) return dirname(folder) === folder ? null : branchOf(dirname(folder));
    // In a worktree or submodule, `.git` is a file that names the real folder.
    const git = found.isFile() ? resolve(folder, readFileSync(dotGit, 'utf8').replace('gitdir:', '').trim()) : dotGit;
    const head = readFileSync(join(git, 'HEAD'), 'utf8');
    const name = /^ref: refs\/heads\/(.+)/.exec(head)?.[1] ?? head.slice(0, 7);
    // The reftable format keeps only a placeholder here.
    return name === '.invalid' ? null : oneLine(name);
  } catch {
    return null;
  }
}
