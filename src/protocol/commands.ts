import * as v from 'valibot';
import type { Build } from './build';
import { DESK_COMMANDS, type DeskResults } from './desk';
import { CHANGE_COMMANDS, type ChangeResults } from './changes';
import { MAX_COLS, MAX_FILES, MAX_NAME, MAX_ROWS, MAX_UPLOAD, UPLOAD_TOO_LARGE } from './limits';
import { LINK_COMMANDS, type LinkResults } from './links';
import { ROUTE_NAMES, RUNTIMES, type PastConversation, type Route, type Setting } from './overview';
import { PROJECT_COMMANDS, type ProjectResults } from './project';
import { command, DEVICE, id, OWNER, read, short, text, USER } from './schema';
import type { Details, Item, Page } from './timeline';
import { WORKTREE_COMMANDS, type WorktreeResults } from './worktrees';

const name = v.pipe(v.string(), v.maxLength(MAX_NAME, `A name can have at most ${MAX_NAME} characters.`));
const cells = (max: number) => v.pipe(v.number(), v.integer(), v.minValue(2), v.maxValue(max));
export const size = v.object({ cols: cells(MAX_COLS), rows: cells(MAX_ROWS) });
const byteCount = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(MAX_UPLOAD, UPLOAD_TOO_LARGE));
const route = v.picklist(ROUTE_NAMES, `The routes are ${ROUTE_NAMES.join(', ')}.`);
const env = v.record(v.string(), v.string());
/** It may become an argument of the agent's, so it cannot look like a flag. */
const value = v.pipe(short, v.regex(/^[^-\p{Cc}]\P{Cc}*$/u, 'A value cannot be empty or start with a dash.'));
const launch = {
  id,
  agent: id,
  cwd: short,
  name: v.optional(name),
  size: v.optional(size),
  /** By the id of a `Setting`. */
  settings: v.optional(v.record(id, value)),
  profile: v.optional(short),
  /** In place of the config's. */
  runtime: v.optional(v.picklist(RUNTIMES, 'The runtimes are auto, tmux and pty.')),
  /** In a git worktree and branch of its own. Without it, the config decides. */
  worktree: v.optional(v.boolean()),
  /** The first prompt. */
  prompt: v.optional(text),
  /** A server of the agent's that the user runs on this machine. The password is never stored. */
  join: v.optional(v.object({ url: short, password: v.optional(short) })),
};

const base64 = (length: number) =>
  v.pipe(v.string(), v.regex(new RegExp(`^[\\w-]{${length}}=*$`), 'This is not a key.'));
export const pushSubscription = v.object({
  endpoint: short,
  keys: v.object({ p256dh: base64(87), auth: base64(22) }),
  /** The device's own pair, which it hands to every machine, so that one subscription serves them all. */
  vapid: v.object({ publicKey: base64(87), privateKey: base64(43) }),
  /** Where the app is, and the host key under which it knows this machine. */
  origin: v.pipe(v.string(), v.maxLength(300), v.url()),
  machine: base64(43),
});

