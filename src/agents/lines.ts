import { appendFileSync, closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { errorCode } from '../system/files';

const BLOCK = 64 * 1024;
const SHORT = 2048;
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

/** A listing makes thousands of passes, and a new block for each would keep the collector busy. */
let spare: Buffer | undefined;

/** Opens a file for one pass. A file that does not exist yet has no lines. */
function* pass(path: string, lines: (file: number, size: number, buffer: Buffer) => Generator<Line>): Generator<Line> {
  let file: number;
  try {
    file = openSync(path, 'r');
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return;
    throw error;
  }
  const buffer = spare ?? Buffer.allocUnsafe(BLOCK);
  spare = undefined;
  try {
    yield* lines(file, fstatSync(file).size, buffer);
  } finally {
    spare = buffer;
    closeSync(file);
  }
}

function readRange(file: number, start: number, end: number, into: Buffer = Buffer.allocUnsafe(end - start)): Buffer {
  return into.subarray(0, readSync(file, into, 0, end - start, start));
}

/** Takes the line from `block`, which starts at `at`, when it lies within it, and else from the file. */
function lineAt(file: number, start: number, end: number, block: Buffer, at: number, want?: Want): Line {
  if (end - start > MAX_LINE)
    return { start, end, complete: readRange(file, end - 1, end)[0] === NEWLINE, record: DAMAGED };
  const within = start >= at && end <= at + block.length;
  const bytes = within ? block.subarray(start - at, end - at) : readRange(file, start, end);
  const complete = bytes[bytes.length - 1] === NEWLINE;
  if (want && !want(bytes)) return { start, end, complete, record: undefined };
  const text = decoder.decode(bytes);
  try {
    return { start, end, complete, record: /\S/.test(text) ? JSON.parse(text) : undefined };
  } catch {
    return { start, end, complete, record: DAMAGED };
  }
}

/** The lines of a JSON Lines file from the offset `from` on. */
export function linesFrom(path: string, from: number, want?: Want): Generator<Line> {
  return pass(path, function* (file, size, buffer) {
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
  return pass(path, function* (file, size, buffer) {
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

/** The short lines that hold `mark`, among those in a file's last `within` bytes, newest first. */
export function linesWith(path: string, mark: string, within: number): Generator<Line> {
  return pass(path, function* (file, size, buffer) {
    for (let top = size; top > Math.max(0, size - within);) {
      const at = Math.max(0, top - BLOCK);
      const block = readRange(file, at, top, buffer);
      // A short line that the block's start cuts is read again, with the next block.
      const first = at && Math.min(block.indexOf(NEWLINE) + 1 || SHORT, SHORT);
      for (let start = block.length, found; start > first && (found = block.lastIndexOf(mark, start - 1)) >= first;) {
        const end = block.indexOf(NEWLINE, found) + 1 || block.length;
        start = block.lastIndexOf(NEWLINE, found) + 1;
        if (end - start < SHORT) yield lineAt(file, at + start, at + end, block, at);
      }
      top = at + first;
    }
  });
}

/** The newline comes first, so that a line that a crash cut short spoils no other. */
export function appendLines(path: string, records: unknown[]): void {
  appendFileSync(path, records.map((record) => `\n${JSON.stringify(record)}`).join(''), { mode: 0o600 });
}
