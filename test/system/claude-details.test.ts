import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { upload } from '../../src/client/upload';
import { randomId } from '../../src/protocol/ids';
import { useAgent } from '../rig/agent';
import { watchSession } from '../rig/session';

const rig = useAgent('claude');
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const details = (claude) => claude.timeline.state.value;
const setting = (claude, id) => details(claude).settings.find((each) => each.id === id)?.value;
const configure = (claude, id, value) => rig.client.call('configure', { session: claude.id, setting: id, value });
const asked = (text) => rig.box.model.requests.findLast(({ prompt }) => prompt.trim() === text);

async function startWith(more) {
  await rig.client.call('addProject', { path: rig.box.project });
  const { id } = await rig.client.post('start', { agent: 'claude', cwd: rig.box.project, ...more });
  return watchSession(rig.client, id);
}

test("model, effort and mode are chosen at the start and later, and the user's defaults stay", async () => {
  const defaults = () => fs.readFileSync(path.join(rig.box.claudeHome, 'settings.json'), 'utf8');
  const before = defaults();
  const offered = await rig.client.call('settings', { agent: 'claude', cwd: rig.box.project });
  expect(offered[0].choices.map(({ value }) => value)).toContain('sonnet');
  const claude = await startWith({ settings: { model: 'sonnet', effort: 'low', mode: 'plan' }, prompt: 'first' });
  await claude.said('You said: first');
  expect(asked('first')).toMatchObject({ model: expect.stringContaining('sonnet'), effort: 'low' });
  expect(claude.state.mode).toBe('Plan');

  const { launch } = claude.state;
  await configure(claude, 'mode', 'acceptEdits');
  expect(claude.state).toMatchObject({ mode: 'Accept edits', launch });
  claude.keys('\x1b[Z');
  await claude.until(() => claude.state.mode === 'Plan');

  await configure(claude, 'model', 'opus');
  await claude.status('idle');
  // A prompt that comes while the login shell is still being read is for the new launch.
  const [profile, reading] = ['.profile', 'reading'].map((name) => path.join(rig.box.env.HOME, name));
  const usual = fs.readFileSync(profile, { flag: 'a+' });
  fs.appendFileSync(profile, '\ntouch ~/reading; while [ -e ~/reading ]; do sleep 0.02; done\n');
  const configured = configure(claude, 'effort', 'high');
  await expect.poll(() => fs.existsSync(reading)).toBe(true);
  await claude.send('second');
  await claude.screen();
  const waiting = claude.queue.map(({ state }) => state);
  fs.writeFileSync(profile, usual);
  fs.rmSync(reading);
  await configured;
  expect(waiting).toEqual(['queued']);
  await claude.said('You said: second');
  expect(asked('second')).toMatchObject({ model: expect.stringContaining('opus'), effort: 'high' });
  await claude.until(() => setting(claude, 'model') === 'opus');
  expect(claude.state.mode).toBe('Plan');
  expect(claude.texts('user')).toEqual(['first', 'second']);
  await expect(configure(claude, 'effort', 'heroic')).rejects.toThrow('can be low');
  expect(defaults()).toBe(before);

  claude.keys('\x1b[Z');
  const left = await claude.until(() => claude.state.mode !== 'Plan' && claude.state.mode);
  await rig.client.call('restart', { session: claude.id, launch: claude.state.launch });
  await claude.send('third');
  await claude.said('You said: third');
  expect(claude.state.mode).toBe(left);
});

test('the mode is never changed while a dialog is open, where that key would approve the call', async () => {
  const claude = await rig.start();
  await claude.send('mock:write never.txt');
  await claude.request();
  await expect(configure(claude, 'mode', 'plan')).rejects.toThrow('between turns');
  expect(claude.state.requests).toHaveLength(1);
});

test("a profile's secret reaches the provider and no client", async () => {
  const env = { ANTHROPIC_API_KEY: `other-${rig.box.env.ANTHROPIC_API_KEY}` };
  const stored = await rig.client.call('config', { key: 'profiles.other', value: { agent: 'claude', env } });
  expect(rig.client.overview.value.agents[0].profiles).toEqual(['other']);
  const claude = await startWith({ profile: 'other', prompt: 'by profile' });
  await claude.said('You said: by profile');
  expect(asked('by profile').key).toBe(env.ANTHROPIC_API_KEY);
  expect(JSON.stringify([stored, rig.client.overview.value, details(claude)])).not.toContain(env.ANTHROPIC_API_KEY);
  await expect(startWith({ profile: 'none' })).rejects.toThrow('no profile');
});

