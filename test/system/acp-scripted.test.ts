import { spawnSync } from 'node:child_process';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { randomId } from '../../src/protocol/ids';
import { makeSandbox } from '../rig/sandbox';
import { runSession, watchSession } from '../rig/session';
import { standIn } from '../rig/stand-in';

let box, client, cursor;

beforeAll(async () => {
  box = await makeSandbox({ agents: false });
  await box.baton('start');
  client = box.connect();
});
beforeEach(() => void (cursor = standIn(box.bin, 'cursor-agent', 'acp')));
afterAll(() => box.close());

const call = (command, agent, more = {}) =>
  client.call(command, { session: agent.id, launch: agent.state.launch, ...more });
const got = (method) => (cursor.state().got ?? []).filter(([name]) => name === method).map(([, params]) => params);

async function play(scene, id = 'cursor') {
  const agent = await runSession(box, client, id);
  await agent.send(scene);
  return agent;
}

async function startWith(settings) {
  const { id } = await client.call('run', {
    id: randomId(),
    agent: 'cursor',
    cwd: box.project,
    args: [],
    env: box.env,
    settings,
  });
  return watchSession(client, id);
}

test.each([
  ['allow', 'allow_once!'],
  ['always', 'allow_always!'],
  ['deny', 'reject_once!'],
])('the answer %s picks its option by kind', async (option, theirs) => {
  const agent = await play('run');
  const request = await agent.request();
  expect(request.command).toBe('make');
  await agent.answer(request, option);
  await agent.said(theirs);
  expect(got('authenticate')).toEqual([{ methodId: 'cursor_login' }]);
});

test('the reason for a denial is the next thing that the agent reads', async () => {
  const agent = await play('run');
  const request = await agent.request();
  await agent.send('queued');
  await agent.answer(request, 'deny', { message: 'Use ninja' });
  await agent.said('You said: queued');
  expect(got('session/prompt').map(({ prompt }) => prompt[0].text)).toEqual(['run', 'Use ninja', 'queued']);
});

test('a prompt is kept from an agent that would refuse it mid-turn', async () => {
  const agent = await play('run');
  await agent.request();
  await agent.send('later');
  await call('sendNow', agent, { prompt: (await agent.until(() => agent.queue[0])).id });
  await agent.interrupt();
  await agent.said('cancelled');
  expect([agent.state.requests, agent.queue]).toMatchObject([[], [{ text: 'later', state: 'queued' }]]);
  expect(got('session/prompt')).toHaveLength(1);
});

test("Cursor's questions, plans and to-dos", async () => {
  const agent = await play('question');
  await agent.answer(await agent.request('question'), 'allow', { answers: [['blue']] });
  await agent.said('"answers":[{"questionId":"q","selectedOptionIds":["id-blue"]}]');
  await agent.send('question');
  await agent.answer(await agent.request('question'), 'allow', { answers: [['teal']] });
  await agent.said('You said: Which?\nteal');
  await agent.send('plan');
  const plan = await agent.request('plan');
  expect(plan.plan).toBe('# Plan');
  await agent.answer(plan, 'allow');
  await agent.said('accepted');
  await agent.send('todos');
  await agent.said('Listed');
  expect(agent.timeline.state.value.todos).toEqual([
    { text: 'a', state: 'done' },
    { text: 'b', state: 'active' },
  ]);
});

test('garbage on the output costs no word', async () => {
  const agent = await play('garbage');
  await agent.said('after');
  expect(agent.texts('assistant')).toEqual(['Before after']);
});

test('a usage limit halts the session', async () => {
  const agent = await play('limit');
  await agent.until(() => agent.state?.halted && agent.state.status === 'idle' && agent.texts('notice').length);
  expect([agent.state.halted.cause, agent.texts('notice')]).toEqual(['limit', ['Slow down']]);
});

test('an agent that ignores an interrupt is reported', async () => {
  const agent = await play('deaf');
  await agent.status('working');
  await agent.interrupt();
  expect(await agent.until(() => agent.texts('notice')[0])).toContain('not responding');
});

