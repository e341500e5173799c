import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { upload } from '../../src/client/upload';
import { randomId } from '../../src/protocol/ids';
import { spawnServer } from '../../src/runtime/server';
import { useAgent } from '../rig/agent';
import { runSession, watchSession } from '../rig/session';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const rig = useAgent('codex');
const call = (command, agent, more = {}) =>
  rig.client.call(command, { session: agent.id, launch: agent.state.launch, ...more });
const configure = (agent, setting, value) => call('configure', agent, { setting, value });
const details = (agent) => agent.timeline.state.value;
const settings = (agent) => Object.fromEntries(details(agent).settings.map(({ id, value }) => [id, value]));
const home = (name) => path.join(rig.box.home, '.codex', name);

// Asked early, since its check for updates waits five seconds for the network.
let doctor;
beforeAll(() => void (doctor = rig.client.call('doctor', { agent: 'codex' })).catch(() => {}));

async function chat(agent, text) {
  await agent.send(text);
  await agent.said(`You said: ${text}`);
}

/** Types a line into Codex's own UI. An Enter that comes with the text counts as part of a paste. */
async function type({ keys, screen, insist }, text, done) {
  await expect.poll(screen).toContain('Ask Codex');
  keys(text);
  await expect.poll(screen).toContain(`› ${text}`);
  await insist('\r', done, 400);
}

/** A Codex that the user has started by hand. */
function byHand(...args) {
  const { bin, project, env } = rig.box;
  const program = spawnServer({ file: path.join(bin, 'codex'), args, cwd: project, env });
  onTestFinished(program.stop);
  return { screen: () => program.screen.text() };
}

async function continueHere(text) {
  const find = async () => (await rig.client.call('history', { text: `You said: ${text}` })).conversations[0];
  await expect.poll(find).toMatchObject({ agent: 'codex', running: true, cwd: rig.box.project });
  const past = await find();
  const { id } = await rig.client.call('continue', { id: randomId(), conversation: past.id });
  onTestFinished(() => rig.client.call('remove', { session: id }));
  const agent = watchSession(rig.client, id);
  await agent.said(`You said: ${text}`);
  return { agent, past };
}

test('a file change shows its diff, and a refusal carries its reason', async () => {
  const agent = await rig.carryOn();
  await agent.send('mock:write a.txt');
  const write = await agent.request();
  expect(write.diff).toEqual({ path: 'a.txt', patch: '+hello\n+world' });
  await agent.answer(write, 'allow');
  await agent.said('Tool finished');
  await agent.send('mock:edit a.txt');
  const edit = await agent.request();
  expect(edit.diff.patch).toContain('-hello\n+goodbye');
  expect(await agent.answer(edit, 'deny', { message: 'keep it' })).toBe('delivered');
  await agent.said('keep it');
  expect(fs.readFileSync(agent.file('a.txt'), 'utf8')).toBe('hello\nworld\n');
  expect(agent.items.flatMap(({ tool }) => tool?.state ?? [])).toEqual(['done', 'denied']);
  await agent.matchesStore();
});

test('in plan mode, questions and the plan are requests', async () => {
  const agent = await rig.carryOn();
  await configure(agent, 'plan', 'on');
  await agent.send('mock:ask');
  const asked = await agent.request('question');
  expect([agent.state.mode, asked.questions[0].text]).toEqual(['Plan', 'Which colour?']);
  await agent.answer(asked, 'allow', { answers: [['Blue'], ['Huge']] });
  await agent.said('Huge');
  const propose = async () => {
    await agent.send('mock:say <proposed_plan>\\nDo it\\n</proposed_plan>');
    await expect.poll(agent.screen).toContain('Implement this plan?');
    return agent.request('plan');
  };
  await propose();
  await agent.press('3', /Implement this plan\?/);
  await agent.status('idle');
  const plan = await propose();
  expect(plan.plan).toBe('Do it\n');
  expect(await agent.answer(plan, 'allow')).toBe('delivered');
  await agent.said('You said: Implement the plan.');
  expect(settings(agent).plan).toBe('off');
  await expect.poll(agent.screen).not.toContain('Implement this plan?');
  await agent.matchesStore();
});

