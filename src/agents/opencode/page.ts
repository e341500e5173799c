import type { Item } from '../../protocol/timeline';
import { stopped } from '../transcript';
import type { Message } from './records';
import { childOf } from './tools';

const PAGE_MESSAGES = 40;
const SUBAGENT_MESSAGES = 1000;

/** The newest messages of a session, oldest first. */
export type ReadMessages = (session: string, limit: number) => Promise<Message[]>;

/** One page of a conversation, with its subagents' messages among its own in the order in which they were made. */
export async function readPage(read: ReadMessages, root: string): Promise<{ messages: Message[]; older: boolean }> {
  const newest = await read(root, PAGE_MESSAGES + 1);
  const older = newest.length > PAGE_MESSAGES;
  const messages = newest.slice(older ? startOf(newest) : 0);
  const seen = new Set(['', root]);
  // The list grows on the way, which takes in the subagents of subagents.
  for (const { parts } of messages) {
    for (const child of parts.map(childOf)) {
      if (!seen.has(child)) messages.push(...(await read(child, SUBAGENT_MESSAGES)));
      seen.add(child);
    }
  }
  return { messages: messages.sort((a, b) => a.info.time.created - b.info.time.created), older };
}

/** A call that a crash cut off stays "running" in the store. Only the newest turn's can be, unless that is `over`. */
export function settle(items: Item[], over: boolean): Item[] {
  const newest = items.findLast(({ kind }) => kind !== 'user')?.turn;
  return items.map((item) => (over || item.turn !== newest ? stopped(item) : item));
}

/** A page starts at a prompt if one is near, and never between two messages of the same millisecond. */
function startOf(messages: Message[]): number {
  const starts = messages.flatMap(({ info }, index) =>
    info.time.created > (messages[index - 1]?.info.time.created ?? Infinity) ? [index] : [],
  );
  return starts.find((index) => index < PAGE_MESSAGES / 2 && messages[index]?.info.role === 'user') ?? starts[0] ?? 0;
}