/** Who may send each command, and its arguments. Clients import only the types. */
export const COMMANDS = {
  // Durable: `id` is made by the client and stored before anything happens, so a repeat does nothing new.
  start: command(USER, launch),
  /** `start` for a caller's own shell: any folder, its arguments and its environment. */
  run: command(OWNER, { ...launch, args: v.array(v.string()), env }),
  /**
   * Takes up a past conversation, and gives the session that has it. One that runs outside Baton is joined where the
   * agent allows that, and else forked. Only the owner may pass `env`.
   */
  continue: command(USER, { id, conversation: id, size: v.optional(size), env: v.optional(env) }),
  /** Runs the maker's own command in a terminal session. Only the owner may pass `env`. */
  setUp: command(USER, {
    id,
    agent: id,
    task: v.picklist(['install', 'signIn']),
    size: v.optional(size),
    env: v.optional(env),
  }),
  prompt: command(USER, {
    id,
    session: id,
    text,
    at: v.optional(v.pipe(v.number(), v.safeInteger())),
    /** The ids of uploads. */
    files: v.optional(v.pipe(v.array(id), v.maxLength(MAX_FILES, `A message can have at most ${MAX_FILES} files.`))),
  }),

  // Targeted: each names its request, turn or launch, and does nothing once that is over.
  answer: command(USER, {
    id,
    session: id,
    request: id,
    option: short,
    /** With `deny`: the reason, which the agent reads. */
    message: v.optional(text),
    /** With `allow` on a question: for each question, the chosen labels or free text. */
    answers: v.optional(v.array(v.array(text))),
  }),
  interrupt: command(USER, { session: id, turn: id }),
  stop: command(USER, { session: id, launch: id }),
  /** Ends that launch if it still runs, and resumes the conversation in a new one. */
  restart: command(USER, { session: id, launch: id }),
  /** `restart` with the environment of the caller's own shell. */
  rerun: command(OWNER, { session: id, launch: id, env }),
  handOver: command(USER, { session: id, launch: id, to: v.picklist(['chat', 'terminal']) }),
  /** Puts a queued prompt first, whatever its time, and steers the running turn with it where the agent can. */
  sendNow: command(USER, { session: id, prompt: id }),
  cancelPrompt: command(USER, { session: id, prompt: id }),

  ...WORKTREE_COMMANDS,

  resumeQueue: command(USER, { session: id }),
  configure: command(USER, { session: id, setting: id, value }),
  rename: command(USER, { session: id, name }),
  /** Archiving stops the session and puts it out of sight. */
  archive: command(USER, { session: id, archived: v.boolean() }),
  /** Stops the session and forgets it. The agent keeps its conversation. Unmerged work in its worktree refuses it. */
  remove: command(USER, { session: id }),
  addProject: command(USER, { path: short }),
  removeProject: command(USER, { path: short }),
  /** Whether the user is at this client, and the sessions whose chat or terminal it shows. */
  presence: command(USER, { active: v.boolean(), chats: v.array(id), terminals: v.array(id) }),

  // For these two reads and for `subscribe`, a past conversation's id serves as `session`.
  page: read(USER, { session: id, before: v.optional(short) }),
  item: read(USER, { session: id, item: short, cursor: short }),
  slashCommands: command(USER, { session: id }),
  screen: read(USER, { session: id }),
  /** A page of any agent's transcript file. */
  transcript: read(OWNER, { path: short, before: v.optional(short) }),
  /** Newest first. `text` is looked for in titles and in what was said. */
  history: read(USER, {
    text: v.optional(short),
    id: v.optional(id),
    cwd: v.optional(short),
    /** Only so many of each folder's, and side by side. */
    perProject: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1))),
    skip: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0))),
    limit: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1))),
  }),
  /** What can be chosen when an agent starts. It may take a moment, since some agents have to be asked. */
  settings: command(USER, { agent: id, cwd: short, profile: v.optional(short) }),
  /** With `quick`, it only looks for the executables, and runs none. */
  doctor: command(USER, { agent: v.optional(id), quick: v.optional(v.boolean()) }),

  /** One piece of a file. It is kept only if it starts where the last one ended, so a repeat does nothing. */
  upload: command(USER, {
    session: id,
    id,
    name: short,
    size: byteCount,
    offset: byteCount,
    bytes: v.instance<new () => Uint8Array>(Uint8Array),
  }),
  /** Forgets an upload that is not finished. */
  cancelUpload: command(USER, { session: id, id }),
  /** The best matches in the session's folder, as relative paths. A folder's ends with a slash. */
  files: read(USER, { session: id, query: short }),
  /** The folders in `path`, or in the home folder. */
  folders: read(USER, { path: v.optional(short) }),

  ...PROJECT_COMMANDS,
  ...DESK_COMMANDS,
  ...CHANGE_COMMANDS,

  routes: command(OWNER, {}),
  /** Opens `route`, or else the one in use, and makes a pairing link that lands in `session`. `invite` joins a relay. */
  pair: command(OWNER, {
    route: v.optional(route),
    url: v.optional(short),
    invite: v.optional(short),
    session: v.optional(id),
    peer: v.optional(v.boolean()),
  }),
  stopSharing: command(OWNER, {}),
  ...LINK_COMMANDS,
  /** A device's id, or `all`. */
  revoke: command(USER, { device: id }),
  /** A short code with which another app or device pairs by the caller's route. */
  invite: command(DEVICE, {}),
  /** Changes how the caller is notified. A null `subscription` switches that off. */
  setPush: command(DEVICE, {
    subscription: v.nullish(pushSubscription),
    previews: v.optional(v.boolean()),
    mute: v.optional(v.object({ session: id, muted: v.boolean() })),
  }),
  /** Sends a test to one device, or to all. */
  pushTest: command(USER, { device: v.optional(id) }),
  status: command(OWNER, {}),
  /** With `value`, sets the dotted `key`; null restores its default. Environment values never come back. */
  config: command(OWNER, { key: v.optional(short), value: v.optional(v.unknown()) }),
  /** With `ifIdle`, only when that ends no session: those in tmux are left for the next host. */
  shutdown: command(OWNER, { ifIdle: v.optional(v.boolean()) }),

  /** Lets agents that are started by hand send their requests to Baton: the user's, or one project's. */
  hooks: command(OWNER, { install: v.boolean(), project: v.optional(short), env }),
  /** `hook` from such an agent, which has no token. */
  outsideHook: command(OWNER, { agent: id, payload: v.string() }),
  /** An agent's own event, as it gave it to its hook. The result is the hook's output. */
  hook: command(['session'], { payload: v.string() }),
};

