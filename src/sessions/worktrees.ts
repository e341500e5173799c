import { ownsWorktree, unmergedText } from '../client/unmerged';
import type { Args, Result } from '../protocol/commands';
import { count } from '../protocol/count';
import { messageOf, Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { oneLine } from '../protocol/text';
import type { Merged, Unmerged } from '../protocol/worktrees';
import { readConfig } from '../system/config';
import { inTurn } from '../system/in-turn';
import { isWithin } from '../system/within';
import { mergeWorktree } from '../workspace/merge';
import { unmergedIn } from '../workspace/unmerged';
import { abandonWorktree, addWorktree, commitOf, deleteWorktree, restoreWorktree } from '../workspace/worktree';
import { placeOf, saveWorktree, worktreeOf, type Worktree } from '../workspace/worktree-note';
import { freeName } from './names';
import { realFolder } from './projects';
import { newRecord, type SessionRecord } from './record';
import type { Session } from './session';
import type { Creation, Sessions } from './sessions';

const RECEIPTS = 20;
const CUT_OFF = "Baton's host stopped during this merge. See what is still unmerged, and merge again.";

const cwdOf = (session: Session) => session.record.value.cwd;
const hasChat = (sessions: Sessions, { summary }: Session) => !!sessions.agents.find(summary.agent)?.chat;
const membersOf = (sessions: Sessions, { folder }: Worktree) =>
  sessions.all.filter((session) => isWithin(folder, cwdOf(session)));

function worktreeFor(sessions: Sessions, id: string): Worktree {
  const session = sessions.get(id);
  const worktree = worktreeOf(sessions.paths.worktrees, cwdOf(session));
  if (worktree) return worktree;
  throw new Problem(`${session.record.value.name} has no worktree: it works directly in ${cwdOf(session)}.`);
}

export async function offer(sessions: Sessions, path: string): Promise<Result<'worktreeOffer'>> {
  const { worktrees, config } = sessions.paths;
  const cwd = realFolder(path);
  if (worktreeOf(worktrees, cwd) || !(await commitOf(cwd, 'HEAD').catch(() => undefined))) return 'none';
  if (readConfig(config).alwaysWorktree) return 'always';
  const overlaps = (other: string) => isWithin(other, cwd) || isWithin(cwd, other);
  const shares = (each: Session) => each.live && !each.worktree && hasChat(sessions, each) && overlaps(cwdOf(each));
  return sessions.all.some(shares) ? 'first' : 'possible';
}

function copiesText(copied: string[]): string {
  if (copied.length)
    return `Copied ${count(copied.length, 'file')} into the worktree: ${oneLine(copied.join(', '), 300)}`;
  return 'Nothing was copied into the worktree: no line of .worktreeinclude matches an untracked file.';
}

/**
 * `Sessions.create` in a new worktree, or in a deleted one that its conversation needs again. The set-up command gets a
 * session too, and the first prompt waits for it.
 */
export async function create(sessions: Sessions, id: string, record: SessionRecord, how: Creation): Promise<void> {
  const { worktrees, config } = sessions.paths;
  const old = worktreeOf(worktrees, record.cwd);
  if (record.join) throw new Problem('A server that you join works in its own folder. Start without a worktree.');
  if (old && !record.conversation) throw new Problem('This is a worktree already. Start in the main checkout.');
  const commands = readConfig(config).worktreeSetUp;
  const env = await sessions.userEnv(how.secrets?.env);
  const { worktree, cwd, copied } = old
    ? await inTurn(old.root, () => restoreWorktree(old, record.cwd, env))
    : await addWorktree(worktrees, record.cwd, how.name ?? record.agent, env);
  const own = commands[placeOf(worktrees, cwd)?.project ?? ''];
  const command = own ?? commands[worktree.root];
  try {
    await sessions.create(id, { ...record, cwd, paused: !!command }, how);
  } catch (error) {
    if (!old && !sessions.find(id)) await abandonWorktree(worktree);
    throw error;
  }
  if (copied) sessions.get(id).timeline.introduce(copiesText(copied));
  if (!command) return;
  const where = own ? cwd : worktree.folder;
  const setUp = newRecord({ agent: 'shell', cwd: where, args: ['-c', command], title: command, prepares: id });
  const name = freeName(
    'set-up',
    sessions.all.map(({ summary }) => summary),
  );
  await sessions.create(randomId(), setUp, { name, secrets: how.secrets });
}

export const unmerged = (sessions: Sessions, id: string): Promise<Unmerged> => unmergedIn(worktreeFor(sessions, id));

export function merge(sessions: Sessions, { id, session: key, message }: Args<'merge'>): Promise<Merged> {
  return inTurn(worktreeFor(sessions, key).root, async () => {
    const [session, worktree] = [sessions.get(key), worktreeFor(sessions, key)];
    const first = worktree.merges.find((each) => each.id === id)?.result;
    if (typeof first === 'string') throw new Problem(first);
    if (first) return first;
    const keep = (result: Merged | string) =>
      saveWorktree({ ...worktree, merges: [...worktree.merges.slice(1 - RECEIPTS), { id, result }] });
    keep(CUT_OFF);
    try {
      const busy = membersOf(sessions, worktree).find(({ summary: s, live }) => s.turn || (live && s.prepares));
      if (busy)
        throw new Problem(`${busy.summary.name} is still working. Wait for it or interrupt it, and merge again.`);
      const { title, name } = session.record.value;
      const merged = await mergeWorktree(worktree, message?.trim() || title || name, await sessions.userEnv());
      const result = hasChat(sessions, session) ? merged : { ...merged, prompt: undefined };
      keep(result);
      return result;
    } catch (error) {
      keep(messageOf(error));
      throw error;
    }
  });
}

/** Deletes a worktree and its sessions. Without `seen`, only if no work is lost by that. */
export function discard(sessions: Sessions, id: string, seen?: string): Promise<void> {
  const worktree = worktreeFor(sessions, id);
  const check = async () => {
    const found = await unmergedIn(worktree);
    const text = unmergedText(found, 20);
    if (!text || found.mark === seen) return;
    const cause = seen
      ? 'The worktree has changed since you looked.'
      : 'Its worktree has work that exists nowhere else.';
    throw new Problem(`${cause} Nothing was deleted. Merge it, or discard it.\n\n${text}`, 'unmerged');
  };
  return inTurn(worktree.root, async () => {
    await check();
    const members = membersOf(sessions, worktree);
    // An agent can write until it has ended.
    await Promise.all(members.map((session) => session.stop()));
    await check();
    await deleteWorktree(worktree);
    for (const member of members) await sessions.remove(member.id);
    sessions.projects.removeWithin(worktree.folder);
  });
}

/** The last session takes its worktree along. */
export function remove(sessions: Sessions, id: string): Promise<void> {
  const all = sessions.all.map(({ summary }) => summary);
  return ownsWorktree(sessions.get(id).summary, all) ? discard(sessions, id) : sessions.remove(id);
}
