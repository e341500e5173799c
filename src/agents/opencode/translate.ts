import { oneLine } from '../../protocol/text';
import type { Item } from '../../protocol/timeline';
import { damagedItem, isWellFormed } from '../transcript';
import { ABORTED, type Failure, type Message, type MessageInfo, type Part } from './records';
import { callOf, childOf, imagesOf } from './tools';

type Content = Omit<Item, 'id' | 'turn' | 'cursor'>;

const LAST = 999;

/** A number that orders items: when their message was made, and their place in it. */
const cursorOf = ({ time }: MessageInfo, index: number) =>
  `${time.created}.${String(Math.min(index, LAST)).padStart(3, '0')}`;

/** The first line only: the rest may be a stack trace, or a config file with its keys. */
export function noticeOf({ name, data }: Failure): Content {
  if (name === ABORTED) return { kind: 'notice', text: 'Interrupted' };
  return { kind: 'notice', text: oneLine(data?.message?.trim().split('\n', 1)[0] || name, 1000), error: true };
}

export const ownText = (parts: Part[]): Part[] =>
  parts.filter(({ type, synthetic, ignored }) => type === 'text' && !synthetic && !ignored);

function promptOf(parts: Part[]): Content | undefined {
  const said = ownText(parts);
  const task = parts.find(({ type }) => type === 'subtask');
  const typed = said[0]?.metadata?.typed ?? (task && (task.command ? `/${task.command}` : task.description));
  const text = typed ?? said.map((part) => part.text).join('\n\n');
  const images = imagesOf(parts);
  return text || images.images ? { kind: 'user', text, ...images } : undefined;
}

function contentOf({ type, text, synthetic, tool, state }: Part, info: MessageInfo): Content | undefined {
  if (type === 'tool' && tool && state) return callOf(tool, state, info.path?.cwd ?? '');
  if ((type !== 'text' && type !== 'reasoning') || synthetic || !text?.trim()) return undefined;
  return { kind: type === 'text' ? 'assistant' : 'thinking', text };
}

/** Turns the messages of one conversation and of its subagents into items. It does no I/O. */
export class Translator {
  /** The call that each subagent's session folds under. */
  private readonly calls = new Map<string, { parent: string; turn: string }>();

  constructor(private readonly root: string) {}

  owns(session: string): boolean {
    return session === this.root || this.calls.has(session);
  }

  /** All items of one message, unclipped. */
  read(message: Message): Item[] {
    const { info } = message;
    if (!this.owns(info.sessionID)) return [];
    const damaged = [damagedItem(`${info.id}-damaged`, cursorOf(info, LAST))];
    try {
      const items = this.itemsOf(message);
      const whole = items.every(isWellFormed) && !message.parts.some(({ type }) => type === 'damaged');
      return whole ? items : [...items.filter(isWellFormed), ...damaged];
    } catch {
      return damaged;
    }
  }

  private itemsOf({ info, parts }: Message): Item[] {
    const place = this.calls.get(info.sessionID) ?? { turn: info.parentID ?? info.id };
    const item = (id: string, index: number, content: Content | undefined, stored = true): Item[] =>
      content ? [{ id, ...content, ...place, ...(stored && { cursor: cursorOf(info, index) }) }] : [];
    if (info.role === 'user') return 'parent' in place ? [] : item(info.id, 0, promptOf(parts));
    const ending = item(`${info.id}-error`, LAST, info.error && noticeOf(info.error));
    if (info.summary === true) {
      const done = info.time.completed && !info.error;
      return done ? item(info.id, 0, { kind: 'notice', text: 'Conversation compacted' }) : ending;
    }
    const items = parts.flatMap((part, index) => {
      if (childOf(part)) this.calls.set(childOf(part), { parent: part.id, ...place });
      const streaming = part.time && !part.time.end && !info.time.completed;
      return item(part.id, index, contentOf(part, info), !streaming);
    });
    return [...items, ...ending];
  }
}
