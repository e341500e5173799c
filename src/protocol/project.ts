// Reading a session's folder, and committing and publishing its work.
import * as v from 'valibot';
import { command, id, read, short, USER } from './schema';

/** Bytes of a text file that are shown. */
export const MAX_SHOWN_TEXT = 2 * 1024 * 1024;
export const MAX_SHOWN_IMAGE = 10 * 1024 * 1024;
/** Entries in a folder's listing, and uncommitted files. */
export const MAX_LISTED = 5000;
const MAX_WORDS = 20_000;

const words = v.pipe(v.string(), v.maxLength(MAX_WORDS, `It can have at most ${MAX_WORDS} characters.`));
const flag = v.optional(v.boolean());

export const PROJECT_COMMANDS = {
  /** A folder or a file. `path` starts at the session's folder, and cannot leave it. */
  browse: read(USER, { session: id, path: short }),
  repository: read(USER, { session: id }),
  /** Commits `paths` as they are on disk, and leaves the rest of the index alone. Without them, commits the index. */
  commit: command(USER, {
    session: id,
    message: words,
    paths: v.optional(v.pipe(v.array(short), v.maxLength(MAX_LISTED))),
    /** Allows paths of which another version is staged. */
    replaceStaged: flag,
  }),
  /** To the branch of the same name, and never by force. */
  push: command(USER, { session: id }),
  /** Pushes first. Without a title, the commits give the title and the body. */
  pullRequest: command(USER, {
    session: id,
    title: v.optional(short),
    body: v.optional(words),
    base: v.optional(short),
    draft: flag,
  }),
};

export interface ProjectResults {
  browse: Browsed;
  repository: Repository;
  commit: { commit: string };
  push: { remote: string; branch: string };
  pullRequest: { url: string; existed: boolean };
}

export type Browsed =
  | { kind: 'folder'; entries: Entry[]; more: boolean }
  /** With `more`, the text is only the file's start. */
  | { kind: 'text'; size: number; text: string; more: boolean }
  | { kind: 'image'; size: number; mime: string; base64: string }
  | { kind: 'binary' | 'large'; size: number };

export interface Entry {
  name: string;
  /** `closed`: a link that leads out of the project or nowhere, or something that is no file, such as a socket. */
  kind: 'folder' | 'file' | 'closed';
}

export interface Repository {
  /** Null when detached. */
  branch: string | null;
  /** The last commit's subject. */
  subject: string | null;
  /** Where a push goes. */
  remote: string | null;
  /** Commits that the remote's branch lacks, as last fetched. Null if it has no such branch. */
  ahead: number | null;
  files: Uncommitted[];
  /** Whether `gh` is installed. */
  gh: boolean;
}

export interface Uncommitted {
  /** From the repository's top. */
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'untracked' | 'conflicted';
  /** `other`: the index holds a version that is neither the last commit's nor the one on disk. */
  staged: 'no' | 'yes' | 'other';
}
