import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { errorCode } from '../system/files';

const BLOCK = 64 * 1024;
const NEWLINE = 0x0a;
/** A longer line is passed over, unread. */
export const MAX_LINE = 64 * 1024 * 1024;

const decoder = new TextDecoder();

export interface Line {
  start: number;
  /** Where the next line starts. */
  end: number;
  /** False for a last line that its writer may not have finished. */
  complete: boolean;
  /** The parsed JSON; undefined for a blank line, and `DAMAGED` for anything else that is no JSON. */
  record: unknown;
}

/** A quick look at a line's bytes. One that it turns down is not parsed, and counts as blank. */
type Want = (bytes: Buffer) => boolean;

export const DAMAGED = Symbol('damaged');

/** Opens a file for one pass. A file that does not exist yet has no lines. */
function* pass(path: string, lines: (file: number, size: number) => Generator<Line>): Generator<Line> {
  let file: number;
  try {
    file = openSync(path, 'r');
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return;
    throw error;
  }
  try {
    yield* lines(file, fstatSync(file).size);
  } finally {
    closeSync(file);
  }
}

function readRange(file: number, start: number, end: number, into = Buffer.allocUnsafe(end - start)): Buffer {
  return into.subarray(0, readSync(file, into, 0, end - start, start));
}

/** Takes the line from `block`, which starts at `at`, when it lies within it, and else from the file. */
function lineAt(file: number, start: number, end: number, block: Buffer, at: number, want?: Want): Line {
  if (end - start > MAX_LINE)
    return { start, end, complete: readRange(file, end - 1, end)[0] === NEWLINE, record: DAMAGED };
  const within = start >= at && end <= at + block.length;
  const bytes = within ? block.subarray(start - at, end - at) : readRange(file, start, end);
  const line = { start, end, complete: bytes.at(-1) === NEWLINE };
  if (want && !want(bytes)) return { ...line, record: undefined };
  const text = decoder.decode(bytes);
  try {
    return { ...line, record: /\S/.test(text) ? JSON.parse(text) : undefined };
  } catch {
    return { ...line, record: DAMAGED };
  }
}

/** The lines of a JSON Lines file from the offset `from` on. */
export function linesFrom(path: string, from: number, want?: Want): Generator<Line> {
  return pass(path, function* (file, size) {
    const buffer = Buffer.allocUnsafe(BLOCK);
    let start = from;
    for (let at = from; at < size; at += BLOCK) {
      const block = readRange(file, at, Math.min(size, at + BLOCK), buffer);
      for (let index = block.indexOf(NEWLINE); index >= 0; index = block.indexOf(NEWLINE, index + 1)) {
        yield lineAt(file, start, at + index + 1, block, at, want);
        start = at + index + 1;
      }
      if (at + BLOCK >= size && start < size) yield lineAt(file, start, size, block, at, want);
    }
  });
}

/** The lines that end at or before the offset `before`, newest first. */
export function linesBefore(path: string, before: number, want?: Want): Generator<Line> {
  return pass(path, function* (file, size) {
    const buffer = Buffer.allocUnsafe(BLOCK);
    let end = Math.min(before, size);
    for (let top = end; top > 0; top -= BLOCK) {
      const at = Math.max(0, top - BLOCK);
      const block = readRange(file, at, top, buffer);
      // The newline that ends a line is not the one that starts it.
      for (let index; end - 2 >= at && (index = block.lastIndexOf(NEWLINE, end - 2 - at)) >= 0; end = at + index + 1) {
        yield lineAt(file, at + index + 1, end, block, at, want);
      }
      if (at === 0) yield lineAt(file, 0, end, block, at, want);
    }
  });
}
