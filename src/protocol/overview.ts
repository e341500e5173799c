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
}

export interface Project {
  path: string;
  name: string;
}

export type Route = 'loopback' | 'url' | 'lan';

export interface Device {
  id: string;
  name: string;
  route: Route;
  pairedAt: number;
  lastSeen: number;
  online: boolean;
}

/** How phones reach the bridge now. */
export interface Sharing {
  route: Route;
  url: string;
  /** When a temporary route closes, with its pairings. */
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