export type Command = keyof typeof COMMANDS;
export type Args<C extends Command> = v.InferOutput<(typeof COMMANDS)[C]['schema']>;
export type Result<C extends Command> = C extends keyof Results ? Results[C] : void;
export type Size = v.InferOutput<typeof size>;
export type Answer = Pick<Args<'answer'>, 'option' | 'message' | 'answers'>;
export type PushSubscription = v.InferOutput<typeof pushSubscription>;
export type Presence = Args<'presence'>;

interface Results extends ChangeResults, DeskResults, LinkResults, ProjectResults, WorktreeResults {
  start: { id: string };
  run: { id: string };
  continue: { id: string };
  setUp: { id: string };
  /** Its real path. */
  addProject: string;
  /** `problems` names the agents whose store could not be read. */
  history: { conversations: PastConversation[]; problems: string[] };
  settings: Setting[];
  answer: 'delivered' | 'too-late';
  page: Page;
  item: Item;
  slashCommands: Details['commands'];
  screen: string;
  transcript: Page;
  doctor: { agents: Diagnosis[]; tmux: { path: string; version: string; usable: boolean } | null };
  /** `file` comes once all of it is there. */
  upload: { received: number; file?: Upload };
  files: string[];
  folders: Folders;
  routes: RouteInfo[];
  pair: Pairing;
  invite: Pick<Pairing, 'code' | 'expiresAt'> & { secret: string };
  pushTest: PushReport[];
  status: { pid: number; url: string | null; build: Build; location: 'background' | 'window'; live: number };
  config: unknown;
  shutdown: boolean;
  /** The files that hold them. */
  hooks: string[];
  outsideHook: string;
  hook: string;
}

export interface Diagnosis {
  id: string;
  status: 'ready' | 'missing_binary' | 'launch_error';
  version: string | null;
  path: string | null;
  /** The cause and the next step. */
  error?: string;
  /** What the agent's own check says, where it has one. */
  summary?: string;
  signedIn?: boolean;
}

export interface Upload {
  id: string;
  name: string;
  /** Starts with `image/` only if the file's first bytes are those of a PNG, JPEG, GIF or WebP. */
  mime: string;
  size: number;
}

export interface Folders {
  path: string;
  /** Null at the root. */
  parent: string | null;
  folders: { name: string; path: string; repository: boolean }[];
  /** There were too many to list them all. */
  more: boolean;
}

export interface RouteInfo {
  route: Route;
  label: string;
  description: string;
  /** Whom the user trusts by choosing it. */
  trusts: string;
  awayFromHome: boolean;
  push: boolean;
  stableAddress: boolean;
  /** Why it cannot be used now, and the fix. */
  unavailable?: string;
  /** How to get what it needs, in order. */
  steps?: string[];
  /** Its address, where one is known. The `url` route needs one from the user otherwise. */
  url?: string;
}

/** What came of a test push to one device. */
export interface PushReport {
  id: string;
  name: string;
  /** The push service took it. */
  sent: boolean;
  /** What happened, and the next step. */
  message: string;
}

export interface Pairing {
  route: Route;
  url: string;
  code: string;
  expiresAt: number;
  /** Something that the user is told only once. */
  note?: string;
}
