import { createHash, randomBytes } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { cp, lstat, mkdir, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { Problem } from '../protocol/errors';
import type { Unmerged } from '../protocol/worktrees';
import type { Env } from '../system/environment';
import { makePrivateFolder } from '../system/files';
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
  const words = (
    name
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  ).join('-');
  const key = [[...words].slice(0, 30).join(''), randomBytes(3).toString('hex')].filter(Boolean).join('-');
  makePrivateFolder(join(home, key));
  const root = resolve(top);
  const folder = join(realpathSync.native(home), key, basename(root) || 'root');
  // Without a slash, since any branch named `baton` would be in its way.
  const worktree: Worktree = { root, folder, branch: `baton-${key}`, base, copies: [], merges: [] };
  const inside = join(folder, relative(root, cwd));
  try {
    const add = ['-c', 'checkout.workers=0', 'worktree', 'add', '--quiet', '-b', worktree.branch, folder, start];
    await git(root, add, { base: env });
    worktree.copies = await copyIncluded(worktree);
    await mkdir(inside, { recursive: true });
    saveWorktree(worktree);
  } catch (error) {
    await abandonWorktree(worktree);
    throw error;
  }
  return { worktree, cwd: inside };
}

/** Copies the untracked files that `.worktreeinclude` names, and gives those that git does not ignore. */
async function copyIncluded({ root, folder }: Worktree): Promise<string[]> {
  const list = join(root, '.worktreeinclude');
  if (!existsSync(list)) return [];
  const named = fields(await git(root, ['ls-files', '-z', '--others', '--ignored', `--exclude-from=${list}`]));
  const how = { recursive: true, force: false, verbatimSymlinks: true };
  for (const path of named) await cp(join(root, path), join(folder, path), how);
  return fields(await git(folder, ['ls-files', '-z', '--others', '--exclude-standard']));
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

const ignoredIn = async (folder: string) =>
  fields(await git(folder, ['status', '--porcelain', '-z', '--no-renames', '-unormal', '--ignored=matching']))
    .filter((entry) => entry.startsWith('!!'))
    .map((entry) => entry.slice(3));

const commitsIn = async (folder: string, ...range: string[]) =>
  fields(await git(folder, ['log', '-z', '--no-show-signature', '--format=%h %s', ...range, '--']));

/** A submodule's repository is deleted with the worktree, and so is all of it that was never pushed. */
async function inSubmodules(folder: string): Promise<string[]> {
  const links = fields(await git(folder, ['ls-files', '-z', '--stage'])).filter((entry) => entry.startsWith('160000'));
  const found = links.map(async (entry) => {
    const path = entry.slice(entry.indexOf('\t') + 1);
    const inner = join(folder, path);
    if (!existsSync(join(inner, '.git'))) return [];
    const commits = commitsIn(inner, '--all', '--not', '--remotes', '--tags');
    const lists = await Promise.all([commits, changedIn(inner), ignoredIn(inner), inSubmodules(inner)]);
    return lists.flat().map((each) => `${path}: ${each}`);
  });
  return (await Promise.all(found)).flat();
}

async function sameFile(a: string, b: string): Promise<boolean> {
  try {
    const [one, other] = await Promise.all([lstat(a), lstat(b)]);
    return one.size === other.size && (await readFile(a)).equals(await readFile(b));
  } catch {
    return false;
  }
}

const isReadable = async ({ root, folder }: Worktree) =>
  !!(await commitOf(root, 'HEAD')) && (!existsSync(folder) || !!(await commitOf(folder, 'HEAD')));

async function listsOf(worktree: Worktree): Promise<Omit<Unmerged, 'mark'>> {
  const { root, folder, branch, base, copies } = worktree;
  const there = existsSync(folder);
  if (!(await isReadable(worktree))) {
    // Its branch may hold commits too, and is kept.
    return {
      into: base ?? 'HEAD',
      commits: [],
      files: there ? [`All of ${folder}, which git cannot read`] : [],
      others: [],
    };
  }
  const { into, commit } = await targetOf(worktree);
  // The agent may have renamed its branch, or left it.
  const range = ['--ignore-missing', `refs/heads/${branch}`, `^${commit}`];
  if (!there) return { into, commits: await commitsIn(root, ...range), files: [], others: [] };
  const [commits, changed, ignored, nested] = await Promise.all([
    commitsIn(folder, ...range, 'HEAD'),
    changedIn(folder),
    ignoredIn(folder),
    inSubmodules(folder),
  ]);
  const copied = new Set(copies);
  const others = [];
  for (const path of [...ignored, ...changed.filter((each) => copied.has(each))]) {
    if (!(await sameFile(join(folder, path), join(root, path)))) others.push(path);
  }
  return { into, commits, files: changed.filter((path) => !copied.has(path)), others: [...others, ...nested] };
}

export async function unmergedIn(worktree: Worktree): Promise<Unmerged> {
  const lists = await listsOf(worktree);
  return { ...lists, mark: createHash('sha256').update(JSON.stringify(lists)).digest('hex').slice(0, 16) };
}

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
