// What a session changed in its working tree, and taking that back.
import * as v from 'valibot';
import { command, id, OWNER, read, short, USER } from './schema';

/** `unseen` is since the user last looked, and `branch` is against the point where the branch left its base. */
export const SCOPES = ['turn', 'session', 'unseen', 'branch'] as const;
export type Scope = (typeof SCOPES)[number];

const object = v.pipe(v.string(), v.regex(/^[\da-f]{40,64}$/, 'This is not an id from a list of changes.'));

export const CHANGE_COMMANDS = {
  /** `step` chooses a turn or an undo for the scope `turn`, in place of the running turn or the last that changed files. */
  changes: read(USER, {
    session: id,
    scope: v.picklist(SCOPES, `The scopes are ${SCOPES.join(', ')}.`),
    step: v.optional(id),
  }),
  /** For the `before` and `after` of a listed file. The result for a pair never changes. */
  changeHunks: read(USER, { session: id, before: v.nullable(object), after: v.nullable(object) }),
  /** All of one side of a listed file. */
  changeContent: read(USER, { session: id, content: object }),
  /** The mark holds for as long as the file is as in `after`. */
  markViewed: command(USER, { session: id, path: short, after: v.nullable(object), viewed: v.boolean() }),
  /** The user has looked at a list: `unseen` starts at its `snapshot` from now on. */
  markSeen: command(USER, { session: id, snapshot: object }),
  /**
   * Durable. Takes back `step`, or else the newest turn that has changes left, or only its file `path`. An undo is a
   * step too, under this `id`. Only `done` uses up the id.
   */
  undo: command(USER, {
    id,
    session: id,
    step: v.optional(id),
    path: v.optional(short),
    /** The user has seen the files that `confirm` listed. */
    confirmed: v.optional(v.boolean()),
  }),
  /** The user saved the file at this real path, so a running turn did not make all of its change. */
  fileSaved: command(OWNER, { path: short }),
};

export interface ChangeResults {
  changes: ChangeList;
  changeHunks: Hunks;
  changeContent: Content;
  undo: Undone;
}

export interface ChangedFile {
  /** From the list's `root`, with slashes. Show it through `reveal`. A name that is not UTF-8 has `\xNN` for bytes. */
  path: string;
  /** Of a rename. */
  oldPath?: string;
  status: 'added' | 'deleted' | 'modified' | 'renamed';
  /** `large` files are listed, but their content is not kept. Only `text` and `link` have lines. */
  kind: 'text' | 'binary' | 'link' | 'large' | 'submodule';
  added: number;
  removed: number;
  /** Where it changed, in git's notation: `100644`, `100755` (executable) or `120000` (link). */
  mode?: { before: string; after: string };
  /** The ids of its content. Null where there is no file. */
  before: string | null;
  after: string | null;
  viewed: boolean;
}

/** A turn that changed files, or an undo. */
export interface Step {
  id: string;
  kind: 'turn' | 'undo';
  at: number;
  /** The start of the turn's prompt, or what was undone. */
  title: string;
  files: number;
  /** All of it has been taken back. */
  undone: boolean;
}

export interface ChangeList {
  /** Why there is nothing to show, and the next step: a folder without git, or a branch without a base. */
  unavailable?: string;
  /** The top of the working tree, which may be above the session's folder. */
  root: string;
  files: ChangedFile[];
  /** How many more files changed than are listed. */
  more: number;
  /** For `markSeen`. */
  snapshot?: string;
  /** In the scope `turn`: the step that is shown. Missing while its turn runs, and before the first. */
  step?: string;
  /** In the scope `branch`: the name of its base. */
  base?: string;
  /** Newest first. */
  steps: Step[];
}

export interface Hunk {
  /** The numbers of its first line on either side, from 1. */
  oldStart: number;
  newStart: number;
  /** Each starts with a space, `+` or `-`, and keeps a carriage return. A lone `\` follows one that has no newline. */
  lines: string[];
}

export interface Hunks {
  hunks: Hunk[];
  /** Why there are none. */
  omitted?: 'binary' | 'large';
}

export interface Content {
  size: number;
  /** `text` if it is UTF-8, else `base64`, and neither if it is too large to send. */
  text?: string;
  base64?: string;
}

export interface FileNote {
  path: string;
  reason: string;
}

/** `message` says it all in a sentence or two, but for the `files`. Only `done` has changed anything. */
export type Undone =
  /** `step` is this undo, to undo it in turn. `files` were left as they are. */
  | { outcome: 'done'; message: string; step: string; restored: string[]; files: FileNote[] }
  /** Someone else may have changed `files` during the turn. Ask, and send it again with `step` and `confirmed`. */
  | { outcome: 'confirm'; message: string; step: string; files: FileNote[] }
  | { outcome: 'conflict'; message: string; files: FileNote[] };

export const NOT_COVERED = 'Files that git ignores are not covered.';
