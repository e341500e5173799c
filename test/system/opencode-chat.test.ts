import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { upload } from '../../src/client/upload';
import { useAgent } from '../rig/agent';
import { runSession } from '../rig/session';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const rig = useAgent('opencode');
const details = (agent) => agent.timeline.state.value;

test('choices hold for every prompt and save nothing, and no key gets out', async () => {
  const config = path.join(rig.box.home, '.config/opencode/opencode.json');
  const saved = fs.readFileSync(config, 'utf8');
  const offered = await rig.client.call('settings', { agent: 'opencode', cwd: rig.box.project });
  expect(offered.map(({ choices }) => choices.map(({ value }) => value))).toEqual([
    ['mock/mock-model', 'mock/mock-other'],
    ['default', 'low', 'high'],
    ['build', 'plan'],
  ]);
  const agent = await rig.start({
    args: ['-m', 'mock/mock-other', '--agent=plan'],
    env: { MOCK_API_KEY: 'sk-hidden' },
  });
  const configure = (setting, value) => rig.client.call('configure', { session: agent.id, setting, value });
  await expect.poll(agent.screen).toMatch(/Plan.*mock-other/);
  await configure('effort', 'high');
  for (const text of ['one', 'two']) await agent.send(text);
  await agent.said('You said: two');
  expect(agent.state.mode).toBe('Plan');
  await expect(configure('model', 'mock/none')).rejects.toThrow('has no model');
  await configure('model', 'mock/mock-model');
  await configure('mode', 'build');
  await agent.send('three');
  await agent.said('You said: three');
  expect(rig.box.model.requests.map(({ model, effort, key }) => [model, effort, key].join())).toEqual([
    'mock-other,high,sk-hidden',
    'mock-other,high,sk-hidden',
    'mock-model,high,sk-hidden',
  ]);
  expect(agent.texts('user')).toEqual(['one', 'two', 'three']);
  await agent.until(() => details(agent).usage.inputTokens === 3600);
  expect(details(agent).usage).toEqual({ inputTokens: 3600, outputTokens: 120, contextLeft: 99, cost: 0 });
  expect(JSON.stringify([offered, agent.state, details(agent)])).not.toContain('sk-hidden');
  expect(fs.readFileSync(config, 'utf8')).toBe(saved);
});

test('a new conversation, in its own UI or in the chat, moves both', async () => {
  const agent = await rig.carryOn();
  const type = async (text) => {
    agent.keys(text);
    await expect.poll(agent.screen).toContain(text);
    agent.keys('\r');
  };
  await type('first words');
  await agent.said('You said: first words');
  const first = agent.state.conversation;
  await type('/new');
  await expect.poll(agent.screen).not.toContain('first words');
  await type('second words');
  await agent.said('You said: second words');
  expect(agent.texts('user')).toEqual(['second words']);
  await agent.until(() => agent.state.conversation !== first);
  await agent.send('/new');
  await agent.send('third words');
  await agent.said('You said: third words');
  expect(agent.texts('user')).toEqual(['third words']);
  await expect.poll(agent.screen).toContain('third words');
});

test('images, to-dos, steering, commands and compaction', async () => {
  const agent = await rig.carryOn();
  const bytes = Buffer.from(PIXEL, 'base64');
  const file = await upload(
    rig.client,
    { session: agent.id, name: 'a.png', bytes },
    () => {},
    new AbortController().signal,
  );
  await rig.client.post('prompt', { session: agent.id, text: 'look', files: [file.id] });
  await agent.said('[images: 1]');
  const [{ id: item, cursor, images }] = agent.items;
  expect(images).toEqual([{ mime: 'image/png' }]);
  expect((await rig.client.call('item', { session: agent.id, item, cursor })).images[0].data).toBe(PIXEL);

  await agent.send('mock:todo');
  await agent.said('Tool finished');
  expect(details(agent).todos.map(({ state }) => state)).toEqual(['done', 'active', 'pending']);

  await agent.send('mock:gate steer');
  await agent.until(() => agent.texts('assistant').join().includes('Before the gate.'));
  await agent.send('turn left');
  await agent.until(() => agent.queue.length);
  await rig.client.call('sendNow', { session: agent.id, prompt: agent.queue[0].id });
  await agent.until(() => agent.texts('user').includes('turn left'));
  rig.box.model.release('steer');
  await agent.said('You said: turn left');

  expect((await agent.commands()).map(({ name }) => name)).toEqual(expect.arrayContaining(['init', 'compact']));
  await agent.send('/init briefly');
  await agent.said('AGENTS.md');
  await agent.send('/compact');
  await agent.until(() => agent.state.status === 'idle' && agent.texts('notice').includes('Conversation compacted'));
  expect(agent.texts('user')).toEqual(['look', 'mock:todo', 'mock:gate steer', 'turn left', '/init briefly']);
  await agent.until(() => !agent.queue.length);
  await agent.matchesStore();
});

test('retries show, and a usage limit halts the turn', async () => {
  const agent = await rig.carryOn();
  await agent.send('mock:error 429');
  await agent.until(() => agent.texts('notice').some((text) => text.startsWith('Trying again')));
  await expect.poll(() => agent.state.status).toBe('working');
  await agent.interrupt();
  await agent.status('idle');
  await agent.matchesStore();
  await agent.send('mock:limit 3600');
  await agent.until(() => agent.state.status === 'idle' && agent.state.halted);
  expect(agent.state.halted.resetsAt).toBeGreaterThan(Date.now() + 3_000_000);
  await expect.poll(() => agent.texts('notice').join()).toContain('usage limit');
});

test('an unknown model gives one notice, with no stack trace', async () => {
  const agent = await rig.start({ args: ['--model', 'mock/none'] });
  await agent.send('hello');
  await agent.until(() => agent.state.status === 'idle' && agent.texts('notice').length && !agent.queue.length);
  expect(agent.texts('notice')).toEqual([expect.stringMatching(/^Model not found: mock\/none[^\n]*$/)]);
});

test('with no provider it says so, and keeps the prompt', async () => {
  const env = { OPENCODE_CONFIG_CONTENT: '{"disabled_providers":["mock"]}' };
  const agent = await runSession(rig.box, rig.client, 'opencode', { env });
  await agent.send('hello');
  expect((await agent.request('dialog')).detail).toContain('/connect');
  await expect.poll(() => agent.queue).toMatchObject([{ text: 'hello', state: 'queued' }]);
});

test('a broken config fails with a next step, and gives no key away', async () => {
  const env = { ...rig.box.env, OPENCODE_CONFIG_CONTENT: '{"provider":{"x":{"options":{"apiKey":"sk-hidden"}}' };
  const started = rig.client.call('run', { id: 'broken', agent: 'opencode', cwd: rig.box.project, args: [], env });
  await started.catch(() => {});
  await expect.poll(() => rig.client.overview.value.sessions.at(-1)?.reason).toMatch(/in this folder/);
  expect(JSON.stringify(rig.client.overview.value)).not.toContain('sk-hidden');
});
