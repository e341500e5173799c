import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { randomId } from '../../src/protocol/ids';
import { messagesOf, sending, toolsOf } from '../rig/messages';
import { makeSandbox } from '../rig/sandbox';
import { runSession, watchSession } from '../rig/session';

const CLAUDES = 'mcp__baton__send_message';
let box, client, claude, codex;

async function start(agent) {
  // Nothing listens on the proxy's port, so a call that went through it would fail.
  const env = { ...box.env, ...(agent === 'codex' && { HTTPS_PROXY: 'http://127.0.0.1:9' }) };
  const { id } = await client.call('run', { id: randomId(), agent, cwd: box.project, args: [], env });
  const session = watchSession(client, id);
  await session.status('idle');
  return session;
}
const storeOf = ({ id }) =>
  JSON.parse(fs.readFileSync(path.join(box.paths.sessions, id, 'session.json'), 'utf8')).conversation.path;
const got = (session, by, text) =>
  session.until(() => messagesOf(session).some((message) => message[0] === by && message[1].includes(text)));

beforeAll(async () => {
  box = await makeSandbox({ agents: ['claude', 'codex', 'opencode', 'gemini'] });
  await box.baton('start');
  client = box.connect();
  [claude, codex] = await Promise.all([start('claude'), start('codex')]);
});
afterAll(() => box.close());

test('Codex hands a task to Claude Code and gets the answer back, across a crash of the host', async () => {
  const task = sending(CLAUDES, 'codex', 'The answer is 42.');
  await codex.send(sending('send_message', 'claude', task));
  const request = await claude.request();
  expect(request).toMatchObject({ title: 'A message from codex', command: task });
  await codex.said('once the user allows it');
  expect(messagesOf(claude)).toEqual([]);

  const { pid } = await client.call('status', {});
  process.kill(pid, 'SIGKILL');
  await expect.poll(async () => (await client.call('status', {}).catch(() => ({ pid }))).pid).not.toBe(pid);
  expect(await claude.answer(request, 'allow')).toBe('delivered');
  await codex.said('The answer is 42.');
  await claude.said('Sent to codex');
  expect(messagesOf(claude)).toEqual([['codex', task]]);
  expect(messagesOf(codex)).toEqual([['claude', 'The answer is 42.']]);
  expect(claude.texts('user')).toEqual([]);
  expect([codex.texts('tool'), claude.texts('tool')]).toEqual([['Message to claude'], ['Message to codex']]);

  // The agents' own stores are enough to tell who spoke.
  const { items } = await box.baton('show', '--file', storeOf(codex), '--json');
  expect(items.filter(({ kind }) => kind === 'message')).toMatchObject([{ by: 'claude', text: 'The answer is 42.' }]);
  expect(await box.baton('show', 'codex')).toContain('@ From claude:\n  The answer is 42.');
  const { token } = toolsOf(box, claude);
  expect(execFileSync('ps', ['-eww', '-o', 'args'], { encoding: 'utf8' })).not.toContain(token);
});

test('a message reaches a busy agent within its turn, and leaves its open request alone', async () => {
  await claude.send('mock:bash touch made');
  const request = await claude.request();
  const { turn } = claude.state;
  await codex.send(sending('send_message', 'claude', 'yes'));
  await claude.until(() => claude.queue.length);
  expect(claude.queue).toMatchObject([{ message: true, by: 'codex', text: 'yes', state: 'queued' }]);
  expect(claude.state).toMatchObject({ turn, requests: [{ id: request.id }] });
  expect(fs.existsSync(path.join(box.project, 'made'))).toBe(false);
  await claude.answer(request, 'allow');
  await got(claude, 'codex', 'yes');
  const [prompt, message] = ['user', 'message'].map((kind) => claude.items.findLast((item) => item.kind === kind));
  expect(message.turn).toBe(prompt.turn);

  await Promise.all([claude.status('idle'), codex.status('idle')]);
  await codex.send('mock:gate busy');
  await codex.until(() => codex.texts('assistant').at(-1).includes('Before the gate'));
  await toolsOf(box, claude).send('codex', 'Change of plan');
  await got(codex, 'claude', 'Change of plan');
  expect(codex.items.findLast(({ kind }) => kind === 'message').turn).toBe(
    codex.items.findLast(({ kind }) => kind === 'user').turn,
  );
  box.model.release('busy');
  await codex.said('Change of plan');
});

