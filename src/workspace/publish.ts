// Commit, push and pull request.
import type { Args, Result } from '../protocol/commands';
import { messageOf, Problem } from '../protocol/errors';
import { MAX_LISTED, type Repository, type Uncommitted } from '../protocol/project';
import { oneLine, plain } from '../protocol/text';
import type { Env } from '../system/environment';
import { findExecutable } from '../system/executable';
import { attempt, git as run, outputOf } from './git';

/** What gh ends with when nobody is signed in. */
const SIGNED_OUT = 4;
const NEEDS_SIGN_IN = /terminal prompts disabled|Authentication failed|Permission denied \(|Host key verification/;

interface Place {
  cwd: string;
  /** The user's, for their hooks and credential helpers. */
  env: Env;
}

const git = ({ cwd, env }: Place, ...args: string[]) =>
  run(cwd, args, { base: env }).catch((error: unknown) => {
    if (!messageOf(error).includes('not a git repository')) throw error;
    throw new Problem('This folder is not in a git repository. Run `git init` in it first.', 'no-git');
  });
const orNull = (answer: Promise<string>) => answer.catch(() => null);

/** The paths go by standard input, so that there may be any number, and none is a pattern. */
function gitOn(place: Place, paths: string[], ...args: string[]) {
  const input = paths.map((path) => `:(top,literal)${path}\0`).join('');
  return run(place.cwd, [...args, '--pathspec-from-file=-', '--pathspec-file-nul'], { base: place.env, input });
}

async function uncommitted(place: Place): Promise<Uncommitted[]> {
  const form = ['--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=dirty'];
  const output = await git(place, 'status', ...form);
  const files = new Map<string, Uncommitted>();
  for (const line of output.split('\0').slice(0, -1)) {
    const [code, path] = [line.slice(0, 2), line.slice(3)];
    // After `git rm --cached`, a path is listed as deleted and again as untracked.
    const staged = files.has(path) || /^[AMT][^ ]/.test(code) ? 'other' : /^[ ?]/.test(code) ? 'no' : 'yes';
    files.set(path, { path, status: statusOf(code), staged });
  }
  if (files.size <= MAX_LISTED) return [...files.values()];
  throw new Problem(`More than ${MAX_LISTED} files are uncommitted. Add generated ones to .gitignore, or use git.`);
}

function statusOf(code: string): Uncommitted['status'] {
  if (/U|AA|DD/.test(code)) return 'conflicted';
  if (code === '??') return 'untracked';
  return code.includes('D') ? 'deleted' : code.includes('A') ? 'added' : 'modified';
}

async function destination(place: Place) {
  const [branch, names] = await Promise.all([git(place, 'branch', '--show-current'), git(place, 'remote')]);
  const format = '--format=%(push:remotename)%00%(upstream)';
  const [chosen, upstream] = (await git(place, 'for-each-ref', format, `refs/heads/${branch}`)).split('\0');
  const remotes = names.split('\n');
  const remote = [chosen, 'origin', remotes[0]].find((name) => name && remotes.includes(name));
  return { branch: branch || null, remote: remote ?? null, tracks: Boolean(upstream) };
}

/** `copies` came into a worktree by `.worktreeinclude`, and may be secrets. They are committed only by name. */
export async function repository(place: Place, copies: Set<string>): Promise<Repository> {
  const files = (await uncommitted(place)).filter(({ path, status }) => status !== 'untracked' || !copies.has(path));
  const { branch, remote } = await destination(place);
  const [subject, ahead] = await Promise.all([
    orNull(git(place, 'log', '-1', '--no-show-signature', '--format=%s')),
    orNull(git(place, 'rev-list', '--count', `refs/remotes/${remote}/${branch}..HEAD`, '--')),
  ]);
  const gh = Boolean(findExecutable('gh', place.env));
  return { branch, remote, subject, ahead: ahead === null ? null : Number(ahead), files, gh };
}

export async function commit(place: Place, args: Args<'commit'>): Promise<Result<'commit'>> {
  const message = plain(args.message).trim();
  if (!message) throw new Problem('A commit needs a message.');
  const files = await uncommitted(place);
  const wanted = args.paths && new Set(args.paths);
  const chosen = files.filter(({ path, staged }) => (wanted ? wanted.delete(path) : staged !== 'no'));
  const pathsOf = (some: Uncommitted[]) => some.map(({ path }) => path);
  const refuse = (paths: string[], why: string, code?: string) => {
    if (paths.length) throw new Problem(`Nothing was committed: ${oneLine(paths.join(', '), 500)} ${why}`, code);
  };
  refuse([...(wanted ?? [])], 'has no uncommitted change.');
  refuse(pathsOf(files.filter(({ status }) => status === 'conflicted')), 'has conflicts. Resolve and stage it first.');
  if (wanted && !args.replaceStaged) {
    const other = pathsOf(chosen.filter(({ staged }) => staged === 'other'));
    refuse(other, 'is staged in another version, which would be lost. Commit what is staged first.', 'staged');
  }
  if (!chosen.length) throw new Problem(wanted ? 'There is nothing to commit.' : 'Nothing is staged.');

  // Git commits only paths that it knows. The rest of the index changes only if the commit succeeds.
  const unknown = wanted ? pathsOf(chosen.filter(({ status }) => status === 'untracked')) : [];
  const command = ['commit', '--quiet', `--message=${message}`];
  try {
    if (unknown.length) await gitOn(place, unknown, 'add', '--intent-to-add');
    await (wanted ? gitOn(place, pathsOf(chosen), ...command, '--only') : git(place, ...command));
  } catch (error) {
    if (unknown.length) await orNull(gitOn(place, unknown, 'rm', '--cached', '--force', '--ignore-unmatch', '--quiet'));
    throw new Problem(`The commit failed.\n${messageOf(error)}`);
  }
  return { commit: await git(place, 'rev-parse', '--short', 'HEAD') };
}

/** A branch that began at `origin/main` tracks that, so the push names the branch itself. */
export async function push(place: Place): Promise<Result<'push'>> {
  const { branch, remote, tracks } = await destination(place);
  if (!branch) throw new Problem('No branch is checked out. Make one with `git switch -c NAME`.');
  if (!remote) throw new Problem('This repository has no remote. Add one with `git remote add origin URL`.');
  const ref = `refs/heads/${branch}`;
  await git(place, 'push', ...(tracks ? [] : ['--set-upstream']), '--', remote, `${ref}:${ref}`).catch((error) => {
    const said = messageOf(error);
    const next = NEEDS_SIGN_IN.test(said)
      ? ' Baton cannot answer a sign-in prompt: set up a credential helper or an SSH agent, and push once in a terminal.'
      : /\[rejected\]/.test(said)
        ? ` ${remote} has commits that ${branch} lacks: pull them first.`
        : '';
    throw new Problem(`The push failed.${next}\n${said.replace(/^hint:.*\n?/gm, '').trim()}`);
  });
  return { remote, branch };
}

export async function pullRequest(place: Place, args: Args<'pullRequest'>): Promise<Result<'pullRequest'>> {
  const gh = async (...all: string[]) => {
    const outcome = await attempt('gh', place.cwd, all, { base: place.env });
    if (outcome.code === SIGNED_OUT) throw new Problem('gh is not signed in. Run `gh auth login` in a terminal.');
    return outputOf(outcome).toString();
  };
  // Asked before the push, so that a pull request that cannot be opened publishes nothing.
  const main = (await gh('repo', 'view', '--json=defaultBranchRef', '--jq=.defaultBranchRef.name')).trim();
  const [title, body, base] = [oneLine(args.title ?? '', 256), plain(args.body ?? ''), oneLine(args.base ?? '', 256)];
  const { branch } = await destination(place);
  if (branch === (base || main)) {
    throw new Problem(`A pull request needs a branch other than ${branch}. Make one with \`git switch -c NAME\`.`);
  }
  await push(place);
  const flags = [title ? `--title=${title}` : '--fill', (title || body) && `--body=${body}`, base && `--base=${base}`];
  try {
    const output = await gh('pr', 'create', ...flags.filter(Boolean), ...(args.draft ? ['--draft'] : []));
    return { url: output.trim().split('\n').at(-1) ?? '', existed: false };
  } catch (error) {
    const [, url] = /already exists:\s+(https?:\S+)/.exec(messageOf(error)) ?? [];
    if (url) return { url, existed: true };
    throw new Problem(`${branch} was pushed, but gh opened no pull request.\n${messageOf(error)}`);
  }
}
