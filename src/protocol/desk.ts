// Calls from the host to an editor window, and the commands that pass on what windows know. Paths are real and absolute.
import * as v from 'valibot';
import { command, id, OWNER, read, short, USER } from './schema';
import type { TaskState, Verdict } from './verdict';

/** Changed files that are opened for a check, and errors in one answer. */
export const MAX_CHECKED = 50;
export const MAX_FAULTS = 2000;

const whole = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

const findings = v.object({
  /** The files that a language server is known to have looked at, as they are on disk. */
  looked: v.array(short),
  /** `text` is the line that it is on. */
  faults: v.array(v.object({ path: short, line: whole, message: short, source: short, text: short })),
});

/** What each answer of a window must look like. */
export const ANSWERS = {
  errors: findings,
  check: findings,
  tasks: v.array(v.object({ name: short, detail: short, test: v.boolean() })),
  run: v.object({ output: v.optional(v.string()), exitCode: v.optional(v.number()) }),
};

export interface Questions {
  /** The errors in a folder now. */
  errors: { folder: string };
  /** The same, once `files` have been looked at. It answers again when a server reports late. */
  check: { folder: string; files: string[] };
  tasks: { folder: string };
  /** It answers with each piece of output. A task that runs `unasked` must not save the user's files. */
  run: { folder: string; name: string; unasked?: boolean };
}

export type Question = keyof Questions;
export type Reply<Q extends Question> = v.InferOutput<(typeof ANSWERS)[Q]>;
export type Findings = Reply<'errors'>;

/** Without `question`, the host has stopped waiting for that one. */
export type Ask = { t: 'ask'; id: number } & (
  { [Q in Question]: { question: Q; args: Questions[Q] } }[Question] | { question?: undefined }
);

export const DESK_COMMANDS = {
  /** A window's folders and what it can tell of them. It is sent again with each change. */
  announce: command(OWNER, {
    folders: v.array(short),
    can: v.array(short),
    unsaved: v.array(short),
    /** The user wants the test task run after each turn. */
    tests: v.boolean(),
  }),
  /** An answer to an `ask`. With `done` or `error` it is the last. */
  tell: command(OWNER, {
    ask: whole,
    value: v.optional(v.unknown()),
    done: v.optional(v.boolean()),
    error: v.optional(v.string()),
  }),

  /** Oldest first. With `since`, only those that changed after that revision. */
  verdicts: read(USER, { session: id, since: v.optional(whole) }),
  tasks: read(USER, { session: id }),
  /** Only a name that the window lists. A task that runs already is left to run. */
  runTask: command(USER, { session: id, name: short }),
  stopTask: command(USER, { session: id, name: short }),
  /** The output of a task's newest run past `from`. It waits until there is some, or the task ends. */
  taskOutput: read(USER, { session: id, name: short, from: whole }),
};

export type Announcement = v.InferOutput<typeof DESK_COMMANDS.announce.schema>;

export interface DeskResults {
  verdicts: { verdicts: Verdict[]; revision: number };
  tasks: (Reply<'tasks'>[number] & { last?: TaskState })[];
  taskOutput: TaskState & { output: string; next: number };
}
