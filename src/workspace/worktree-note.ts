import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import * as v from 'valibot';
import type { Session } from '../protocol/overview';
import { MergedSchema } from '../protocol/worktrees';
import { readStored, writeStored } from '../system/stored';
import { isWithin } from '../system/within';

const Note = v.object({
  /** The top of the checkout that it was made from, and its own. */
  root: v.string(),
  folder: v.string(),
  branch: v.string(),
  /** The branch that `root` had checked out. Null if none. */
  base: v.nullable(v.string()),
  /** Copies of untracked files that git does not ignore. They are never committed. */
  copies: v.array(v.string()),
  /** The newest merges. A text says why that one failed. */
  merges: v.array(v.object({ id: v.string(), result: v.union([MergedSchema, v.string()]) })),
});

export type Worktree = v.InferOutput<typeof Note>;

const NOTE = 'worktree.json';

/** The note lies beside the worktree and outlives it, so that the history still knows its project. */
export const saveWorktree = (worktree: Worktree): void => writeStored(join(dirname(worktree.folder), NOTE), worktree);

/** The worktree under `home` that `cwd`, a real path, is in. */
export function worktreeOf(home: string, cwd: string): Worktree | undefined {
  if (!existsSync(home)) return undefined;
  const real = realpathSync.native(home);
  const [name = '', inside] = relative(real, cwd).split(sep);
  return inside && isWithin(real, cwd) ? readStored(join(real, name, NOTE), Note) : undefined;
}

/** The folder of the main checkout that `cwd` stands for, if it is in a worktree whose note can be read. */
export function placeOf(home: string, cwd: string): Session['worktree'] {
  try {
    const worktree = worktreeOf(home, cwd);
    return worktree && { project: join(worktree.root, relative(worktree.folder, cwd)), folder: worktree.folder };
  } catch {
    // Merging or removing it reports the fault.
    return undefined;
  }
}
