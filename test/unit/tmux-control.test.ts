import fc from 'fast-check';
import { expect, test } from 'vitest';
import { repaintOf } from '../../src/runtime/tmux/capture';
import { ControlParser } from '../../src/runtime/tmux/control';

function parse(bytes, cuts) {
  const seen = { output: '', replies: [] };
  const parser = new ControlParser({
    output: (text) => (seen.output += text),
    reply: (lines, failed) => seen.replies.push([lines, failed]),
    notification() {},
  });
  const places = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  places.slice(1).forEach((end, index) => parser.push(bytes.subarray(places[index], end)));
  return seen;
}

const escaped = (byte) =>
  byte < 32 || byte === 92 ? [...Buffer.from(`\\${byte.toString(8).padStart(3, '0')}`)] : byte;

test('output comes whole, wherever tmux cuts its lines and the pipe its chunks', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), fc.nat(), fc.array(fc.nat()), (text, split, cuts) => {
      const bytes = [...Buffer.from(text)];
      const parts = [bytes.slice(0, split % (bytes.length + 1)), bytes.slice(split % (bytes.length + 1))];
      const lines = parts.flatMap((part) => [...Buffer.from('%output %0 '), ...part.flatMap(escaped), 10]);
      expect(parse(Buffer.from(lines), cuts).output).toBe(text);
    }),
    { seed: 5 },
  );
});

test('captured text that looks like control lines stays text', () => {
  const text = ['%end 1 2 1', '%output %0 x', '%exit'];
  const lines = [
    '%begin 9 1 0',
    '%end 9 1 0',
    '%begin 9 2 1',
    ...text,
    '%end 9 2 1',
    '%begin 9 3 1',
    '%error 9 3 1',
    '',
  ];
  expect(parse(Buffer.from(lines.join('\n')), [])).toEqual({
    output: '',
    replies: [
      [text, false],
      [[], true],
    ],
  });
});

test('nothing that a client could print makes the parser or the repaint throw', () => {
  const piece = fc.oneof(
    fc.constantFrom('%output %0 ', '%begin 1 1 1\n', '%end 1 1 1\n', '\\', '\\7', '\n'),
    fc.string(),
  );
  fc.assert(
    fc.property(fc.array(piece), fc.array(fc.nat()), (pieces, cuts) => {
      const { replies } = parse(Buffer.from(pieces.join('')), cuts);
      expect(
        repaintOf(
          replies.map(([lines]) => lines),
          '',
        ).data,
      ).toBeTypeOf('string');
    }),
    { seed: 6, numRuns: 500 },
  );
});