test('a steer joins the running turn, and leaves no half message', async () => {
  const agent = await rig.carryOn();
  await agent.send('mock:gate steer');
  await agent.until(() => agent.texts('assistant').length);
  await agent.send('instead');
  await call('sendNow', agent, { prompt: (await agent.until(() => agent.queue[0])).id });
  await agent.said('You said: instead');
  expect(new Set(agent.items.map(({ turn }) => turn)).size).toBe(1);
  await agent.matchesStore();
});

test('an interrupt in its own UI closes the card and pauses the queue', async () => {
  const agent = await rig.carryOn();
  await agent.send('mock:bash touch never');
  await agent.request();
  await agent.send('queued');
  await expect.poll(agent.screen).toMatch(/Would you like to run/);
  await agent.press('\x1b', /Would you like to run/);
  await agent.until(() => agent.state.status === 'idle' && details(agent).paused);
  expect(agent.queue).toHaveLength(1);
  await agent.matchesStore();
});

test("a subagent's steps fold under its call, and its request shows on the parent", async () => {
  const agent = await rig.start();
  await agent.send('mock:agent mock:bash touch sub');
  const request = await agent.request();
  expect(request.detail).toContain('A subagent asks.');
  await agent.answer(request, 'allow');
  const step = await agent.until(() => agent.items.find(({ parent, tool }) => parent && tool?.state === 'done'));
  expect(agent.items.find(({ id }) => id === step.parent).tool.name).toBe('spawn_agent');
  expect(await call('item', agent, { cursor: step.cursor, item: step.id })).toMatchObject({ text: 'Run touch sub' });
  expect((await call('page', agent)).items.find(({ id }) => id === step.id).parent).toBe(step.parent);
  expect(agent.texts('user')).toEqual(['mock:agent mock:bash touch sub']);
  expect((await rig.client.call('history', { cwd: agent.cwd })).conversations).toHaveLength(1);
});

test('`baton` knows it for an agent even if its commands inherit no token', async () => {
  const policy = ['-c', 'shell_environment_policy.inherit="core"'];
  const agent = await rig.start({ args: policy });
  await agent.send(`mock:bash sh -c 'echo "[$BATON_AGENT $BATON_TOKEN]" > seen'`);
  await agent.answer(await agent.request(), 'allow');
  await agent.said('Tool finished');
  expect(fs.readFileSync(agent.file('seen'), 'utf8')).toBe('[codex ]\n');
});

test('settings hold from the first prompt on, change mid-session, outlast a restart and are not saved', async () => {
  const saved = () => fs.readFileSync(home('config.toml'), 'utf8').split('\n[')[0];
  const before = saved();
  const offered = await rig.client.call('settings', { agent: 'codex', cwd: rig.box.project });
  expect(offered.map(({ choices }) => choices.length > 0)).toEqual([true, true, true, true]);
  const chosen = { model: 'mock-other', effort: 'high', mode: 'workspace-write', plan: 'on' };
  const run = { id: randomId(), agent: 'codex', cwd: rig.box.project, env: rig.box.env };
  const { id } = await rig.client.call('run', { ...run, settings: chosen, args: ['first words'] });
  onTestFinished(() => rig.client.call('remove', { session: id }));
  const agent = watchSession(rig.client, id);
  await agent.said('You said: first words');
  expect(settings(agent)).toEqual(chosen);
  const changed = { effort: 'low', model: 'mock-model', plan: 'off', mode: 'read-only' };
  for (const [setting, value] of Object.entries(changed)) await configure(agent, setting, value);
  await expect.poll(agent.screen).toContain('mock-model low');
  await call('restart', agent);
  await chat(agent, 'second');
  expect(settings(agent)).toEqual(changed);
  expect(rig.box.model.requests).toMatchObject([
    { prompt: 'first words', model: 'mock-other', effort: 'high' },
    { prompt: 'second', model: 'mock-model', effort: 'low' },
  ]);
  expect(saved()).toBe(before);
});

const provider = () => `{name="Other",base_url="${rig.box.model.url}/v1",wire_api="responses",env_key="OTHER_KEY"}`;

