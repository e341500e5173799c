import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { noteKey, pace } from '../../src/runtime/pace';

const PIECE = Buffer.alloc(50_000);

test('a flood is held back only while someone types elsewhere, and loses nothing', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const output = new PassThrough();
  const hurry = pace(output);
  let pieces = 0;
  output.on('data', ({ length }) => (pieces += length / PIECE.length));
  const flood = () => Array.from({ length: 20 }, () => output.write(PIECE));
  const after = async (ms) => {
    vi.advanceTimersByTime(ms);
    for (let turn = 0; turn < 50; turn++) await nextTurn();
    return pieces;
  };

  flood();
  expect(await after(0)).toBe(20);
  noteKey();
  flood();
  expect([await after(0), await after(100), await after(100)]).toEqual([26, 27, 28]);
  // As for a Ctrl-C.
  hurry();
  expect(await after(0)).toBe(40);
  await after(1000);
  noteKey();
  flood();
  expect([await after(0), await after(1000)]).toEqual([46, 60]);
});