test('a message is never a command, and a shell takes none', async () => {
  const tools = toolsOf(box, claude);
  const { conversation } = claude.state;
  for (const text of ['/clear', '!touch ran']) {
    await codex.send(sending('send_message', '@claude', text));
    await got(claude, 'codex', text);
    await Promise.all([claude.said(text), codex.status('idle')]);
  }
  expect(claude.state.conversation).toBe(conversation);
  const outside = path.join(box.root, 'outside.txt');
  fs.writeFileSync(outside, 'Not for the model');
  await codex.send(sending('send_message', 'claude', `Read @${outside}`));
  await Promise.all([claude.said('Read \\@'), codex.status('idle')]);
  expect(fs.readFileSync(storeOf(claude), 'utf8')).not.toContain('Not for the model');
  expect(fs.existsSync(path.join(box.project, 'ran'))).toBe(false);

  await (await runSession(box, client, 'shell')).status('idle');
  expect(await tools.list()).toMatchObject([{ name: 'codex', agent: 'codex', cwd: box.project }]);
  expect(await tools.send('shell', 'touch ran')).toBe('Error: shell takes no messages. You can write to: codex.');
  expect(await tools.send('claude', 'hi')).toMatch(/^Error: claude is you/);
  expect(await tools.send('nobody', 'hi')).toMatch(/^Error: No agent is named "nobody"/);
  expect(await tools.send('codex', ' \n')).toBe('Error: The message is empty.');
  expect(await tools.send('codex', 'x'.repeat(20_001))).toMatch(/^Error: A message can have at most 20000/);
  expect(await tools.send('codex', 5)).toMatch(/^Error: .*text/s);
  expect((await tools.post('list_agents', {}, { Authorization: 'Bearer wrong' })).status).toBe(403);
});

test('the user denies, connects by naming a session, and is asked again after 20 messages', async () => {
  const tools = toolsOf(box, claude);
  const demo = await runSession(box, client, 'demo');
  await demo.status('idle');
  await tools.send('demo', 'One');
  await demo.answer(await demo.request(), 'deny', { message: 'Not now' });
  await got(claude, 'demo', 'The user denied it. Not now');
  await claude.said('You said: [Message from the agent "demo"');

  await claude.send('Work with @demo.');
  await claude.said('Work with @demo');
  for (let n = 1; n <= 20; n++) expect(await tools.send('demo', `Number ${n}`)).toMatch(/^Sent to demo/);
  expect(await tools.send('demo', 'Number 21')).toMatch(/once the user allows it/);
  const pause = await demo.until(() => demo.state.requests.find(({ command }) => command === 'Number 21'));
  expect(pause.detail).toContain('20 messages without you');
  await demo.answer(pause, 'allow');
  expect(await tools.send('demo', 'Number 22')).toMatch(/^Sent to demo/);
  await demo.until(() => demo.queue.at(-1).text === 'Number 22');
  expect([...messagesOf(demo).map(([, text]) => text), ...demo.queue.map(({ text }) => text)]).toEqual(
    Array.from({ length: 22 }, (_, n) => `Number ${n + 1}`),
  );
});

test.each([
  ['opencode', 'baton_send_message'],
  ['gemini', 'mcp_baton_send_message'],
])('%s writes to Claude Code and gets its reply', async (agent, tool) => {
  const session = await runSession(box, client, agent);
  await session.status('idle');
  await session.send(`@claude ${sending(tool, 'claude', sending(CLAUDES, agent, 'Got it.'))}`);
  if (agent === 'gemini') await session.answer(await session.request(), 'allow');
  await got(session, 'claude', 'Got it.');
  expect(messagesOf(session)).toEqual([['claude', 'Got it.']]);
});
