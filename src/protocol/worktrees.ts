// Several agents at once: sessions in git worktrees, and one agent taking over from another.
import * as v from 'valibot';
import { command, id, read, short, USER } from './schema';

export const WORKTREE_COMMANDS = {
  worktreeOffer: command(USER, { cwd: short }),
  unmerged: read(USER, { session: id }),
  /** Durable. `message` is for the commit of what was not committed yet. */
  merge: command(USER, { id, session: id, message: v.optional(short) }),
  /** Deletes the worktree with its branch and its sessions, if `seen` is still the `mark` of what is unmerged. */
  discard: command(USER, { session: id, seen: short }),
  /** Durable. Starts `agent` with a digest of the session's conversation, and stops the session. */
  switchAgent: command(USER, {
    id,
    session: id,
    agent: id,
    profile: v.optional(short),
    /** Only the owner's counts. */
    env: v.optional(v.record(v.string(), v.string())),
  }),
};

export interface WorktreeResults {
  /** `first`: another agent works in that folder. `none`: no worktree can be made of it. */
  worktreeOffer: 'always' | 'first' | 'possible' | 'none';
  unmerged: Unmerged;
  merge: Merged;
  switchAgent: { id: string };
}

/** What exists only in a worktree. */
export interface Unmerged {
  /** The branch that a merge goes into. */
  into: string;
  /** Each is a short id and a subject. */
  commits: string[];
  /** Changed or new, and not committed. */
  files: string[];
  /** What no merge takes along: ignored files, and work inside submodules. */
  others: string[];
  /** Changes with the lists. */
  mark: string;
}

export const MergedSchema = v.object({
  outcome: v.picklist(['merged', 'nothing', 'conflict']),
  /** What happened, for the user. */
  message: v.string(),
  /** Those that the merge changed, or those that conflict. */
  files: v.array(v.string()),
  /** Hands the conflict to the agent. A shell gets none. */
  prompt: v.optional(v.string()),
});
export type Merged = v.InferOutput<typeof MergedSchema>;
