import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { randomId } from '../../src/protocol/ids';
import { spawnServer } from '../../src/runtime/server';
import { useAgent } from '../rig/agent';
import { watchSession } from '../rig/session';

const rig = useAgent('claude');
const history = async (query = {}) => (await rig.client.call('history', query)).conversations;
const takeUp = async (conversation) =>
  watchSession(rig.client, (await rig.client.call('continue', { id: randomId(), conversation })).id);

/** A Claude Code that the user started from habit. */
function byHand(prompt) {
  const cwd = path.join(fs.mkdtempSync(path.join(rig.box.root, 'work', 'hand-')), 'auto-tool.app/后端');
  fs.mkdirSync(cwd, { recursive: true });
  rig.box.trust(cwd);
  const program = spawnServer({ file: path.join(rig.box.bin, 'claude'), args: [prompt], cwd, env: rig.box.env });
  onTestFinished(() => program.stop());
  const listed = async () => {
    await expect.poll(() => history({ cwd })).toHaveLength(1);
    return (await history({ cwd }))[0];
  };
  return { program, cwd, listed };
}

test('a past conversation is found by its words, read, and resumed in its folder, once', async () => {
  const { program, cwd, listed } = byHand('mock:say An Ünusual answer');
  const { id } = await listed();
  const past = watchSession(rig.client, id);
  await past.until(() => past.texts('assistant').length);
  await program.stop();
  const expected = [{ id, agent: 'claude', cwd, title: 'Scripted conversation', running: false }];
  expect(await history({ text: 'üNUSUAL a' })).toMatchObject(expected);
  expect(await history({ text: 'system-reminder' })).toEqual([]);

  const [resumed, again] = await Promise.all([takeUp(id), takeUp(id)]);
  expect([again.id, (await takeUp(id)).id]).toEqual([resumed.id, resumed.id]);
  await resumed.send('more');
  await resumed.said('You said: more');
  expect(resumed.state).toMatchObject({ cwd, conversation: id });
  expect(resumed.items.slice(0, 2)).toEqual(past.items.slice(0, 2));
  expect(resumed.items).toHaveLength(4);
  await expect(takeUp('nothing')).rejects.toThrow('no session or conversation');
});

test('one that runs outside is followed live, and "Continue here" forks it and leaves it running', async () => {
  const { program, listed } = byHand('mock:gate outside');
  const { id, running } = await listed();
  expect(running).toBe(true);
  const followed = watchSession(rig.client, id);
  await followed.until(() => followed.texts('user').length);
  rig.box.model.release('outside');
  await followed.until(() => followed.texts('assistant').length);

  const fork = await takeUp(id);
  await fork.status('idle');
  expect(fork.texts('user')).toEqual(['mock:gate outside']);
  await fork.send('only here');
  await fork.said('You said: only here');
  expect(fork.state.conversation).not.toBe(id);
  expect(fork.items.map(({ kind }) => kind)).toEqual(['user', 'assistant', 'user', 'assistant']);
  expect(followed.items).toHaveLength(2);
  expect(program.screen.program).toBeDefined();
});

test("installed hooks bring a hand-started agent's approval to Baton, and removing them leaves the user's own", async () => {
  const file = path.join(rig.box.claudeHome, 'settings.json');
  const read = () => JSON.parse(fs.readFileSync(file, 'utf8'));
  const own = { ...read(), hooks: { PermissionRequest: [{ hooks: [{ type: 'command', command: 'true' }] }] } };
  fs.writeFileSync(file, `\ufeff${JSON.stringify(own)}\r\n`);
  const hooks = (install) => rig.client.call('hooks', { install, env: rig.box.env });
  await hooks(true);
  expect(await hooks(true)).toContain(file);
  expect(read().hooks.PermissionRequest).toHaveLength(2);

  const { program, cwd } = byHand('mock:bash touch outside');
  const find = () => rig.client.overview.value.sessions.find((session) => session.cwd === cwd);
  await expect.poll(find).toMatchObject({ can: { outside: true, prompt: false } });
  const outside = watchSession(rig.client, find().id);
  expect(await outside.answer(await outside.request(), 'allow')).toBe('delivered');
  await outside.said('Tool finished');
  expect(fs.readdirSync(cwd)).toEqual(['outside']);
  await expect(outside.send('no')).rejects.toThrow('Continue here');
  await program.stop();
  await outside.status('exited');

  // One that Baton started runs both hooks, and asks once.
  const claude = await rig.start();
  await claude.send('mock:bash touch inside');
  await claude.answer(await claude.request(), 'allow');
  await claude.said('Tool finished');
  expect(rig.client.overview.value.sessions.filter((session) => session.cwd === claude.cwd)).toHaveLength(1);

  await hooks(false);
  expect(read()).toEqual(own);
  fs.writeFileSync(file, '{ // mine');
  await expect(hooks(true)).rejects.toThrow('left as it is');
  fs.writeFileSync(file, JSON.stringify(own));
});
