import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { cut } from '../protocol/text';
import type { Item, Page } from '../protocol/timeline';
import { watchFile } from '../system/watch';
import type { History } from './adapter';
import { DAMAGED, linesBefore, linesFrom, type Line } from './lines';

/** A page ends at whichever of these comes first: its items, their text, or the bytes of their records. */
const PAGE_ITEMS = 60;
const PAGE_TEXT = 48 * 1024;
const PAGE_BYTES = 8 * 1024 * 1024;
/** How many bytes further on a call's result is looked for. */
const LOOK_AHEAD = 32 * 1024 * 1024;

/** What is folded to one line travels short, and its rest is read on demand. */
const CLIP = { said: 200_000, folded: 1000, diff: 4000 };

/** Turns an agent's records into items. It does no I/O. */
export interface Translator {
  /** The items that this record makes or changes, whole. */
  read(record: unknown, cursor: string): Item[];
}

export function clip(item: Item): Item {
  let clipped = false;
  const within = (text: string, max: number) => ((clipped ||= text.length > max), cut(text, max));
  const text = within(item.text, item.kind === 'user' || item.kind === 'assistant' ? CLIP.said : CLIP.folded);
  const tool = item.tool && { ...item.tool };
  if (tool?.input) tool.input = within(tool.input, CLIP.folded);
  if (tool?.output) tool.output = within(tool.output, CLIP.folded);
  if (tool?.diff) tool.diff = { ...tool.diff, patch: within(tool.diff.patch, CLIP.diff) };
  if (item.images) item = { ...item, images: item.images.map(({ mime }) => ({ mime })) };
  // A copy, since a slice would keep the whole of a long string alive.
  return clipped ? structuredClone({ ...item, text, clipped, ...(tool && { tool }) }) : item;
}

/** A record of an unknown shape may put anything where clients expect text. */
export function isWellFormed({ id, text, tool, images = [] }: Item): boolean {
  const texts: unknown[] = [id, text, ...images.map(({ mime }) => mime)];
  if (tool) texts.push(tool.name, tool.input ?? '', tool.output ?? '');
  if (tool?.diff) texts.push(tool.diff.path, tool.diff.patch);
  return texts.every((value) => typeof value === 'string');
}

export const isRunning = (item: Item): boolean => item.tool?.state === 'running';

export const stopped = (item: Item): Item =>
  item.tool && isRunning(item) ? { ...item, tool: { ...item.tool, state: 'stopped' } } : item;

/** For words that came with an answer, and so are in no queue that could keep them. */
export const undelivered = (words: string): Item => ({
  id: randomId(),
  kind: 'notice',
  text: `This may not have reached the agent: ${words}`,
  turn: '',
  error: true,
});

/** A conversation in a JSON Lines file, read from its end. A cursor is the offset of the line that made an item. */
export class Transcript<T extends Translator = Translator> implements History {
  constructor(
    private readonly path: string,
    private readonly translator: () => T,
  ) {}

  page(before?: string): Page {
    if (before === undefined) return this.follow().page;
    const end = placeOf(before);
    const { start, older } = this.pageStart(end);
    const items = new Map<string, Item>();
    const translator = this.translator();
    for (const line of linesFrom(this.path, start)) {
      // Past the page's end, read on only for the results of its own calls.
      if (line.start >= end && (line.start > end + LOOK_AHEAD || ![...items.values()].some(isRunning))) break;
      for (const item of itemsOf(line, translator)) {
        if (line.start < end || items.has(item.id)) items.set(item.id, clip(item));
      }
    }
    return { items: [...items.values()], older };
  }

  item(cursor: string, id: string): Item | undefined {
    const translator = this.translator();
    let found: Item | undefined;
    for (const line of linesFrom(this.path, placeOf(cursor))) {
      found = itemsOf(line, translator).findLast((item) => item.id === id) ?? found;
      if (!found || !isRunning(found) || line.start > Number(cursor) + LOOK_AHEAD) break;
    }
    return found;
  }

  watch(put: (item: Item) => void): { page: Page; stop(): void } {
    const { page, more } = this.follow();
    return { page, stop: watchFile(this.path, () => more().forEach(put)) };
  }

  /** The newest page, and `more`, which gives the items of all that has been written since. */
  follow(): { page: Page; translator: T; more(): Item[]; offset(): number } {
    const translator = this.translator();
    const { start, older } = this.pageStart(Infinity);
    let offset = start;
    const more = () => {
      const items = new Map<string, Item>();
      for (const line of linesFrom(this.path, offset)) {
        if (!line.complete && line.record === DAMAGED) break;
        offset = line.end;
        for (const item of itemsOf(line, translator)) items.set(item.id, clip(item));
      }
      return [...items.values()];
    };
    return { page: { items: more(), older }, translator, more, offset: () => offset };
  }

  /** Goes back a page from `end`, and then forward to the start of a turn, if the page holds one. */
  private pageStart(end: number): { start: number; older: boolean } {
    let [count, text, bytes, start] = [0, 0, 0, 0];
    let turnStart: number | undefined;
    for (const line of linesBefore(this.path, end)) {
      const items = itemsOf(line, this.translator());
      if (!items.length) continue;
      if (count >= PAGE_ITEMS || text >= PAGE_TEXT || bytes >= PAGE_BYTES) {
        return { start: turnStart ?? start, older: true };
      }
      count += items.length;
      text += items.reduce((sum, item) => sum + clip(item).text.length, 0);
      bytes += line.end - line.start;
      start = line.start;
      if (count >= PAGE_ITEMS / 2 && items.some((item) => item.kind === 'user' && !item.parent)) turnStart = start;
    }
    return { start: 0, older: false };
  }
}

export const damagedItem = (id: string, cursor: string): Item => ({
  id,
  kind: 'notice',
  text: 'A part of this conversation could not be read and is left out.',
  turn: '',
  cursor,
  error: true,
});

/** The number in a client's cursor. */
export function placeOf(cursor: string, shape = /^\d{1,15}$/): number {
  if (!shape.test(cursor)) throw new Problem('That is no place in this conversation. Open it again.');
  return Number(cursor);
}

function itemsOf({ start, record, complete }: Line, translator: Translator): Item[] {
  const cursor = String(start);
  if (record === undefined || (record === DAMAGED && !complete)) return [];
  const damaged = damagedItem(`damaged-${start}`, cursor);
  try {
    if (record !== DAMAGED) return translator.read(record, cursor).map((item) => (isWellFormed(item) ? item : damaged));
  } catch {
    // A record of a known type and an unknown shape is as good as damaged.
  }
  return [damaged];
}
