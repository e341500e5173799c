import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { codex } from '../../src/agents/codex/adapter';
import { dealArguments } from '../../src/agents/codex/args';
import { cardOf } from '../../src/agents/codex/cards';
import { overridesOf } from '../../src/agents/codex/profile';
import { Requests } from '../../src/agents/codex/requests';
import { Rollout } from '../../src/agents/codex/rollout';

const idOf = (n) => `01a2d801-0000-7000-8000-${String(n).padStart(12, '0')}`;
const event = (type, more = {}) => ({ type: 'event_msg', payload: { type, turn_id: 't', ...more } });
const item = (type, id, more) => event('item_completed', { item: { type, id, ...more } });
const said = (text, type = 'UserMessage') => item(type, `${type}-${text}`, { content: [{ type: 'text', text }] });
const response = (payload) => ({ type: 'response_item', payload });
const lines = (records) =>
  records.map((each) => `${typeof each === 'string' ? each : JSON.stringify(each)}\n`).join('');

function makeStore() {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-codex-'));
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  const write = (n, records, meta = {}) => {
    const file = path.join(home, `sessions/2027/01/0${(n % 9) + 1}/rollout-2027-${idOf(n)}.jsonl`);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const first = { type: 'session_meta', payload: { id: idOf(n), cwd: '/日常 a.b', source: 'cli', ...meta } };
    fs.writeFileSync(file, lines([first, ...records]));
    return file;
  };
  return { home, write, list: (query = {}) => codex.list(query, { env: { CODEX_HOME: home } }) };
}

function allOf(history) {
  let page = history.page();
  const items = [...page.items];
  while (page.older) items.unshift(...(page = history.page(items[0].cursor)).items);
  return items;
}

test('injected context and unknown records show nothing, and a damaged one leaves a notice', () => {
  const injected = response({ type: 'message', role: 'user', content: [{ text: '<environment_context>' }] });
  const odd = [{ type: 'new', payload: {} }, event('new'), item('New', 'n'), 'null'];
  const damaged = ['{"type":', item('UserMessage', 'bad', { content: 7 })];
  const file = makeStore().write(1, [injected, said('one'), ...odd, ...damaged, said('two')]);
  expect(allOf(new Rollout(file)).map(({ kind, text, error }) => error ?? `${kind} ${text}`)).toEqual([
    'user one',
    true,
    true,
    'user two',
  ]);
});

test.each([
  ['Process exited with code 0\nOutput:\nExit code: 1', 'done'],
  ['Wall time: 1\nProcess exited with code 2\nOutput:\n', 'failed'],
  ['Script failed\nWall time 0.2 seconds', 'failed'],
  ['patch rejected by user', 'denied'],
  ['Wall time: 1 seconds\naborted by user', 'stopped'],
])('a call that ends with %j is %s', (output, state) => {
  const call = response({
    type: 'function_call',
    call_id: 'c',
    name: 'shell',
    arguments: '{"command":["sh","-c","ls"]}',
  });
  const file = makeStore().write(1, [call, response({ type: 'function_call_output', call_id: 'c', output })]);
  expect(new Rollout(file).page().items).toMatchObject([{ text: 'Run ls', tool: { state, output } }]);
});

test("an edit names its files from the conversation's folder, on every page", () => {
  const [inside, outside] = ['/日常 a.b/a.ts', '/elsewhere/b.ts'];
  const input = `*** Add File: ${inside}\n+a\n*** Add File: ${outside}\n+b`;
  const call = response({ type: 'custom_tool_call', call_id: 'c', name: 'apply_patch', input });
  const done = item('FileChange', 'c', { changes: { [inside]: { type: 'add', content: 'a' } } });
  const before = Array.from({ length: 300 }, (_, n) => said(`${n}`));
  const { items, older } = new Rollout(makeStore().write(1, [...before, call, done])).page();
  expect(older).toBe(true);
  expect(items.at(-1)).toMatchObject({ text: `Edit a.ts, ${outside}`, tool: { diff: { path: 'a.ts' } } });
});

test('a fork of a fork pages back through both, up to where each left off', async () => {
  const { write, list } = makeStore();
  const texts = [];
  let base;
  let file;
  for (const [n, count] of [
    [1, 150],
    [2, 45],
    [3, 2],
  ]) {
    const own = Array.from({ length: count }, (_, index) => `${n}.${index}`);
    if (file) fs.appendFileSync(file, lines([said('after the fork')]));
    file = write(
      n,
      own.map((text) => said(text)),
      { history_base: base },
    );
    base = { thread_id: idOf(n), end_byte_offset: fs.statSync(file).size };
    texts.push(...own);
  }
  const history = new Rollout(file);
  const items = allOf(history);
  expect(items.map(({ text }) => text)).toEqual(texts);
  expect(items.map(({ cursor, id }) => history.item(cursor, id))).toEqual(items);
  expect(await list({ id: idOf(3) })).toMatchObject([{ title: '1.0' }]);
  expect(() => history.page('nowhere')).toThrow('no place');
});

