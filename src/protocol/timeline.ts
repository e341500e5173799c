import { TIMELINE_ITEMS } from './limits';
import type { Diff } from './overview';

export interface Item {
  /** Derived from the agent's own id, so the live item and the one in history are the same. */
  id: string;
  /** Clients skip kinds that they do not know. */
  kind: 'user' | 'assistant' | 'thinking' | 'tool' | 'notice';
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
}

/** Items, oldest first. With `older`, read on before the first one's cursor. */
export interface Page {
  items: Item[];
  older: boolean;
}

export interface Timeline extends Page {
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

export const EMPTY_TIMELINE: Timeline = { conversation: null, items: [], older: false, queue: [], paused: false };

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
