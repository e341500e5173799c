// What exists only in a worktree, and would be lost with it.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, readdir, readFile, readlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Unmerged } from '../protocol/worktrees';
import { fields, git } from './git';
import { changedIn, isReadable, targetOf } from './worktree';
import type { Worktree } from './worktree-note';

/** A file or folder that is larger is not compared, and counts as different. */
const MAX_COMPARED = { bytes: 50 * 1024 ** 2, entries: 1000 };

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

/** Those that `git status` was told to pass over, with `--assume-unchanged` or `--skip-worktree`. */
const unwatchedIn = async (folder: string) =>
  fields(await git(folder, ['ls-files', '-z', '-v']))
    .flatMap((entry) => (/^[a-zS]/.test(entry) ? entry.slice(2) : []))
    .filter((path) => existsSync(join(folder, path)));

/** Whether all that is at `copy` is at `original` too. No link is followed. */
async function isCopy(copy: string, original: string, left = { ...MAX_COMPARED }): Promise<boolean> {
  const [one, other] = await Promise.all([lstat(copy), lstat(original)]);
  if (--left.entries < 0 || (left.bytes -= one.size) < 0) return false;
  if (one.isSymbolicLink()) return (await readlink(copy)) === (await readlink(original));
  if (one.isFile())
    return other.isFile() && one.size === other.size && (await readFile(copy)).equals(await readFile(original));
  if (!other.isDirectory()) return false;
  for (const name of await readdir(copy))
    if (!(await isCopy(join(copy, name), join(original, name), left))) return false;
  return true;
}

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
  const [commits, changed, ignored, unwatched, nested] = await Promise.all([
    commitsIn(folder, ...range, 'HEAD'),
    changedIn(folder),
    ignoredIn(folder),
    unwatchedIn(folder),
    inSubmodules(folder),
  ]);
  const copied = new Set(copies);
  const others = [];
  for (const path of [...ignored, ...unwatched, ...changed.filter((each) => copied.has(each))]) {
    if (!(await isCopy(resolve(folder, path), resolve(root, path)).catch(() => false))) others.push(path);
  }
  return { into, commits, files: changed.filter((path) => !copied.has(path)), others: [...others, ...nested] };
}

export async function unmergedIn(worktree: Worktree): Promise<Unmerged> {
  const lists = await listsOf(worktree);
  return { ...lists, mark: createHash('sha256').update(JSON.stringify(lists)).digest('hex').slice(0, 16) };
}
