import type { LinkInfo } from './links';
import type { Headline } from './verdict';

export type Status = 'starting' | 'idle' | 'working' | 'needs-you' | 'exited' | 'failed';

export interface Session {
  id: string;
  /** Short and unique on its machine. */
  name: string;
  /** Taken from the conversation. */
  title: string | null;
  agent: string;
  cwd: string;
  branch: string | null;
  /** It works in a worktree that Baton made of `project`. `folder` is the top of it. */
  worktree?: { project: string; folder: string };
  /** It runs the set-up command for that session's worktree. */
  prepares?: string;
  status: Status;
  /** When the status last changed, in epoch milliseconds. */
  since: number;
  createdAt: number;
  /** Why it ended or failed, and what to do next. */
  reason: string | null;
  /** The last thing that the agent did or said, on one line. */
  activity: string | null;
  /** The newest run of the agent's process. `stop` and `restart` name it. */
  launch: string;
  /** The running turn. `interrupt` names it. */
  turn: string | null;
  requests: Request[];
  /** How many prompts wait in the queue. */
  queued: number;
  /** A turn finished, or the agent failed, while nobody was looking. */
  unread: boolean;
  archived: boolean;
  /** The agent's own id of the conversation, as the history lists it. */
  conversation: string | null;
  /** The permission or plan mode, for a badge by the title. */
  mode: string | null;
  /** What cut the last turn short, where carrying on later makes sense. The chat offers "Continue". */
  halted: Halt | null;
  can: Abilities;
  /** It runs in tmux, and so outlives the host. */
  durable: boolean;
  /** It ended only because the host or the machine did. "Resume all" takes these up. */
  cutOff: boolean;
  verdict?: Headline;
  /** The newest undo under this host. A list of changes is out of date when it differs. */
  lastUndo?: string;
  /** By request: the files that it would edit and that have unsaved changes in an editor. */
  unsaved?: Record<string, string[]>;
}

/** `auto` is tmux where the machine has it and the agent can be adopted, and else a PTY of the host's own. */
export const RUNTIMES = ['auto', 'tmux', 'pty'] as const;
export type Runtime = (typeof RUNTIMES)[number];

export interface Halt {
  cause: 'limit' | 'sleep';
  /** When the limit is lifted, if the agent said so. */
  resetsAt: number | null;
}

/** What a session's agent can honour now. A client shows no control for the rest. */
export interface Abilities {
  /** False while only a terminal takes prompts: after a hand-over, or for an agent that runs outside Baton. */
  prompt: boolean;
  /** The session's terminal shows the agent's own UI. */
  terminal: boolean;
  /** The conversation is in the chat or in the terminal, and `handOver` moves it. */
  handover: boolean;
  images: boolean;
  /** `sendNow` reaches the agent in the middle of a turn. */
  steer: boolean;
  /** It runs outside Baton, which only follows it. `continue` takes the conversation up here. */
  outside: boolean;
}

/** A choice that holds for one session and leaves the user's saved defaults alone. */
export interface Setting {
  /** `model`, `effort`, `mode`, `plan` (`on` or `off`), or one of the agent's own. */
  id: string;
  label: string;
  /** Null stands for the agent's default. */
  value: string | null;
  choices: { value: string; label: string }[];
  /** A value that is not among the choices will do too. */
  open?: boolean;
}

/** A conversation in an agent's own store, wherever it was started. */
export interface PastConversation {
  id: string;
  agent: string;
  cwd: string;
  title: string;
  updatedAt: number;
  /** An agent is working in it now, in Baton or outside. */
  running: boolean;
}

/** Something that the agent waits for. A `dialog` can be answered only in the terminal. */
export interface Request {
  id: string;
  kind: 'approval' | 'question' | 'plan' | 'dialog';
  title: string;
  at: number;
  /** The tool item that waits for it. */
  item?: string;
  /** Exactly what would run or be used, whole. Show it through `reveal`. */
  command?: string;
  /** The agent's reason, or what to do about a dialog. Plain text. */
  detail?: string;
  diff?: Diff;
  /** Markdown. */
  plan?: string;
  questions?: Question[];
  /** Always holds the ids `allow` and `deny`, except for a dialog, which has none. */
  options: Option[];
  /** `sending`: an answer is on its way to the agent. `terminal`: only the agent's own dialog can answer now. */
  state: 'open' | 'sending' | 'terminal';
}

export interface Option {
  id: string;
  kind: 'allow' | 'always' | 'deny';
  /** Starts with "Allow" or "Deny". */
  label: string;
  /** What an `always` option would save, and where. */
  rule?: string;
}

export interface Question {
  text: string;
  header: string;
  multiple: boolean;
  choices: { label: string; description: string }[];
}

export interface Diff {
  path: string;
  /** Unified-diff lines, each starting with `+`, `-`, a space or `@@`. */
  patch: string;
}

export interface Agent {
  id: string;
  label: string;
  description: string;
  /** Whether it has a conversation, and turns that can be interrupted. A shell has only its terminal. */
  chat: boolean;
  /** False for one that the user must first switch on, after reading its `notice`. */
  enabled: boolean;
  notice?: string;
  /** The maker's own commands that `setUp` runs, to show first. */
  install?: string;
  signIn?: string;
  /** The names of the user's profiles for it. */
  profiles: string[];
  /** It can `join` a server that the user runs. */
  joins: boolean;
}

export interface Project {
  path: string;
  name: string;
}

/** Best first. */
export const ROUTE_NAMES = ['tailscale', 'relay', 'url', 'tunnel', 'lan', 'loopback'] as const;
export type Route = (typeof ROUTE_NAMES)[number];

export interface Device {
  id: string;
  name: string;
  route: Route;
  pairedAt: number;
  lastSeen: number;
  online: boolean;
  push?: DevicePush;
  /** It is a linked machine, which may only message. */
  peer?: boolean;
}

export interface DevicePush {
  /** `lapsed`: its push service has ended the subscription, and the device must make a new one. */
  state: 'on' | 'off' | 'lapsed';
  previews: boolean;
  /** Sessions that never notify this device. */
  muted: string[];
}

/** How phones reach the bridge now. */
export interface Sharing {
  route: Route;
  url: string;
  /** When a route with a time limit closes, with its pairings. */
  closesAt: number | null;
}

export interface Overview {
  machine: string;
  agents: Agent[];
  /** Where sessions may start, most recently used first. */
  projects: Project[];
  /** Oldest first. */
  sessions: Session[];
  devices: Device[];
  links?: LinkInfo[];
  /** Null until the user has chosen a route. */
  sharing: Sharing | null;
  /** Faults of the host itself, such as a stored file that cannot be read. */
  problems: string[];
}

export type OverviewAction =
  | { type: 'set'; values: Partial<Omit<Overview, 'sessions'>> }
  | { type: 'add'; session: Session }
  | { type: 'update'; id: string; values: Partial<Session> }
  | { type: 'remove'; id: string };

export function reduceOverview(state: Overview, action: OverviewAction): Overview {
  switch (action.type) {
    case 'set':
      return { ...state, ...action.values };
    case 'add':
      return { ...state, sessions: [...state.sessions, action.session] };
    case 'update':
      return { ...state, sessions: state.sessions.map((s) => (s.id === action.id ? { ...s, ...action.values } : s)) };
    case 'remove':
      return { ...state, sessions: state.sessions.filter((s) => s.id !== action.id) };
    default:
      return state;
  }
}

export const isLive = ({ status }: Pick<Session, 'status'>): boolean => status !== 'exited' && status !== 'failed';