test('watching gives what is added, once its line is whole', async () => {
  const file = makeStore().write(1, [said('one')]);
  const seen = [];
  onTestFinished(new Rollout(file).watch(({ text }) => seen.push(text)).stop);
  const line = lines([said('two')]);
  fs.appendFileSync(file, line.slice(0, 30));
  fs.appendFileSync(file, line.slice(30));
  await expect.poll(() => seen).toEqual(['two']);
});

test('the list has names, finds words, and leaves out subagents and empty threads', async () => {
  const { home, write, list } = makeStore();
  write(1, [said('first'), said('a Needle', 'AgentMessage')]);
  write(2, [said('second')]);
  write(3, [said('needle')], { source: { subagent: 'review' } });
  write(4, []);
  fs.writeFileSync(path.join(home, 'session_index.jsonl'), lines([{ id: idOf(2), thread_name: 'Renamed' }]));
  // What a crash leaves behind.
  fs.mkdirSync(path.join(home, 'thread-writer-locks'));
  fs.writeFileSync(path.join(home, `thread-writer-locks/${idOf(1)}.lock`), '');
  const titles = async (text) => (await list({ text })).map(({ title }) => title).sort();
  expect(await Promise.all(['', 'needle', 'renamed'].map(titles))).toEqual([
    ['Renamed', 'first'],
    ['first'],
    ['Renamed'],
  ]);
  expect(await list({ id: idOf(1) })).toMatchObject([{ cwd: '/日常 a.b', running: false }]);
});

test('arguments reach the process that takes them, and a prompt only a new thread', () => {
  const cwd = path.resolve('/p');
  const args = ['-mbig', '--enable', 'x', '-s', 'read-only', '--search', '-i', 'a.png', '--', '-v please'];
  const server = ['--enable=x', '--config=sandbox_mode=read-only'];
  expect(dealArguments(args, cwd)).toEqual({
    server,
    ui: ['--model=big', '--enable=x', '--sandbox=read-only', '--search', `--cd=${cwd}`],
    first: { text: '-v please', images: [path.join(cwd, 'a.png')] },
  });
  const ui = ['resume', 'T', '--model=big', '--enable=x', '--search', `--cd=${cwd}`];
  expect(dealArguments(args, cwd, ['resume', 'T'])).toEqual({ server, ui });
  expect(dealArguments(['fork', '--last', 'go'], cwd, ['resume', 'T'])).toEqual({
    server: [],
    ui: ['resume', 'T', `--cd=${cwd}`],
  });
  expect(() => dealArguments(['login'], cwd)).toThrow('Shell session');
});

test("a profile's secret goes on no command line, and into no message", () => {
  const { home } = makeStore();
  const read = (text) => (fs.writeFileSync(path.join(home, 'p.config.toml'), text), overridesOf('p', home));
  expect(read('[a."b.c"]\nd = [1, "e"]')).toEqual(['--config=a={"b.c"={"d"=[1,"e"]}}']);
  expect(() => read('[model_providers.x]\nexperimental_bearer_token = "hush"')).toThrow(/^(?!.*hush).*Move/s);
  expect(() => read('key = hush')).toThrow(/^(?!.*hush)Line 1/s);
});

test('permissions are granted as asked, or not at all', () => {
  const permissions = { network: { enabled: true } };
  const { reply } = cardOf('item/permissions/requestApproval', { permissions }, '/');
  expect(['allow', 'always', 'deny'].map((option) => reply({ option }))).toEqual([
    { permissions, scope: 'turn' },
    { permissions, scope: 'session' },
    { permissions: {}, scope: 'turn' },
  ]);
});

test('a request that Baton cannot answer points to the terminal', () => {
  const requests = new Requests(undefined, '/', () => {});
  requests.add(0, 'item/new/requestApproval', {}, false);
  requests.add(1, 'item/tool/requestUserInput', { questions: [{ isSecret: true }] }, false);
  requests.add(2, 'item/tool/call', {}, false);
  requests.add(3, 'item/tool/requestUserInput', { questions: 'new' }, false);
  expect(requests.of(() => true)).toMatchObject(Array(3).fill({ kind: 'dialog', state: 'terminal' }));
});

test('a card never asks for more than it shows', () => {
  expect(cardOf('item/commandExecution/requestApproval', {}, '/p')).toBeUndefined();
  const { shown } = cardOf('item/fileChange/requestApproval', { call: 'patch', grantRoot: '/etc' }, '/p');
  expect(shown.options[1].rule).toContain('anything in /etc');
});

test('a reason that the server refuses is given back, and the denial still counts', async () => {
  const lost = [];
  const rpc = { call: () => Promise.reject(new Error('No such turn')), reply: (id) => requests.resolved(id) };
  const requests = new Requests(
    rpc,
    '/',
    () => {},
    (reason) => lost.push(reason),
  );
  requests.add(0, 'item/commandExecution/requestApproval', { command: 'ls' }, false);
  expect(await requests.answer(requests.of(() => true)[0].id, { option: 'deny', message: 'Use find' })).toBe(true);
  expect(lost).toEqual(['Use find']);
});