test("usage, commands and to-dos are reported, and the user's status line still shows", async () => {
  const statusLine = { type: 'command', command: 'grep -o \'"display_name":"[A-Za-z]*\' | sed \'s/.*"/mine: /\'' };
  const env = { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1' };
  const claude = await rig.start({ env, args: ['--settings', JSON.stringify({ statusLine })] });
  await claude.send('mock:todo');
  await claude.until(
    () =>
      details(claude).usage.cost > 0 && details(claude).todos.filter(({ state }) => state !== 'pending').length === 2,
  );
  expect(details(claude).todos.map(({ state }) => state)).toEqual(['done', 'active', 'pending']);
  expect(details(claude).usage.contextLeft).toBeGreaterThan(90);
  await expect.poll(claude.commands).toContainEqual(expect.objectContaining({ name: 'compact' }));
  await expect.poll(claude.screen).toContain('mine: Opus');
  await claude.send('/compact');
  await claude.until(() => claude.texts('notice').includes('Conversation compacted'));
  expect(claude.texts('user')).toEqual(['mock:todo']);
});

test('images reach the model and are read on demand, and other files are named', async () => {
  const claude = await rig.start();
  const send = (name, bytes) =>
    upload(rig.client, { session: claude.id, name, bytes }, () => {}, new AbortController().signal);
  const pixel = Buffer.from(PIXEL, 'base64');
  const files = [await send('a b.png', pixel), await send('c.png', pixel), await send('fake.png', Buffer.from('text'))];
  await rig.client.post('prompt', { session: claude.id, text: 'look', files: files.map(({ id }) => id) });
  await claude.said('[images: 2]');
  const [item] = claude.items;
  expect(item).toMatchObject({ text: expect.stringMatching(/^look\n\nAttached file: .*fake.png/), by: 'Desk' });
  expect(item.images).toEqual([{ mime: 'image/png' }, { mime: 'image/png' }]);
  const whole = await rig.client.call('item', { session: claude.id, item: item.id, cursor: item.cursor });
  expect(whole.images[0].data).toBe(PIXEL);
});

test("subagents' steps fold under their calls, and each call settles, in history too", async () => {
  const claude = await rig.start();
  const calls = (items) => items.filter(({ tool }) => tool?.name === 'Agent');
  for (const prompt of ['mock:gate sub', 'mock:say one', 'mock:error 400']) await claude.send(`mock:agent ${prompt}`);
  await claude.until(
    () =>
      calls(claude.items)
        .map(({ tool }) => tool.state)
        .join() === 'running,done,failed',
  );
  rig.box.model.release('sub');
  await claude.until(() => claude.state.status === 'idle' && calls(claude.items)[0].tool.state === 'done');
  const { items } = await rig.client.call('page', { session: claude.id, before: '999999999' });
  for (const list of [claude.items, items]) {
    expect(calls(list).map(({ tool }) => tool.state)).toEqual(['done', 'done', 'failed']);
    const steps = list.filter(({ parent }) => parent === calls(list)[1].id);
    expect(steps.map(({ text }) => text)).toEqual(['one']);
    const { id, cursor } = steps[0];
    expect(await rig.client.call('item', { session: claude.id, item: id, cursor })).toMatchObject({ text: 'one' });
  }
});

test('a usage limit holds the queue, and a prompt with a time goes then, unless it is cancelled', async () => {
  const claude = await rig.start();
  await claude.send('mock:limit 600');
  await claude.send('queued behind');
  await claude.until(() => claude.state.halted && claude.state.status === 'idle' && details(claude).paused);
  const later = (text, at) => rig.client.call('prompt', { id: randomId(), session: claude.id, text, at });
  await later('cancelled', Date.now() + 600_000);
  await rig.client.call('cancelPrompt', { session: claude.id, prompt: (await claude.until(() => claude.queue[1])).id });
  const at = Date.now() + 700;
  await later('continue', at);
  await claude.until(() => claude.texts('user').includes('continue'));
  expect(Date.now()).toBeGreaterThanOrEqual(at);
  await claude.said('You said: queued behind');
  expect(claude.texts('user')).toEqual(['mock:limit 600', 'continue', 'queued behind']);
  expect(claude.state.halted).toBeNull();
});

test('a prompt goes after an API error, and with invisible characters in it', async () => {
  const claude = await rig.start();
  await claude.send('mock:error 500');
  await expect.poll(claude.screen).toContain('Send a message to try again');
  await claude.send('a\u202eb c\u200bd');
  await claude.said('You said: ab cd');
  expect(claude.queue).toEqual([]);
});

test('Remote Control shows its link, or says that none came', async () => {
  const claude = await startWith({ settings: { remote: 'on' }, prompt: 'hello' });
  await claude.until(() => details(claude)?.remote);
  expect(details(claude).remote).toEqual({ url: null });
  // Only a subscriber gets a link, so the test writes the record that brings it.
  const url = 'https://claude.ai/code/session_1';
  const { conversation } = JSON.parse(
    fs.readFileSync(path.join(rig.box.paths.sessions, claude.id, 'session.json'), 'utf8'),
  );
  fs.appendFileSync(conversation.path, `${JSON.stringify({ type: 'system', subtype: 'bridge_status', url })}\n`);
  await claude.until(() => details(claude).remote.url === url);
});

test('the doctor gives version, path, sign-in and its own summary', async () => {
  const { agents } = await rig.client.call('doctor', { agent: 'claude' });
  expect(agents).toMatchObject([{ status: 'ready', signedIn: true, path: path.join(rig.box.bin, 'claude') }]);
  expect(agents[0].summary).toContain(agents[0].version);
});

test("installing and signing in run the maker's command in a terminal session", async () => {
  fs.writeFileSync(path.join(rig.box.bin, 'npm'), '#!/bin/sh\necho "ran npm $*"\n', { mode: 0o755 });
  const run = async (task) =>
    watchSession(rig.client, (await rig.client.call('setUp', { id: randomId(), agent: 'claude', task })).id);
  const install = await run('install');
  await install.status('exited');
  expect(await install.screen()).toBe(`ran ${rig.client.overview.value.agents[0].install}`);
  await expect.poll((await run('signIn')).screen).toMatch(/https:\/\/\S+oauth/);
});
