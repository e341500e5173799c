import type { Readable } from 'node:stream';

/** Bytes a millisecond that are read from a program while someone types in another, and how many it may save up. */
const RATE = 500;
const BURST = 256 * 1024;
/** For this many milliseconds, a key means that someone types. */
const TYPING = 1000;
/** After a read this large, other sessions have their turn. Node would go on with up to 2 MB. */
const TURN = 16 * 1024;

let lastKey = -Infinity;

/** Someone has typed, in any session. */
export function noteKey(): void {
  lastKey = performance.now();
}

/**
 * Holds a flood back while someone types elsewhere. Unchecked, its program, the kernel, tmux and the host keep several
 * cores busy, and each echo queues behind them. Returns what lifts that for a while, so that a reply is not held up.
 */
export function pace(output: Readable): () => void {
  let lifted = -Infinity;
  /** When the output so far will have been paid for. */
  let due = -Infinity;
  let rest: NodeJS.Timeout | undefined;
  const resume = () => {
    clearTimeout(rest);
    rest = undefined;
    output.resume();
  };
  output.on('data', ({ length }: Buffer) => {
    const now = performance.now();
    const yields = now - lastKey < TYPING && now - lifted >= TYPING;
    if (yields) due = Math.max(due, now - BURST / RATE) + length / RATE;
    if (yields && due > now) rest = setTimeout(resume, due - now);
    else if (length >= TURN) setImmediate(resume);
    else return;
    output.pause();
  });
  return () => {
    lifted = performance.now();
    if (rest) resume();
  };
}
