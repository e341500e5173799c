import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useAgent } from '../rig/agent';
import { serverOf, toolsOf } from '../rig/opencode';

const rig = useAgent('opencode');
const carryOn = () => rig.carryOn({ folder: '项目 a.b_c 100%' });

test("a subagent folds under its call, and asks in the parent's session", async () => {
  const agent = await carryOn();
  await agent.send('mock:agent mock:bash echo deep');
  const request = await agent.request();
  expect(request).toMatchObject({ command: 'echo deep', detail: 'A subagent asks.' });
  await agent.answer(request, 'allow');
  await agent.said('task');
  const [task, inner] = toolsOf(agent);
  expect(task).toMatchObject({ text: 'Task Scripted task', tool: { state: 'done' } });
  expect(inner).toMatchObject({ parent: task.id, by: 'Desk', tool: { output: 'deep\n' } });
  expect(agent.texts('user')).toHaveLength(1);
  expect(await rig.client.call('item', { session: agent.id, item: inner.id, cursor: inner.cursor })).toEqual(inner);
  await agent.matchesStore();
});

test('a new connection recovers what waits, and the server wants its password', async () => {
  const agent = await carryOn();
  const { api, url, password } = serverOf(rig.box, agent);
  expect((await fetch(`${url}/config/providers`)).status).toBe(401);
  expect(password.length).toBeGreaterThan(30);
  // This ends the event stream.
  await api.post('/instance/dispose');
  await agent.send('mock:bash echo again');
  await agent.answer(await agent.request(), 'allow');
  await agent.said('Tool finished: again');
  await agent.until(() => !agent.queue.length);
  expect(agent.items[0]).toMatchObject({ text: 'mock:bash echo again', by: 'Desk' });
});

test('edits show their diff, "always" its rule, and a refusal can redirect', async () => {
  const agent = await carryOn();
  fs.writeFileSync(agent.file('a.txt'), 'hello\nworld\n');
  await agent.send('mock:edit a.txt');
  const edit = await agent.request();
  expect(edit.diff).toEqual({ path: 'a.txt', patch: '@@ -1,2 +1,2 @@\n-hello\n+goodbye\n world' });
  // The request can come before the event of its call.
  await agent.until(() => agent.state.requests[0].item === toolsOf(agent)[1]?.id && toolsOf(agent)[1]);
  await agent.answer(edit, 'deny', { message: 'leave it' });
  await agent.said('leave it');
  expect(toolsOf(agent).map(({ text, tool }) => [text, tool.state])).toEqual([
    ['Read a.txt', 'done'],
    ['Edit a.txt', 'denied'],
  ]);

  await agent.send('mock:bash echo one');
  const command = await agent.request();
  expect(command.options[1]).toMatchObject({ kind: 'always', rule: 'bash: echo *, until OpenCode restarts' });
  await agent.answer(command, 'always');
  await agent.said('Tool finished: one');
  await agent.send('mock:bash echo two');
  await agent.said('Tool finished: two');
  await agent.matchesStore();
});

test('questions are answered or dismissed, and an interrupt leaves none behind', async () => {
  const agent = await carryOn();
  await agent.send('mock:ask');
  const request = await agent.request('question');
  expect(request.questions.map(({ text }) => text)).toEqual(['Which colour?', 'Which sizes?']);
  await agent.answer(request, 'allow', { answers: [['Teal'], ['Small', 'Large']] });
  await agent.said('Teal');
  await agent.send('mock:ask');
  await agent.answer(await agent.request('question'), 'deny');
  await agent.status('idle');
  await agent.send('mock:ask');
  await agent.answer(await agent.request('question'), 'deny', { message: 'ask the designer' });
  await agent.said('You said: ask the designer');

  const { api, session } = serverOf(rig.box, agent);
  await agent.send('mock:ask');
  await agent.request('question');
  await agent.interrupt();
  await agent.status('idle');
  expect(await api.get('/question')).toEqual([]);

  // From another of OpenCode's clients, as its own UI is.
  await agent.send('mock:bash touch never');
  await agent.request();
  await agent.send('queued');
  await api.post(`/session/${session}/abort`);
  await agent.until(() => agent.state.status === 'idle' && agent.timeline.state.value.paused);
  expect(await api.get('/permission')).toEqual([]);
  await expect
    .poll(() => toolsOf(agent).map(({ tool }) => tool.state))
    .toEqual(['done', 'denied', 'denied', 'stopped', 'stopped']);
  expect(agent.items.filter(({ error }) => error)).toEqual([]);
  await agent.matchesStore();
});

test('a folder whose name OpenCode would decode into another is refused', async () => {
  const cwd = path.join(rig.box.root, 'a%20b');
  fs.mkdirSync(cwd);
  await rig.client.call('run', { id: 'encoded', agent: 'opencode', cwd, args: [], env: rig.box.env }).catch(() => {});
  await expect.poll(() => rig.client.overview.value.sessions.at(-1)?.reason).toContain('"%20"');
});

test("the user's --prompt and --auto work, and so do a command and an undo from OpenCode's side", async () => {
  const agent = await rig.start({ args: ['--auto', '--prompt', 'mock:bash echo unasked'] });
  await agent.said('Tool finished: unasked');
  const { api, session } = serverOf(rig.box, agent);
  await api.post(`/session/${session}/command`, { command: 'init', arguments: 'briefly' });
  await agent.until(() => agent.texts('user')[1] === '/init briefly');
  await agent.matchesStore();
  await api.post(`/session/${session}/revert`, { messageID: agent.items.findLast(({ kind }) => kind === 'user').id });
  await agent.until(() => agent.texts('user').length === 1);
  await agent.send('mock:think');
  await agent.said('Thought it over.');
  expect(agent.texts('thinking')).toEqual(['Weighing the options.']);
  await agent.matchesStore();
});
