import v8 from 'node:v8';
import vm from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lexBlocks } from '../../webview/ui/blocks';
import { lex } from '../../webview/ui/lexer';

const SPACES = ['\n', '\n', '\n\n', '\n\n', '\r\n', '  ', '    '];
const MARKS = ['# ', '- ', '1. ', '> ', '```', '---', '===', '|---|---|', '<div>'];
const PIECES = [...SPACES, ...MARKS, 'text', '**bold**', '| a | b |', '[link]', '[link]: https://example.com'];

test('a text lexed as it streams equals the same text lexed whole', () => {
  const streamed = fc.property(fc.array(fc.constantFrom(...PIECES), { maxLength: 60, size: 'max' }), (pieces) => {
    let text = '';
    let blocks = lexBlocks(lex, text);
    for (const piece of pieces) blocks = lexBlocks(lex, (text += piece), blocks);
    expect([...blocks.tokens]).toEqual([...lexBlocks(lex, text).tokens]);
  });
  fc.assert(streamed, { seed: 1, numRuns: 500 });
});

test('only the tail of a long answer is lexed again', () => {
  const text = 'A paragraph.\n\n'.repeat(1000);
  const before = lexBlocks(lex, text);
  const lexed = [];
  const after = lexBlocks((tail) => (lexed.push(tail), lex(tail)), `${text}More`, before);
  expect(lexed.join('').length).toBeLessThan(100);
  expect(after.tokens[0]).toBe(before.tokens[0]);
});

test('a streamed answer keeps no earlier versions of its text', () => {
  v8.setFlagsFromString('--expose-gc');
  const collect = vm.runInNewContext('gc');
  const used = () => (collect(), v8.getHeapStatistics().used_heap_size);
  const before = used();
  let [text, blocks] = ['', undefined];
  for (let n = 0; n < 500; n++) blocks = lexBlocks(lex, (text += `${'word '.repeat(80)}${n}\n\n`), blocks);
  expect(used() - before).toBeLessThan(10e6);
  expect(blocks.tokens).toHaveLength(1000);
});
