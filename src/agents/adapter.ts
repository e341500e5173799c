import type { Answer, Args, Diagnosis } from '../protocol/commands';
import type { Abilities, Halt, PastConversation, Request, Setting } from '../protocol/overview';
import type { Details, Item, Page, TimelineAction } from '../protocol/timeline';
import type { Piped } from '../runtime/pipe';
import type { Program } from '../runtime/pty';
import type { Screen } from '../runtime/screen';
import type { Server } from '../runtime/server';
import type { Env } from '../system/environment';

type Soon<T> = T | Promise<T>;

/** One of an agent's conversations. `path` is the file that holds it, or whatever else finds it again. */
export interface Conversation {
  id: string;
  path: string;
}

export type Past = Omit<PastConversation, 'agent'> & Conversation;

export interface History {
  /** The newest page, or the one before an item's cursor. Its items have been through `clip`. */
  page(before?: string): Soon<Page>;
  /** An item with nothing left out. */
  item(cursor: string, id: string): Soon<Item | undefined>;
  /** The newest page, and from then on each item that an agent outside Baton adds or changes. */
  watch?(put: (item: Item) => void): Soon<{ page: Page; stop(): void }>;
}

/** What the user's shell and Baton's config give an agent. */
export interface Setup {
  /** Empty where a store is read although the agent is not installed. */
  executable: string;
  /** The user's own arguments. */
  args: string[];
  env: Env;
}

/** What an adapter is given for one run of its agent. */
export interface Launch extends Setup {
  cwd: string;
  /** Where to carry on. Null for a new conversation. */
  conversation: Conversation | null;
  /** An agent outside Baton is working in `conversation`: join that one if possible, and else fork. */
  elsewhere: boolean;
  /** Start nothing: only follow the agent outside Baton whose installed hook has called. */
  outside: boolean;
  /** The user's choices for this session, by the id of a `Setting`. */
  settings: Record<string, string>;
  /** A server of the user's to use, in place of one of Baton's. It must outlive the session. */
  join?: Args<'start'>['join'];
  /** For an agent that hands over: which side to start. */
  surface: 'chat' | 'terminal';
  /** Private, and deleted when this launch ends. */
  scratch: string;
  /** Private, and kept for as long as the session. */
  storage: string;
  /** The `baton` command. `env` holds the token with which it speaks for this launch. */
  launcher: string;
  /** Baton's MCP server, over HTTP with this bearer token. */
  mcp?: { url: string; token: string };
  screen: Screen;
  /** Runs the executable on the session's screen. */
  spawn(args: string[], env: Env): Program;
  /** Runs the executable out of sight, as the agent's server. It is ended with the launch. */
  serve(args: string[], env: Env): Server;
  /** Runs the executable on the host's own pipes. It is ended with the launch. */
  pipe(args: string[], env: Env): Piped;
  report: Report;
}

/** How a driver tells its session what happened. */
export interface Report {
  /** Its `state` may have changed. */
  changed(): void;
  /** The agent is now in this conversation, whose newest page this is. */
  conversation(conversation: Conversation, page: Page): void;
  /** An item gets its `cursor` once it is in the agent's store, and a prompt's item its `by` from `Outgoing`. */
  timeline(action: TimelineAction): void;
  title(title: string): void;
  /** `usage` adds to what was reported before. The others replace it. */
  details(details: Partial<Details>): void;
  /** The user interrupted the turn in the agent's own UI. */
  interrupted(): void;
  /** A usage limit ended the turn. Call it before the turn is reported as over. */
  halted(halt: Halt): void;
}

export interface AgentState {
  started: boolean;
  /** Names the stretch of work that is going on, in letters, digits and dashes. */
  turn: string | null;
  /** A request that changes is a new object. */
  requests: Request[];
  /** Where this launch differs from its catalog row. */
  can?: Partial<Abilities>;
}

/** A prompt on its way to the agent. Files that it cannot take as images are named in `text`. */
export interface Outgoing {
  id: string;
  text: string;
  by: string;
  images: { path: string; mime: string }[];
}

/** After `later`, a try that failed, and `busy`, one that the agent's own work cut short, it is safe to try again. */
export type Delivery = 'delivered' | 'later' | 'busy' | 'unconfirmed';

