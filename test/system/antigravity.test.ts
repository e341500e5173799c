import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { makeSandbox, ROOT } from '../rig/sandbox';
import { runSession } from '../rig/session';

const OWN_HOOKS = '{ "mine": { "Stop": [{ "type": "command", "command": "cat >/dev/null; echo {}" }] } }';

let box, client, hooksFile;
const hooks = () => JSON.parse(fs.readFileSync(hooksFile, 'utf8'));
const call = (command, agy, more = {}) => client.call(command, { session: agy.id, launch: agy.state.launch, ...more });
const folder = () => fs.mkdtempSync(path.join(box.root, '日常 p.'));

async function start({ cwd = folder(), ...options } = {}) {
  const agy = await runSession(box, client, 'antigravity', { cwd, ...options });
  return Object.assign(agy, { cwd });
}

async function chat(agy, text) {
  await agy.send(text);
  await agy.said(`You said: ${text}`);
}

beforeAll(async () => {
  box = await makeSandbox({ agents: ['gemini'] });
  fs.symlinkSync(path.join(ROOT, 'test/rig/stand-ins/agy.mjs'), path.join(box.bin, 'agy'));
  hooksFile = path.join(box.home, '.gemini/config/hooks.json');
  fs.mkdirSync(path.dirname(hooksFile));
  fs.writeFileSync(hooksFile, OWN_HOOKS);
  await box.baton('start');
  client = box.connect();
  await box.baton('config', 'agents.antigravity.enabled', 'true');
});
afterAll(() => box.close());

test('it is off by default, says why, and touches nothing', async () => {
  await box.baton('config', 'agents.antigravity.enabled', 'null');
  const before = fs.readFileSync(hooksFile, 'utf8');
  await expect(start()).rejects.toThrow(/is off.*suspended.*enabled true/);
  expect(await client.call('settings', { agent: 'antigravity', cwd: box.project })).toEqual([]);
  expect(fs.readFileSync(hooksFile, 'utf8')).toBe(before);
  await box.baton('config', 'agents.antigravity.enabled', 'true');
});

test('prompts from the chat and the terminal make one conversation, which history equals', async () => {
  const agy = await start();
  for (const text of ['one', 'two\nlines']) await agy.send(text);
  await agy.said('You said: two');
  agy.keys('typed');
  await expect.poll(agy.screen).toContain('typed');
  await agy.send('waits for the draft');
  expect((await agy.request('dialog')).detail).toContain('draft');
  agy.keys('\r');
  await agy.said('You said: waits');
  expect(agy.items.filter(({ kind }) => kind === 'user').map(({ text, by }) => [text, by])).toEqual([
    ['one', 'Desk'],
    ['two\nlines', 'Desk'],
    ['typed', undefined],
    ['waits for the draft', 'Desk'],
  ]);
  await agy.matchesStore();
});

test('a command is allowed, denied with a reason, or answered in the terminal', async () => {
  const agy = await start();
  await agy.send('run touch a');
  const request = await agy.request();
  expect(request).toMatchObject({ title: 'Run a command', command: 'touch a' });
  expect(request.options[1].rule).toBe("in this conversation for commands that start with 'touch'");
  expect(await Promise.all([agy.answer(request, 'allow'), agy.answer(request, 'deny')])).toEqual([
    'delivered',
    'too-late',
  ]);
  await agy.said('Tool finished');

  await agy.send('run touch b');
  await agy.send('run touch c');
  await agy.answer(await agy.request(), 'deny', { message: 'Use make' });
  const third = await agy.until(() => agy.state.requests.find(({ command }) => command === 'touch c'));
  agy.keys('\r');
  await agy.status('idle');
  expect(await agy.answer(third, 'deny')).toBe('too-late');
  await agy.matchesStore();
  expect(agy.texts('user')).toEqual(['run touch a', 'run touch b', 'Use make', 'run touch c']);
  expect(fs.readdirSync(agy.cwd).sort()).toEqual(['a', 'c']);
  expect(agy.items.flatMap(({ tool, by }) => (tool ? `${tool.state} ${by}` : []))).toEqual([
    'done Desk',
    'denied Desk',
    'done undefined',
  ]);
});

test('an interrupt in the chat or in the terminal ends the turn and pauses the queue', async () => {
  async function interrupted(interrupt) {
    const agy = await start();
    await agy.send('hang');
    await agy.status('working');
    await agy.send('queued');
    await interrupt(agy);
    await agy.until(() => agy.state.status === 'idle' && agy.timeline.state.value.paused);
    await call('resumeQueue', agy);
    await agy.said('You said: queued');
    expect(agy.texts('user')).toEqual(['hang', 'queued']);
  }
  const ways = [(agy) => Promise.all([agy.interrupt(), agy.interrupt()]), (agy) => agy.keys('\x1b')];
  await Promise.all(ways.map(interrupted));
});

