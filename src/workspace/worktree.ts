import { randomBytes } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { cp, mkdir, rm } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { Problem } from '../protocol/errors';
import { fold } from '../protocol/text';
import type { Env } from '../system/environment';
import { makePrivateFolder, readText } from '../system/files';
import { ask, fields, git } from './git';
import { saveWorktree, type Worktree } from './worktree-note';

export const commitOf = (cwd: string, name: string) => ask(cwd, ['rev-parse', '--verify', '-q', `${name}^{commit}`]);
const branchIn = async (cwd: string) => (await ask(cwd, ['symbolic-ref', '-q', 'HEAD']))?.replace('refs/heads/', '');

/** Makes a worktree under `home` from the commit that `cwd` has checked out, and gives the same folder in it. */
export async function addWorktree(home: string, cwd: string, name: string, env: Env) {
  const [top, start, base = null] = await Promise.all([
    ask(cwd, ['rev-parse', '--show-toplevel']),
    commitOf(cwd, 'HEAD'),
    branchIn(cwd),
  ]);
  if (!top) throw new Problem(`A worktree needs a git repository, and ${cwd} is in none. Start without a worktree.`);
  if (!start) throw new Problem('A worktree starts from a commit, and this repository has none. Make one first.');
  const words = (fold(name).match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join('-');
  const key = [[...words].slice(0, 30).join(''), randomBytes(3).toString('hex')].filter(Boolean).join('-');
  makePrivateFolder(join(home, key));
  const root = resolve(top);
  const folder = join(realpathSync.native(home), key, basename(root) || 'root');
  // Without a slash, since any branch named `baton` would be in its way.
  const worktree: Worktree = { root, folder, branch: `baton-${key}`, base, copies: [], merges: [] };
  const inside = join(folder, relative(root, cwd));
  try {
    return await checkOut(worktree, ['-b', worktree.branch, folder, start], inside, env);
  } catch (error) {
    await abandonWorktree(worktree);
    throw error;
  }
}

/** Makes a deleted worktree again in its old place: on its branch if that is left, and else from its base. */
export async function restoreWorktree(worktree: Worktree, cwd: string, env: Env) {
  const { root, folder, branch } = worktree;
  if (existsSync(folder)) return { worktree, cwd, copied: undefined };
  if (!(await isReadable(worktree)))
    throw new Problem(`${folder} is gone, and so is its repository ${root}.`, 'folder');
  // Git still lists one that was deleted by hand.
  await ask(root, ['worktree', 'remove', folder]);
  const kept = await commitOf(root, `refs/heads/${branch}`);
  return checkOut(
    worktree,
    kept ? [folder, branch] : ['-b', branch, folder, (await targetOf(worktree)).commit],
    cwd,
    env,
  );
}

/** `copied` is what `.worktreeinclude` named, if there is one. */
async function checkOut(note: Worktree, args: string[], cwd: string, env: Env) {
  const { root, folder } = note;
  const copied = await includedIn(root);
  await git(root, ['-c', 'checkout.workers=0', 'worktree', 'add', '--quiet', ...args], { base: env });
  const how = { recursive: true, force: false, verbatimSymlinks: true };
  for (const path of copied ?? []) await cp(join(root, path), join(folder, path), how);
  const copies = copied?.length ? fields(await git(folder, ['ls-files', '-z', '--others', '--exclude-standard'])) : [];
  const worktree = { ...note, copies };
  await mkdir(cwd, { recursive: true });
  saveWorktree(worktree);
  return { worktree, cwd, copied };
}

async function includedIn(root: string): Promise<string[] | undefined> {
  const list = join(root, '.worktreeinclude');
  const text = readText(list);
  if (text === undefined) return undefined;
  if (text.includes('\0')) throw new Problem(`${list} is not UTF-8, so git cannot read it. Save it as UTF-8.`);
  return fields(await git(root, ['ls-files', '-z', '--others', '--ignored', `--exclude-from=${list}`]));
}

/** Where a merge goes: the base branch while that exists, and else what the main checkout has now. */
export async function targetOf({ root, base }: Worktree): Promise<{ into: string; branch?: string; commit: string }> {
  const commit = base && (await commitOf(root, `refs/heads/${base}`));
  if (commit) return { into: base, branch: base, commit };
  const branch = await branchIn(root);
  return { into: branch ?? 'the detached HEAD', branch, commit: await git(root, ['rev-parse', '--verify', 'HEAD']) };
}

/** The paths that differ from HEAD, or are new. */
export async function changedIn(folder: string): Promise<string[]> {
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=none'];
  return [...new Set(fields(await git(folder, ['status', ...flags])).map((entry) => entry.slice(3)))];
}

export const isReadable = async ({ root, folder }: Worktree) =>
  !!(await commitOf(root, 'HEAD')) && (!existsSync(folder) || !!(await commitOf(folder, 'HEAD')));

/** Deletes it with all that is in it. */
export async function deleteWorktree(worktree: Worktree): Promise<void> {
  const { root, folder, branch } = worktree;
  const readable = await isReadable(worktree);
  await (readable && existsSync(folder) ? git : ask)(root, ['worktree', 'remove', '--force', folder]);
  await rm(folder, { recursive: true, force: true });
  // Git keeps a branch that the user has checked out elsewhere.
  if (readable) await ask(root, ['branch', '-D', branch]);
}

/** For one in which no agent ever ran. */
export async function abandonWorktree(worktree: Worktree): Promise<void> {
  await deleteWorktree(worktree);
  await rm(dirname(worktree.folder), { recursive: true, force: true });
}
