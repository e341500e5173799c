import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Api } from '../../src/agents/opencode/api';
import { splitArguments } from '../../src/agents/opencode/args';
import { Mirror } from '../../src/agents/opencode/mirror';
import { settle } from '../../src/agents/opencode/page';
import { Requests } from '../../src/agents/opencode/requests';
import { loopbackUrl } from '../../src/agents/opencode/server';
import { diffFrom } from '../../src/agents/opencode/tools';
import { Translator } from '../../src/agents/opencode/translate';

const message = (role, parts, created = 1) => ({
  info: { id: `m${created}`, sessionID: 's', role, time: { created }, path: { cwd: parts[0]._cwd } },
  parts: parts.map((part, index) => ({ id: `p${created}-${index}`, messageID: `m${created}`, ...part })),
});
const texts = (role, parts) => new Translator('s').read(message(role, parts)).map(({ text }) => text);

test('the recorded export gives the counts of its index', ({ skip }) => {
  skip(!process.env.BATON_TEST_DATA, 'BATON_TEST_DATA names no folder with transcripts.');
  const lines = (name) =>
    fs.readFileSync(`${process.env.BATON_TEST_DATA}/transcripts/${name}`, 'utf8').trim().split('\n');
  const [file, , , , , prompts, calls, last] = lines('index.tsv')
    .find((row) => row.startsWith('opencode/'))
    .split('\t');
  const parts = lines(file).map((line) => JSON.parse(line));
  const items = parts.flatMap((part, index) => new Translator('s').read(message(part._role, [part], index)));
  const of = (kind) => items.filter((item) => item.kind === kind);
  expect([of('user').length, of('tool').length, of('assistant').at(-1).text]).toEqual([+prompts, +calls, last]);
  expect(of('tool').map(({ tool }) => tool.diff?.path)).toEqual(['calc.py', undefined, 'calc.py']);
});

test('injected text is nobody’s words, and what is unknown or malformed harms nothing else', () => {
  const injected = { type: 'text', text: 'Called the Read tool', synthetic: true };
  expect(texts('user', [injected, { type: 'text', text: 'mine' }])).toEqual(['mine']);
  expect(texts('user', [injected, { type: 'compaction' }])).toEqual([]);
  expect(texts('user', [{ type: 'subtask', command: 'review', prompt: 'You are a reviewer' }])).toEqual(['/review']);
  expect(texts('assistant', [{ type: 'future' }, { type: 'text', text: 'kept' }])).toEqual(['kept']);
  expect(texts('assistant', [{ type: 'text', text: 7 }])).toEqual([expect.stringContaining('could not be read')]);
});

test('streamed text outlasts a new connection, where the server gives it as empty', () => {
  const stored = () => [message('assistant', [{ type: 'text', text: '', time: { start: 1 } }])];
  const before = new Mirror('s', stored());
  expect(before.delta('m1', 'p1-0', 'So ')).toMatchObject([{ type: 'put', item: { text: 'So ' } }]);
  expect(before.delta('m1', 'p1-0', 'far')).toEqual([{ type: 'append', id: 'p1-0', text: 'far' }]);
  expect(new Mirror('s', stored(), before).items).toEqual([
    { id: 'p1-0', kind: 'assistant', text: 'So far', turn: 'm1' },
  ]);
});

test('events come whole, whatever their text holds and wherever the stream is cut', async () => {
  const sent = [{ text: 'a\u2028b\u2029 日本' }, { text: 'next' }];
  const server = createServer((_, response) => {
    const stream = Buffer.from(sent.map((event) => `data: ${JSON.stringify(event)}\r\n\n`).join(''));
    const writeFrom = (at) =>
      at < stream.length
        ? response.write(stream.subarray(at, at + 1), () => setImmediate(writeFrom, at + 1))
        : response.end();
    writeFrom(0);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const got = [];
  for await (const event of new Api({ url: `http://127.0.0.1:${server.address().port}` }, '/').events())
    got.push(event);
  expect(got).toEqual(sent);
});

test('a call that a crash cut off is over once a later turn has begun', () => {
  const items = ['old', 'new'].map((turn) => ({ kind: 'tool', turn, tool: { state: 'running' } }));
  const states = (over) => settle(items, over).map(({ tool }) => tool.state);
  expect([states(false), states(true)]).toEqual([
    ['stopped', 'running'],
    ['stopped', 'stopped'],
  ]);
});

test('a patch of several files names each, and keeps lines that look like headers', () => {
  const file = (name) => `Index: /p/${name}\n=====\n--- /p/${name}\n+++ /p/${name}\n@@ -1 +1 @@\n--- old\n+++ new\n`;
  const hunk = '@@ -1 +1 @@\n--- old\n+++ new';
  expect(diffFrom(file('a') + file('b'), '', '/p')).toEqual({ path: 'a, b', patch: `@@ a\n${hunk}\n@@ b\n${hunk}` });
});

test('only addresses on this machine can be joined', () => {
  expect(['4096', 'localhost:1/', 'http://[::1]:2'].map(loopbackUrl)).toEqual([
    'http://127.0.0.1:4096',
    'http://localhost:1',
    'http://[::1]:2',
  ]);
  for (const url of ['http://192.0.2.1', '127.0.0.1.example.com', 'http://localhost@example.com', 'file:///x', '']) {
    expect(() => loopbackUrl(url)).toThrow('only a server on this machine');
  }
});

test('arguments go where OpenCode takes them', () => {
  expect(splitArguments(['-m', 'a/b', '--auto', '--log-level', 'WARN', '--mini', '--agent=plan'])).toEqual({
    own: { model: 'a/b', auto: 'on', mode: 'plan' },
    serve: ['--log-level', 'WARN'],
    attach: ['--mini'],
  });
  expect(() => splitArguments(['--hostname=0.0.0.0'])).toThrow('on this machine');
  expect(() => splitArguments(['--model'])).toThrow('needs a value');
});

test('a request of an unknown shape points to the terminal', () => {
  const requests = new Requests(undefined, { shows: () => true, origin: () => ({}), changed() {} });
  requests.add({ id: 'que', questions: 'new' });
  expect(requests.all).toMatchObject([{ id: 'que', kind: 'dialog', state: 'terminal' }]);
});
