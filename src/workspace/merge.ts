import { existsSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { count } from '../protocol/count';
import { messageOf, Problem } from '../protocol/errors';
import { oneLine } from '../protocol/text';
import type { Merged } from '../protocol/worktrees';
import type { Env } from '../system/environment';
import { ask, attempt, fields, git } from './git';
import { changedIn, commitOf, targetOf } from './worktree';
import type { Worktree } from './worktree-note';

const UNDER_WAY = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];
/** For a commit that only tries the merge out, and that nothing ever points at. */
const TRIAL = ['-c', 'user.name=Baton', '-c', 'user.email=baton@invalid'];

/** Gives git's own folder for a checkout. */
async function requireSettled(folder: string): Promise<string> {
  const own = await git(folder, ['rev-parse', '--absolute-git-dir']);
  if (!UNDER_WAY.some((name) => existsSync(join(own, name))) && !(await git(folder, ['ls-files', '-u']))) return own;
  throw new Problem(`Git is in the middle of a merge or rebase in ${folder}. Finish or abort that, and merge again.`);
}

/** Merges two commits in git's object store alone. */
async function combine(folder: string, ours: string, theirs: string, base: Env) {
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs];
  const { stdout, failure } = await attempt('git', folder, args, { base });
  const [tree, ...files] = fields(stdout.toString());
  if (tree) return { tree, conflicts: failure ? files : undefined };
  throw new Problem(`Git could not merge: ${oneLine(failure ?? '', 200)}. Merging needs git 2.38 or later.`);
}

async function requireUntouched(checkout: string, files: string[]): Promise<void> {
  const changed = new Set(await changedIn(checkout));
  const both = files.filter((path) => changed.has(path));
  if (!both.length) return;
  const names = oneLine(both.join(', '), 400);
  throw new Problem(`Nothing was merged: ${checkout} has uncommitted changes to ${names}. Commit or stash them first.`);
}

async function requireIdentity(folder: string, base: Env): Promise<void> {
  if (await ask(folder, ['var', 'GIT_COMMITTER_IDENT'], { base })) return;
  throw new Problem('Git does not know who you are. Set user.name and user.email with `git config`, and merge again.');
}

/** All that a commit would take, gathered in a copy of the index. */
async function treeOf({ folder, copies }: Worktree, own: string, base: Env): Promise<string> {
  const index = join(own, 'baton-index');
  const staged = { base, env: { GIT_INDEX_FILE: index } };
  try {
    await cp(join(own, 'index'), index, { preserveTimestamps: true });
    await git(folder, ['add', '--all'], staged);
    const reset = ['--literal-pathspecs', 'reset', '-q', '--pathspec-from-file=-', '--pathspec-file-nul'];
    if (copies.length) await git(folder, reset, { ...staged, input: copies.join('\0') });
    return await git(folder, ['write-tree'], staged);
  } finally {
    await rm(index, { force: true });
  }
}

/** With the user's hooks and signing. If one of them refuses, what was staged before is staged again. */
async function commit(cwd: string, tree: string, subject: string, env: Env): Promise<void> {
  const before = await git(cwd, ['write-tree']);
  const stage = (which: string) => git(cwd, ['reset', '--quiet', which, '--', '.'], { base: env });
  await stage(tree);
  try {
    await git(cwd, ['commit', '--quiet', '--cleanup=whitespace', '--file=-'], { base: env, input: subject });
  } catch (error) {
    await stage(before);
    throw new Problem(`Nothing was merged, since the commit failed: ${messageOf(error)}`);
  }
}

/**
 * Commits what is left in a worktree and merges it. All that could stop the merge is tried out first, on a copy of the
 * index, and the base only ever moves forward to a finished commit.
 */
export async function mergeWorktree(worktree: Worktree, subject: string, base: Env): Promise<Merged> {
  const { root, folder, branch } = worktree;
  if (!existsSync(folder)) throw new Problem(`${folder} is gone. Merge its commits with \`git merge ${branch}\`.`);
  const own = await requireSettled(folder);
  const { into, branch: target, commit: ours } = await targetOf(worktree);
  const ref = `refs/heads/${target}`;
  const checkout = target ? await git(root, ['for-each-ref', '--format=%(worktreepath)', ref]) : root;
  if (checkout) await requireSettled(checkout);
  const contains = async (a: string, b: string) => (await ask(folder, ['merge-base', '--is-ancestor', b, a])) === '';
  const prompt = `Your work conflicts with ${into}. Commit it, run \`git merge ${ours}\` here, resolve the conflicts so that both sides keep their purpose, and commit. Change no other checkout.`;
  const conflict = (files: string[]): Merged => {
    return { outcome: 'conflict', message: `This conflicts with ${into}, so nothing was changed.`, files, prompt };
  };

  const tree = await treeOf(worktree, own, base);
  const dirty = tree !== (await git(folder, ['rev-parse', 'HEAD^{tree}']));
  if (!dirty && (await contains(ours, 'HEAD'))) {
    return { outcome: 'nothing', message: `There is nothing to merge: ${into} has all of it.`, files: [] };
  }
  const trial = await git(folder, [...TRIAL, 'commit-tree', '-p', 'HEAD', '-m', 'Trial', tree]);
  const tried = await combine(folder, ours, trial, base);
  if (tried.conflicts) return conflict(tried.conflicts);
  const files = fields(await git(folder, ['diff-tree', '-r', '-z', '--name-only', ours, tried.tree]));
  if (checkout) await requireUntouched(checkout, files);
  if (dirty || !(await contains('HEAD', ours))) await requireIdentity(folder, base);
  if (dirty) await commit(folder, tree, subject, base);

  let merged = (await commitOf(folder, 'HEAD')) ?? '';
  if (!(await contains(merged, ours))) {
    // A hook may have changed what was committed.
    const both = await combine(folder, ours, merged, base);
    if (both.conflicts) return conflict(both.conflicts);
    const sign = (await ask(folder, ['config', '--bool', 'commit.gpgSign'], { base })) === 'true' ? ['-S'] : [];
    const args = ['commit-tree', ...sign, '-p', ours, '-p', merged, '-m', `Merge branch '${branch}'`, both.tree];
    merged = await git(folder, args, { base });
  }
  const forward = checkout
    ? ['merge', '--quiet', '--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', merged]
    : ['fetch', '--no-write-fetch-head', '--no-recurse-submodules', '--no-tags', '.', `${merged}:${ref}`];
  await git(checkout || root, forward, { base });
  return { outcome: 'merged', message: `Merged into ${into}: ${count(files.length, 'file')} changed.`, files };
}
