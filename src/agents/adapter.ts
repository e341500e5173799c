import type { Answer } from '../protocol/commands';
import type { Agent, Request } from '../protocol/overview';
import type { Item, Page, Prompt, TimelineAction } from '../protocol/timeline';
import type { Program } from '../runtime/pty';
import type { Screen } from '../runtime/screen';
import type { Env } from '../system/environment';

/** One of an agent's conversations, and the file that holds it. */
export interface Conversation {
  id: string;
  path: string;
}

export interface History {
  /** The newest page, or the one before an item's cursor. */
  page(before?: string): Page;
  /** An item with nothing left out. */
  item(cursor: string, id: string): Item | undefined;
}

/** What an adapter is given for one run of its agent. */
export interface Launch {
  executable: string;
  /** The user's own arguments. */
  args: string[];
  env: Env;
  cwd: string;
  /** Where the session left off, on every launch but the first. */
  conversation: Conversation | null;
  /** Private, and deleted when this launch ends. */
  scratch: string;
  /** Private, and kept for as long as the session. */
  storage: string;
  /** The `baton` command, and the token with which a hook speaks for this launch. */
  launcher: string;
  token: string;
  screen: Screen;
  /** Runs the executable on the session's screen. */
  spawn(args: string[], env: Env): Program;
  report: Report;
}

/** How a driver tells its session what happened. */
export interface Report {
  /** Its `state` may have changed. */
  changed(): void;
  /** The agent is now in this conversation, whose newest page this is. */
  conversation(conversation: Conversation, page: Page): void;
  timeline(action: TimelineAction): void;
  title(title: string): void;
  /** The user interrupted the turn in the agent's own UI. */
  interrupted(): void;
}

export interface AgentState {
  started: boolean;
  /** Names the stretch of work that is going on. */
  turn: string | null;
  requests: Request[];
}

/** `later`: nothing reached the agent, so it is safe to try again. */
export type Delivery = 'delivered' | 'later' | 'unconfirmed';

/** A running agent. */
export interface Driver {
  readonly state: AgentState;
  readonly program: Pick<Program, 'exited' | 'stop'>;
  /** Resolves once a prompt can be sent, or when `signal` aborts. */
  ready(signal: AbortSignal): Promise<void>;
  send(prompt: Prompt): Promise<Delivery>;
  /** Interrupts the running turn. A repeat does no harm. */
  interrupt(): void;
  /** Resolves to whether this answer was the one that counted. */
  answer(request: string, answer: Answer): Promise<boolean>;
  /** One call of `baton hook`. Resolves to its output; `gone` aborts when the hook has ended. */
  hook?(payload: string, gone: AbortSignal): Promise<string>;
  /** Whether someone is at the agent's terminal. */
  attended?(attended: boolean): void;
}

export interface Adapter {
  start(launch: Launch): Promise<Driver>;
  history?(conversation: Conversation): History;
}

/** A row of the catalog. */
export interface AgentEntry extends Agent {
  /** The executable's name. An agent that is part of Baton has none. */
  command?(env: Env): string;
  /** Gives its version with `--version`. */
  versioned?: boolean;
  /** What to do when the executable is missing. */
  install?: string;
  load(): Promise<Adapter>;
}
