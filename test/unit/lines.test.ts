import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { linesBefore, linesFrom, linesWith } from '../../src/agents/lines';

function scratch() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-lines-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return (name, text) => (fs.writeFileSync(path.join(folder, name), text), path.join(folder, name));
}

test('a search from the end finds the short lines with a mark, wherever a block cuts them', () => {
  const write = scratch();
  const length = fc.oneof(fc.nat(2100), fc.integer({ min: 62_000, max: 66_000 }));
  const lines = fc.array(fc.tuple(length, fc.constantFrom('mark', 'mark mark', '')), { maxLength: 40, size: 'max' });
  const ending = fc.constantFrom('\n', '\r\n');
  const found = fc.property(lines, ending, fc.boolean(), (parts, end, ended) => {
    const text = parts.map(([size, mark]) => JSON.stringify('x'.repeat(size) + mark)).join(end);
    const file = write('any', text + (ended ? end : ''));
    const wanted = linesBefore(file, Infinity, (bytes) => bytes.length < 2048 && bytes.includes('mark'));
    expect([...linesWith(file, 'mark', Infinity)]).toEqual([...wanted].filter(({ record }) => record));
  });
  fc.assert(found, { seed: 1, numRuns: 60 });
});

test('passes that take turns each read their own file', () => {
  const write = scratch();
  const passes = ['1\n2\n', '3\n4\n'].map((text, name) => linesFrom(write(String(name), text), 0));
  expect([...linesFrom(write('before', '0\n'), 0)]).toHaveLength(1);
  expect([...passes, ...passes].map((pass) => pass.next().value.record)).toEqual([1, 3, 2, 4]);
  passes.forEach((pass) => pass.return());
});
