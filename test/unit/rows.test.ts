import { structuredPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changedParts, compared, rowsOfHunks, rowsOfText } from '../../webview/phone/review/rows';
import { SEEDED } from '../rig/fuzz';

const rowsOf = (...lines) => rowsOfHunks([{ oldStart: 1, newStart: 1, lines }]).map(compared);
const words = (...lines) => rowsOf(...lines).map((row) => changedParts(row).map((part) => row.text.slice(...part)));

test('each row has the number of its line, on its own side', () => {
  const file = fc.array(fc.constantFrom('a', 'b', 'c', '', '-', '+x', '\\'), { maxLength: 40 });
  const property = fc.property(file, file, (before, after) => {
    const [a, b] = [before, after].map((lines) => lines.map((line) => `${line}\n`).join(''));
    for (const { kind, line, text } of rowsOfHunks(structuredPatch('', '', a, b, '', '', { context: 1 }).hunks)) {
      if (kind !== 'note') expect((kind === 'removed' ? before : after)[line - 1]).toBe(text);
    }
  });
  fc.assert(property, SEEDED);
});

test('only the words that changed are marked, in any script, and none in unrelated lines', () => {
  expect(words('-let größe = old(1);', '+let größer = brand new(1);')).toEqual([
    ['größe', 'old'],
    ['größer', 'brand new'],
  ]);
  expect(words('-今日は晴れです', '+今日は雨です')).toEqual([['晴れ'], ['雨']]);
  expect(words('-one two', '+three four', '+five')).toEqual([[], [], []]);
  expect(words('-a b', '\\', '+a c')).toEqual([['b'], [], ['c']]);
});

test('a line is compared with the one most like it, though others were added above', () => {
  const lines = ['-const a = 1;', '-return sum(a);', '+// Why', '+', '+const a = 2;', '+log();', '+return total(a);'];
  expect(words(...lines)).toEqual([['1'], ['sum'], [], [], ['2'], [], ['total']]);
});

test('line ends and a byte order mark show only where they are the change', () => {
  expect(rowsOfText('\ufeffa\r\n\r\nb\r\n')).toEqual(rowsOfText('a\n\nb'));
  expect(rowsOf(' \ufeffa\r', '-b\r', '+c\r')).toEqual(rowsOf(' a', '-b', '+c'));
  expect(words('-same\r', '+same')).toEqual([['\r'], []]);
});
