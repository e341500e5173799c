import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { ClaudeHistory } from '../../src/agents/claude/history';
import { lastingArgs } from '../../src/agents/claude/launch';
import { linesBefore, linesFrom } from '../../src/agents/lines';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-transcript-'));
const file = path.join(folder, 'conversation.jsonl');
afterAll(() => fs.rmSync(folder, { recursive: true }));

let count = 0;
const record = (type, content, more = {}) =>
  JSON.stringify({ type, uuid: `u${count++}`, message: { content }, ...more });
const user = (content, more?) => record('user', content, more);
const answer = (text) => record('assistant', [{ type: 'text', text }]);
const call = (id) => record('assistant', [{ type: 'tool_use', id, name: 'Bash', input: { command: id } }]);
const result = (id, content) => user([{ type: 'tool_result', tool_use_id: id, content }]);

function readAll() {
  const transcript = new ClaudeHistory(file);
  const pages = [transcript.page()];
  while (pages[0].older) pages.unshift(transcript.page(pages[0].items[0].cursor));
  return pages.flatMap(({ items }) => items);
}
const read = (text) => (fs.writeFileSync(file, text), readAll().map((item) => `${item.kind}: ${item.text}`));

test('lines are the same forwards and backwards, wherever blocks cut them', () => {
  const line = fc.constantFrom(0, 1, 50, 65_532, 65_533, 65_534, 140_000).map((n) => (n ? `"${'x'.repeat(n)}"` : ''));
  fc.assert(
    fc.property(fc.array(line, { maxLength: 8 }), (lines) => {
      fs.writeFileSync(file, lines.join('\n'));
      const forwards = [...linesFrom(file, 0)];
      expect(forwards.flatMap((each) => each.record ?? [])).toEqual(
        lines.filter(Boolean).map((each) => JSON.parse(each)),
      );
      expect([...linesBefore(file, Infinity)].reverse()).toEqual(forwards);
    }),
    { seed: 4 },
  );
});

test('a BOM, CRLF, blank lines, unknown records and a half-written last line change nothing', () => {
  const lines = [user('héllo 日本'), '{"type":"new-kind"}', 'null', answer('hi')];
  const clean = read(lines.join('\n'));
  expect(clean).toEqual(['user: héllo 日本', 'assistant: hi']);
  expect(read(`\ufeff${lines.join('\r\n\r\n')}\r\n{"type":"assis`)).toEqual(clean);
});

test('a damaged line leaves a notice and the rest', () => {
  expect(read([user('a'), '{"type":', record('user', 7), answer('b')].join('\n'))).toEqual([
    'user: a',
    expect.stringMatching(/^notice: .*could not be read/),
    expect.stringMatching(/^notice: .*could not be read/),
    'assistant: b',
  ]);
});

test("what Claude Code stores under the user's name is not shown as their words", () => {
  const lines = [
    user(
      '<command-name>/clear</command-name>\n<command-message>clear</command-message>\n<command-args></command-args>',
    ),
    user('<local-command-stdout>\x1b[2mDone\x1b[22m</local-command-stdout>'),
    user('context', { isMeta: true }),
    user('<task-notification><summary>Agent finished</summary></task-notification>'),
    user([
      { type: 'text', text: '<system-reminder>x</system-reminder>' },
      { type: 'text', text: '<b>mine</b>' },
    ]),
    user('[Request interrupted by user]'),
    JSON.stringify({ type: 'attachment', uuid: 'q', attachment: { type: 'queued_command', prompt: 'mid-turn' } }),
  ];
  expect(read(lines.join('\n'))).toEqual([
    'notice: /clear',
    'notice: Done',
    'notice: Agent finished',
    'user: <b>mine</b>',
    'notice: Interrupted',
    'user: mid-turn',
  ]);
});

test('pages join with no gap or repeat, calls find results beyond their page, and long output is read on demand', () => {
  const ids = Array.from({ length: 150 }, (_, index) => `call${index}`);
  const output = 'y'.repeat(100_000);
  fs.writeFileSync(
    file,
    [user('go'), ...ids.map(call), ...ids.map((id) => result(id, output)), answer('done')].join('\n'),
  );
  const items = readAll();
  expect(items.map(({ text }) => text)).toEqual(['go', ...ids.map((id) => `Bash ${id}`), 'done']);
  expect(items.filter(({ tool, clipped }) => tool?.state === 'done' && clipped)).toHaveLength(ids.length);
  expect(JSON.stringify(items).length).toBeLessThan(200_000);
  expect(new ClaudeHistory(file).item(items[5].cursor, items[5].id).tool.output).toBe(output);
});

test('a restart keeps flags and their values, and drops prompts and choices of conversation', () => {
  const help = ['--verbose', '--model <model>', '--add-dir <directories...>', '-c, --continue', '-r, --resume [value]'];
  const lasting = (line) => lastingArgs(line.split(' '), help.map((usage) => `  ${usage}   Text`).join('\n')).join(' ');
  expect(lasting('--model opus prompt --verbose prompt --add-dir a b')).toBe('--model opus --verbose --add-dir a b');
  expect(lasting('-r abc -c prompt --model=x prompt -- --prompt')).toBe('--model=x');
});