test('a crash keeps the last words, names the cause and leaves no process', async () => {
  const agent = await play('child');
  await agent.said('Child');
  const pid = agent.texts('assistant')[0].split(' ')[1];
  await agent.send('crash');
  await agent.status('failed');
  expect(agent.state.reason).toBe('Cursor ended with code 3: "out of cheese". Resume to try again.');
  expect((await call('page', agent)).items.slice(-2)).toMatchObject([
    { text: 'Last words' },
    { tool: { state: 'stopped' } },
  ]);
  expect(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout).toMatch(/^(Z|$)/);
});

test('a session whose handshake never comes can be stopped', async () => {
  cursor.set({ mute: true });
  const agent = await play('hello');
  await expect.poll(() => got('initialize')).toHaveLength(1);
  await call('stop', agent);
  await agent.status('exited');
  expect([cursor.running(), agent.state.queued]).toEqual([[], 1]);
});

async function signedOut(how = true) {
  cursor.set({ signedOut: how });
  const agent = await play('hello');
  expect((await agent.request('dialog')).detail).toContain('not signed in');
  expect(agent.state).toMatchObject({ status: 'needs-you', can: { terminal: true } });
  await expect.poll(agent.screen).toContain('Press Enter to run: cursor-agent login');
  expect([cursor.calls().length, cursor.running()]).toEqual([1, []]);
  return agent;
}

test('a signed-out agent needs the user in the terminal, and then takes the waiting prompt', async () => {
  const agent = await signedOut();
  agent.keys('\r');
  await agent.said('You said: hello');
  expect(cursor.calls().map(({ args }) => args)).toEqual([['acp'], ['login'], ['acp']]);
  expect(agent.state).toMatchObject({ requests: [], can: { terminal: false } });
});

test('a sign-in that does not help fails the session, which says what to do', async () => {
  const agent = await signedOut('for good');
  agent.keys('\r');
  await agent.status('failed');
  expect(agent.state.reason).toMatch(/not signed in.*`cursor-agent login`/);
});

test('a session that waits for a sign-in can be stopped', async () => {
  const agent = await signedOut();
  await call('stop', agent);
  await agent.status('exited');
  expect([cursor.calls().length, agent.state.queued]).toEqual([1, 1]);
});

test('an agent that outlasts a hang-up ends with its input, and is not killed', async () => {
  const agent = await play('linger');
  await agent.said('Lingering');
  await call('stop', agent);
  expect(cursor.state().closed).toBe(true);
});

test('settings at the start and mid-session', async () => {
  const offered = await client.call('settings', { agent: 'cursor', cwd: box.project });
  expect(offered.map(({ id, value }) => [id, value])).toEqual([
    ['effort', 'low'],
    ['mode', 'agent'],
  ]);
  const agent = await startWith({ plan: 'on', effort: 'high' });
  await agent.status('idle');
  expect([agent.state.mode, got('session/set_config_option')]).toMatchObject([
    'plan',
    [{ configId: 'think', value: 'high' }],
  ]);
  await call('configure', agent, { setting: 'mode', value: 'agent' });
  expect(got('session/set_mode').map(({ modeId }) => modeId)).toEqual(['plan', 'agent']);

  const wrong = await startWith({ mode: 'wild' });
  await wrong.status('failed');
  expect(wrong.state.reason).toContain('Mode can be agent, plan.');
});

test("the user's own rows: an ACP command, which gets a password for OpenCode's server, and a terminal program", async () => {
  standIn(box.bin, 'opencode-wrapper', 'acp');
  const agents = {
    mine: { kind: 'acp', command: 'opencode-wrapper', args: ['acp'] },
    parrot: { kind: 'terminal', command: 'sh', args: ['-c', 'echo Polly; cat'] },
  };
  for (const [id, row] of Object.entries(agents)) await box.baton('config', `agents.${id}`, JSON.stringify(row));
  const both = [await play('password', 'mine'), await play('password', 'mine')];
  for (const agent of both) await agent.said('Password');
  const [first, second] = both.map((agent) => agent.texts('assistant')[0]);
  expect(first).toMatch(/^Password [0-9a-f]{48}$/);
  expect(second).not.toBe(first);
  expect(both[0].state.can).toMatchObject({ terminal: false, handover: false, images: false });
  await expect.poll((await runSession(box, client, 'parrot')).screen).toContain('Polly');
});