/** `error` is a `Problem`'s message, where the exit code does not tell the cause. */
export type Exit = Awaited<Program['exited']>;

/** A running agent. */
export interface Driver {
  readonly state: AgentState;
  /** All of its processes as one. */
  readonly program: Pick<Program, 'exited' | 'stop'>;
  /** Resolves once a prompt can be sent, or when `signal` aborts. */
  ready(signal: AbortSignal): Promise<void>;
  /** Resolves when the agent has the prompt, not when its turn ends. */
  send(prompt: Outgoing): Promise<Delivery>;
  /** After an adoption: whether a prompt that was on its way is known not to have arrived, and can be sent again. */
  unsent?(prompt: Outgoing): Promise<boolean>;
  /** `send` in the middle of a turn. */
  steer?(prompt: Outgoing): Promise<Delivery>;
  /** Without `steer`: resolves if the running turn can take this agent's message now, to a way that is used at once. */
  opening?(message: Pick<Outgoing, 'text'>, signal: AbortSignal): Promise<Driver['send']>;
  /** Interrupts the running turn. A repeat does no harm. */
  interrupt(): void;
  /** Resolves to whether this answer was the one that counted. `unsaid`: it did, but its reason must follow as a prompt. */
  answer(request: string, answer: Answer): Promise<boolean | 'unsaid'>;
  /** Changes a reported setting, and reports it. `restart` asks for a new launch with it in `settings`. */
  configure?(setting: string, value: string): Promise<void | 'restart'>;
  /** One call of `baton hook`. Resolves to its output; `gone` aborts when the hook has ended. */
  hook?(payload: string, gone: AbortSignal): Promise<string>;
  /** Whether someone is at the agent's terminal. */
  attended?(attended: boolean): void;
}

/** A conversation must have this id, or this text in its title or in what was said, in any letter case. */
export type Query = Pick<Args<'history'>, 'id' | 'text'>;

/** The newest of a launch's programs that still run. */
export interface Running {
  program?: Program;
  server?: Server;
}

export interface HookChange {
  install: boolean;
  /** For this project alone, and not for the user. */
  project?: string;
  launcher: string;
  env: Env;
}

export interface Adapter {
  /** A `Problem` from here fails the session with its message. */
  start(launch: Launch): Promise<Driver>;
  /**
   * Takes over a launch that an earlier host left in tmux, with the same `scratch` and `env`, and its screen
   * restored. Undefined if too little of it is left. Only an adapter that has this is run in tmux.
   */
  adopt?(launch: Launch, running: Running): Promise<Driver | undefined>;
  history?(conversation: Conversation, setup: Setup): History;
  /** The conversations in the agent's own store. */
  list?(query: Query, setup: Setup): Promise<Past[]>;
  /** Reads a transcript file, if its first records are this agent's. */
  file?(path: string, records: unknown[]): History | undefined;
  /** What can be chosen at the start. */
  settings?(setup: Setup, cwd: string): Promise<Setting[]>;
  /** For an agent that was started by hand and can send its requests to Baton through `baton hook --outside`. */
  outside?: {
    /** Returns the file that holds the hooks. */
    changeHooks(change: HookChange): string;
    identify(payload: string): { conversation: Conversation; cwd: string };
  };
  /** The agent's own checks of itself. */
  diagnose?(setup: Setup): Promise<Pick<Diagnosis, 'summary' | 'signedIn'>>;
}

/** A row of the catalog. */
export interface AgentEntry {
  id: string;
  label: string;
  description: string;
  chat: boolean;
  /** Where it differs from an agent that takes prompts and has a terminal, and no more. */
  can?: Partial<Abilities>;
  joins?: boolean;
  /** With a notice, it is off until the user has enabled it. */
  notice?: string;
  /** The executable's name. An agent that is part of Baton has none. */
  command?(env: Env): string;
  /** Gives its version with `--version`. */
  versioned?: boolean;
  /** The maker's command that installs it: a program and its arguments. */
  install?: string[];
  /** The arguments with which its executable signs the user in. */
  signIn?: string[];
  load(): Promise<Adapter>;
}
