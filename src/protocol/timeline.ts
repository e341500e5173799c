import { TIMELINE_ITEMS } from './limits';
import type { Diff, Setting } from './overview';

export interface Item {
  /** Derived from the agent's own id, so the live item and the one in history are the same. */
  id: string;
  /** Clients skip kinds that they do not know. A `message` is from the agent that `by` names. */
  kind: 'user' | 'assistant' | 'thinking' | 'tool' | 'notice' | 'message';
  /** Markdown for `assistant` and `thinking`, a one-line summary for `tool`, else plain text. */
  text: string;
  turn: string;
  /** The tool item whose subagent made this one. */
  parent?: string;
  /** Its place in the agent's store, for the `page` and `item` reads. Missing while it streams. */
  cursor?: string;
  /** Long text was left out. The `item` read gives all of it. */
  clipped?: boolean;
  /** On `user`: the device or surface that sent it through Baton. On `tool`: the one that answered its request. */
  by?: string;
  /** On `notice`. */
  error?: boolean;
  tool?: Tool;
  /** Of a prompt or a tool's result. `data` is base64, and comes only with the `item` read. */
  images?: { mime: string; data?: string }[];
}

export interface Tool {
  name: string;
  /** `stopped`: the turn ended before the call did. */
  state: 'running' | 'done' | 'failed' | 'denied' | 'stopped';
  input?: string;
  output?: string;
  diff?: Diff;
}

/** A prompt that the agent has not reported yet. */
export interface Prompt {
  id: string;
  text: string;
  by: string;
  /** `unconfirmed`: it may or may not have reached the agent, so only the user sends it again. */
  state: 'queued' | 'sending' | 'unconfirmed';
  /** It is a message from the agent that `by` names. */
  message?: boolean;
  /** It is this session's own message, which waits for the machine of this agent. */
  to?: string;
  /** It waits until this time, in epoch milliseconds. */
  at?: number;
  /** Uploads that go with it. */
  files?: { id: string; name: string; mime: string }[];
}

/** Items, oldest first. With `older`, read on before the first one's cursor. */
export interface Page {
  items: Item[];
  older: boolean;
}

/** What the agent reports beside the conversation. */
export interface Details {
  /** Those that `configure` can change. */
  settings: Setting[];
  /** Slash commands, named without the slash. */
  commands: { name: string; description: string }[];
  todos: { text: string; state: 'pending' | 'active' | 'done' }[];
  usage: Usage;
  /** The maker's own remote control, where it was asked for. Its `url` is null if no link came. */
  remote: { url: string | null } | null;
}

/** Only what the agent reports is there. */
export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
  /** In percent. */
  contextLeft?: number;
  /** In US dollars. */
  cost?: number;
  limits?: { label: string; usedPercent: number; resetsAt: number | null }[];
}

/** The slash commands can be many kilobytes, so they are a read of their own. */
export interface Timeline extends Page, Omit<Details, 'commands'> {
  /** Changes when the session moves to another conversation. */
  conversation: string | null;
  queue: Prompt[];
  /** The queue waits for the user, as it does after an interrupt. */
  paused: boolean;
}

export type TimelineAction =
  | { type: 'set'; values: Partial<Timeline> }
  /** Replaces the item that has this id, or else goes last. */
  | { type: 'put'; item: Item }
  | { type: 'append'; id: string; text: string }
  | { type: 'drop'; id: string };

export const EMPTY_TIMELINE: Timeline = {
  settings: [],
  todos: [],
  usage: {},
  remote: null,
  conversation: null,
  items: [],
  older: false,
  queue: [],
  paused: false,
};

export function reduceTimeline(state: Timeline, action: TimelineAction): Timeline {
  const { items } = state;
  switch (action.type) {
    case 'set':
      return { ...state, ...action.values };
    case 'put': {
      const index = items.findLastIndex(({ id }) => id === action.item.id);
      if (index >= 0) return { ...state, items: items.with(index, action.item) };
      const older = state.older || items.length >= TIMELINE_ITEMS;
      return { ...state, older, items: [...items.slice(1 - TIMELINE_ITEMS), action.item] };
    }
    case 'append':
      return { ...state, items: items.map((i) => (i.id === action.id ? { ...i, text: i.text + action.text } : i)) };
    case 'drop':
      return { ...state, items: items.filter(({ id }) => id !== action.id) };
    default:
      return state;
  }
}