test.each([
  [
    'flags',
    () => [
      '-c',
      `model_providers.other=${provider()}`,
      '-c',
      'model_provider=other',
      '-m',
      'mock-other',
      '-s',
      'workspace-write',
      '--add-dir',
      '..',
    ],
  ],
  ['a profile', () => ['-p', 'other']],
])('%s can name another provider, also after a restart', async (_, args) => {
  const profile = `model="mock-other"\nmodel_provider="other"\nsandbox_mode="workspace-write"\nmodel_providers.other=${provider()}\n`;
  fs.writeFileSync(home('other.config.toml'), profile);
  const agent = await rig.start({ args: args(), env: { OTHER_KEY: 'other-key' } });
  await chat(agent, 'one');
  await call('restart', agent);
  await chat(agent, 'two');
  expect(rig.box.model.requests).toMatchObject(Array(2).fill({ model: 'mock-other', key: 'other-key' }));
  expect(settings(agent).mode).toBe('workspace-write');
});

test('images, thinking, to-dos, usage, commands and a usage limit', async () => {
  const agent = await rig.start();
  const file = await upload(rig.client, { session: agent.id, name: 'dot.png', bytes: Buffer.from(PNG, 'base64') });
  await rig.client.post('prompt', { session: agent.id, text: 'look', files: [file.id] });
  await agent.said('[images: 1]');
  const [{ id, cursor }] = agent.items;
  expect((await call('item', agent, { item: id, cursor })).images).toEqual([{ mime: 'image/png', data: PNG }]);
  for (const text of ['mock:think', 'mock:todo', '/compact', '/review the tests', 'mock:limit 600'])
    await agent.send(text);
  await agent.until(() => agent.state.halted && agent.state.status === 'idle');
  expect(agent.state.halted.resetsAt - Date.now()).toBeGreaterThan(500_000);
  await agent.matchesStore();
  expect(agent.texts('thinking')).toEqual(['Weighing the options.']);
  expect(agent.texts('notice').join()).toMatch(/compacted.*review.*usage limit/);
  expect(details(agent).todos.map(({ state }) => state)).toEqual(['done', 'active', 'pending']);
  await expect.poll(() => details(agent).usage).toMatchObject({ limits: [{ label: '5 hours', usedPercent: 100 }] });
  expect(details(agent).usage.inputTokens).toBeGreaterThan(0);
});

test('/new and /resume in its own UI move the chat along', async () => {
  const agent = await rig.start();
  await type(agent, 'old', () => agent.items.length);
  await agent.said('You said: old');
  const old = agent.state.conversation;
  await type(agent, '/new', () => agent.state.conversation !== old);
  await chat(agent, 'new');
  expect(agent.texts('user')).toEqual(['new']);
  await type(agent, `/resume ${old}`, () => agent.state.conversation === old);
  await chat(agent, 'again');
  expect(agent.texts('user')).toEqual(['old', 'again']);
});

test('a trust screen and a sign-in screen need the user', async () => {
  const cwd = fs.mkdtempSync(path.join(rig.box.root, 'untrusted-'));
  fs.mkdirSync(path.join(cwd, '.git'));
  fs.writeFileSync(path.join(cwd, '.git/HEAD'), 'ref: refs/heads/main\n');
  const agent = await runSession(rig.box, rig.client, 'codex', { cwd });
  await agent.send('waited');
  expect((await agent.request('dialog')).detail).toContain('trust');
  await agent.press('\r', /Trust this folder/);
  await agent.said('You said: waited');
  const env = { CODEX_HOME: fs.mkdtempSync(path.join(rig.box.root, 'signed-out-')) };
  const signedOut = await runSession(rig.box, rig.client, 'codex', { env });
  expect((await signedOut.request('dialog')).detail).toContain('sign in');
});

test('a server that cannot start says why', async () => {
  await expect(runSession(rig.box, rig.client, 'codex', { args: ['--enable', 'no_such_feature'] })).rejects.toThrow(
    /server did not start.*no_such_feature/,
  );
});

