// What stands beside a conversation, as every adapter words it.
import type { Details } from '../protocol/timeline';

/** A setting's choice that has no label of its own. */
export const named = (value: string) => ({ value, label: value.charAt(0).toUpperCase() + value.slice(1) });

export const todosOf = (todos: { content: string; status: string }[]): Details['todos'] =>
  todos
    .filter(({ status }) => status !== 'cancelled')
    .map(({ content, status }) => ({
      text: content,
      state: status === 'completed' ? 'done' : status === 'in_progress' ? 'active' : 'pending',
    }));

export const percentLeft = (used: number, size: number): number => Math.max(0, Math.round(100 - (100 * used) / size));