test('the chat moves with a new conversation, but not with a subagent', async () => {
  const agy = await start();
  await chat(agy, 'delegate');
  await chat(agy, 'same');
  expect(agy.texts('user')).toEqual(['delegate', 'same']);
  await agy.send('/new');
  await chat(agy, 'fresh');
  expect(agy.texts('user')).toEqual(['fresh']);
});

test('mode and model can be chosen, and the badge follows Shift+Tab in the terminal', async () => {
  const offered = await client.call('settings', { agent: 'antigravity', cwd: box.project });
  expect(offered.map(({ id }) => id)).toEqual(['model', 'mode']);
  const agy = await start();
  await chat(agy, 'one');
  await call('configure', agy, { setting: 'mode', value: 'plan' });
  await agy.until(() => agy.state.mode === 'Plan');
  await call('configure', agy, { setting: 'model', value: 'other' });
  await expect.poll(agy.screen).toContain('plan · other');
  agy.keys('\x1b[Z');
  await agy.until(() => agy.state.mode === 'Default');
});

test('a restart resumes without the first prompt', async () => {
  const agy = await start({ args: ['-i', 'first'] });
  await agy.said('You said: first');
  await call('restart', agy);
  await chat(agy, 'second');
  expect(agy.texts('user')).toEqual(['first', 'second']);
});

test('the question whether to trust a folder needs the user, and nothing is typed into it', async () => {
  const cwd = folder();
  fs.writeFileSync(path.join(cwd, 'untrusted'), '');
  const agy = await start({ cwd });
  await agy.send('early');
  expect((await agy.request('dialog')).detail).toContain('trust');
  expect(await agy.screen()).toContain('Do you trust');
  agy.keys('\r');
  await agy.said('You said: early');
});

test("the hooks join the user's own only while a session runs, and leave an agy started by hand alone", async () => {
  const agy = await start();
  await chat(agy, 'inside');
  expect(Object.keys(hooks())).toEqual(['mine', 'baton-session']);
  const cwd = folder();
  execFileSync('agy', ['-p', 'by hand about Zebras'], { cwd, env: box.env });
  expect(agy.texts('user')).toEqual(['inside']);
  await call('stop', agy);
  expect(hooks()).toEqual(JSON.parse(OWN_HOOKS));

  const search = async (text) => (await client.call('history', { text })).conversations;
  expect(await search('Injected')).toEqual([]);
  expect(await search('said: by hand about zebras')).toMatchObject([
    { agent: 'antigravity', cwd, title: 'by hand about Zebras' },
  ]);
});

test('a conversation counts as running while its turn is unfinished and recent', async () => {
  const logs = path.join(box.home, '.gemini/antigravity-cli/brain/by-hand/.system_generated/logs');
  const file = path.join(logs, 'transcript.jsonl');
  const step = (type, more) => fs.appendFileSync(file, `${JSON.stringify({ step_index: 0, type, ...more })}\n`);
  const running = async () => (await client.call('history', { id: 'by-hand' })).conversations[0].running;
  fs.mkdirSync(logs, { recursive: true });
  step('USER_INPUT', { content: '<USER_REQUEST>work</USER_REQUEST>' });
  step('PLANNER_RESPONSE', { tool_calls: [{ name: 'run_command' }] });
  expect(await running()).toBe(true);
  fs.utimesSync(file, 1, 1);
  expect(await running()).toBe(false);
  step('PLANNER_RESPONSE', { content: 'Done' });
  expect(await running()).toBe(false);
});

test('a hooks file that is not valid is left as it is', async () => {
  fs.writeFileSync(hooksFile, '{ "mine": ');
  await expect(start()).rejects.toThrow('left as it is');
  expect(fs.readFileSync(hooksFile, 'utf8')).toBe('{ "mine": ');
  fs.writeFileSync(hooksFile, OWN_HOOKS);
});

test('from version 1.5 it speaks ACP and needs no hooks, and an older conversation still resumes', async () => {
  const old = await start();
  await chat(old, 'before the update');
  await call('stop', old);
  // Gemini CLI is a real ACP agent behind the name.
  const updated = path.join(box.root, 'agy');
  const script = 'case $1 in --version) echo 1.5.0;; acp) exec gemini --acp;; *) exec agy "$@";; esac';
  fs.writeFileSync(updated, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  await box.baton('config', 'agents.antigravity.command', updated);
  onTestFinished(() => box.baton('config', 'agents.antigravity.command', 'null'));

  const agy = await start({ cwd: box.project });
  await agy.send('mock:bash touch allowed');
  await agy.answer(await agy.request(), 'allow');
  await agy.said('Tool finished');
  expect(fs.readdirSync(box.project)).toEqual(['allowed']);
  await agy.matchesStore();
  expect(agy.state.can).toMatchObject({ terminal: false, handover: true });
  expect(hooks()).toEqual(JSON.parse(OWN_HOOKS));

  await call('restart', old);
  await chat(old, 'after it');
  expect(old.texts('user')).toEqual(['before the update', 'after it']);
  await expect.poll(() => old.state.can.terminal).toBe(true);
});