test("a thread in the user's daemon is joined, and outlives the session", async () => {
  byHand('app-server', '--listen', 'unix://');
  await expect.poll(() => fs.existsSync(home('app-server-control/app-server-control.sock'))).toBe(true);
  const theirs = byHand('--remote', 'unix://', 'by hand');
  const { agent, past } = await continueHere('by hand');
  expect(agent.state.conversation).toBe(past.id);
  await agent.send('mock:write joined');
  await agent.request();
  await call('restart', agent);
  const repeated = await agent.until(() => agent.state.requests.find(({ command }) => command));
  expect(repeated.command).toContain('+hello\n+world');
  await agent.answer(repeated, 'allow');
  await agent.said('Tool finished');
  await agent.send('mock:gate theirs');
  await expect.poll(theirs.screen).toContain('Before the gate.');
  await call('stop', agent);
  rig.box.model.release('theirs');
  await expect.poll(theirs.screen).toContain('After the gate.');
});

test('a thread that another process holds is forked, with what was said before', async () => {
  byHand('--no-daemon', 'held');
  const { agent, past } = await continueHere('held');
  await chat(agent, 'forked');
  expect(agent.state.conversation).not.toBe(past.id);
  expect(agent.texts('user')).toEqual(['held', 'forked']);
  await agent.matchesStore();
  expect((await rig.client.call('page', { session: past.id })).items).toEqual(agent.items.slice(0, 2));
});

test('where the socket would have too long a path, it takes a port with a secret', async () => {
  const env = { BATON_HOME: path.join(rig.box.root, 'long'.repeat(25)) };
  const baton = async (...args) => (await rig.box.exec(args, { env })).stdout;
  onTestFinished(() => baton('stop'));
  const { id } = JSON.parse(await baton('run', 'codex', '--detach', '--json', '--', 'far'));
  await expect.poll(() => baton('show', id), { interval: 300 }).toContain('You said: far');
});

test("the doctor gives Codex's own summary", async () => {
  expect((await doctor).agents).toMatchObject([
    { status: 'ready', signedIn: true, summary: expect.stringContaining('Codex Doctor') },
  ]);
});

test('a conversation of an older version resumes, and streams nothing twice', async ({ skip }) => {
  skip(!process.env.BATON_TEST_DATA, 'BATON_TEST_DATA names no folder with recorded transcripts');
  const recorded = fs.readFileSync(
    path.join(process.env.BATON_TEST_DATA, 'transcripts/codex/compaction.jsonl'),
    'utf8',
  );
  const { id: conversation, cwd } = JSON.parse(recorded.split('\n')[0]).payload;
  const file = home(`sessions/2026/05/23/rollout-2026-05-23T21-38-27-${conversation}.jsonl`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, recorded.replaceAll(cwd, rig.box.project).replace('"openai"', '"mock"'));
  const { id } = await rig.client.call('continue', { id: randomId(), conversation });
  onTestFinished(() => rig.client.call('remove', { session: id }));
  const agent = watchSession(rig.client, id);
  await chat(agent, 'again');
  expect(agent.texts('assistant')).toEqual(['ok', 'You said: again']);
  expect(agent.items[0].by).toBeUndefined();
  await agent.matchesStore();
});

test('a rule that would be saved is shown, and then holds', async () => {
  const agent = await rig.start();
  await agent.send('mock:bash mkdir -p ruled');
  const request = await agent.request();
  expect(request.options[1].rule).toContain('mkdir -p ruled');
  await agent.answer(request, 'always');
  await agent.said('Tool finished');
  await agent.send('mock:bash mkdir -p ruled');
  await agent.until(() => agent.items.filter(({ tool }) => tool?.state === 'done').length === 2);
});

test('a folder from --add-dir is writable', async () => {
  const folder = fs.mkdtempSync(path.join(rig.box.root, 'added-'));
  const agent = await rig.start({ args: ['-s', 'workspace-write', '--add-dir', folder] });
  await chat(agent, 'where');
  const rollout = fs
    .readdirSync(home('sessions'), { recursive: true })
    .find((name) => name.includes(agent.state.conversation));
  expect(fs.readFileSync(home(`sessions/${rollout}`), 'utf8').match(/.*"turn_context".*/)[0]).toContain(folder);
});
