import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useAgent } from '../rig/agent';
import { runSession } from '../rig/session';

const rig = useAgent('claude');
const tools = (claude) => claude.items.filter(({ kind }) => kind === 'tool');
const dialogShows = (claude) => expect.poll(claude.screen).toContain('Do you want to');
const pressYes = (claude) => claude.press('\r', /Do you want to/);

test('an allowed command runs once, and only the first answer counts', async () => {
  const claude = await rig.start();
  await claude.send('mock:bash python3 -V; echo ran >> log');
  const request = await claude.request();
  expect(request).toMatchObject({ title: 'Run a command', command: 'python3 -V; echo ran >> log' });
  await dialogShows(claude);
  await expect(claude.answer(request, 'maybe')).rejects.toThrow('no option');
  const allow = () =>
    rig.client.call('answer', { id: 'same', session: claude.id, request: request.id, option: 'allow' });
  expect(await Promise.all([allow(), claude.answer(request, 'deny')])).toEqual(['delivered', 'too-late']);
  expect(await allow()).toBe('delivered');
  await claude.said('Tool finished');
  expect(fs.readFileSync(claude.file('log'), 'utf8')).toBe('ran\n');
  expect(tools(claude)).toMatchObject([{ by: 'Desk', tool: { state: 'done' } }]);
});

test('"always" saves the rule that its card showed', async () => {
  const claude = await rig.start();
  await claude.send('mock:bash node -p 40+2');
  const request = await claude.request();
  const { rule } = request.options.find(({ kind }) => kind === 'always');
  await claude.answer(request, 'always');
  await claude.said('Tool finished: 42');
  const [saved] = JSON.parse(fs.readFileSync(claude.file('.claude/settings.local.json'), 'utf8')).permissions.allow;
  expect(rule).toBe(`${saved}, saved in .claude/settings.local.json`);
  await claude.send('mock:bash node -p 40+2');
  await claude.until(() => tools(claude).filter(({ tool }) => tool.state === 'done').length === 2);
});

test('of three calls each answer goes to its own, and a reason reaches the model', async () => {
  const claude = await rig.start();
  await claude.send('mock:bash touch a ;; touch b ;; touch c');
  for (const [name, option] of Object.entries({ a: 'allow', b: 'deny', c: 'allow' })) {
    const request = await claude.until(() => claude.state.requests.find(({ command }) => command === `touch ${name}`));
    expect(await claude.answer(request, option, { message: 'Use make instead' })).toBe('delivered');
  }
  await claude.said('Tool failed: Use make instead');
  expect(fs.readdirSync(claude.cwd).sort()).toEqual(['a', 'c']);
  expect(tools(claude).map(({ tool }) => tool.state)).toEqual(['done', 'denied', 'done']);
});

test('"Yes" in the terminal closes the card while the command still runs', async () => {
  const claude = await rig.start();
  await claude.send("mock:bash sh -c 'until test -e go; do sleep 0.1; done'");
  const request = await claude.request();
  await dialogShows(claude);
  await pressYes(claude);
  await claude.status('working');
  expect(await claude.answer(request, 'deny')).toBe('too-late');
  fs.writeFileSync(claude.file('go'), '');
  await claude.said('Tool finished');
});

test('"No" in the terminal closes the card and ends the turn', async () => {
  const claude = await rig.start();
  await claude.send('mock:bash touch no');
  await claude.request();
  await dialogShows(claude);
  claude.keys('\x1b');
  await claude.until(() => claude.state.status === 'idle' && tools(claude)[0]?.tool.state === 'denied');
  expect(fs.readdirSync(claude.cwd)).toEqual([]);
});

test('a prompt is never typed into a dialog, where its Enter would approve the call', async () => {
  const claude = await rig.start();
  await claude.send('mock:bash touch never');
  const request = await claude.request();
  await dialogShows(claude);
  claude.keys('\x1b[B');
  await expect.poll(claude.screen).toMatch(/❯\s2\./);
  claude.keys('\x1b[A');
  await claude.send('sent meanwhile');
  await expect.poll(claude.screen).toMatch(/❯\s1\./);
  expect(claude.queue).toMatchObject([{ state: 'queued' }]);
  expect(await claude.answer(request, 'deny')).toBe('delivered');
  await claude.said('You said: sent meanwhile');
  expect(fs.readdirSync(claude.cwd)).toEqual([]);
});

test('an edit shows as a diff on its card and in the timeline', async () => {
  const claude = await rig.start();
  fs.writeFileSync(claude.file('a.txt'), 'first\nhello\nlast\n');
  await claude.send('mock:edit a.txt');
  const request = await claude.request();
  expect(request.diff).toEqual({ path: 'a.txt', patch: '-hello\n+goodbye' });
  await claude.answer(request, 'allow');
  await claude.said('Tool finished');
  expect(tools(claude)[1].tool.diff.patch).toBe('@@ -1,3 +1,3 @@\n first\n-hello\n+goodbye\n last');
});

test('questions take choices and free text, and must all be answered', async () => {
  const claude = await rig.start();
  await claude.send('mock:ask');
  const request = await claude.request('question');
  expect(request.questions.map(({ multiple }) => multiple)).toEqual([false, true]);
  await claude.send('not an answer');
  await expect(claude.answer(request, 'allow', { answers: [['Blue']] })).rejects.toThrow('Which sizes?');
  expect(await claude.answer(request, 'allow', { answers: [['Teal'], ['Small', 'Large']] })).toBe('delivered');
  await claude.said('You said: not an answer');
  expect(claude.texts('assistant')[0]).toMatch(/Teal.*Small, Large/s);
});

test('a plan can be sent back, and approved', async () => {
  const claude = await rig.start({ args: ['--permission-mode', 'plan'] });
  await claude.send('mock:plan');
  await claude.answer(await claude.request('plan'), 'deny', { message: 'Add a third step' });
  await claude.said('Add a third step');
  await claude.send('mock:tool ExitPlanMode');
  const request = await claude.request('plan');
  expect(request.plan).toContain('2. Test it');
  expect(await claude.answer(request, 'allow')).toBe('delivered');
  await claude.said('approved your plan');
  await expect.poll(claude.screen).not.toContain('plan mode on');
});

test("a subagent's request outlives its parent's turn, and its notification is no prompt of the user's", async () => {
  const claude = await rig.start();
  await claude.send('mock:agent mock:bash touch sub');
  await claude.until(() => claude.texts('assistant').join().includes('Tool finished'));
  const request = await claude.request();
  expect(request).toMatchObject({ state: 'open', command: 'touch sub' });
  expect(await claude.answer(request, 'allow')).toBe('delivered');
  await claude.until(() => claude.state.status === 'idle' && claude.texts('notice').length);
  expect(fs.existsSync(claude.file('sub'))).toBe(true);
  expect(claude.texts('user')).toEqual(['mock:agent mock:bash touch sub']);
});

test.each(['looks', 'types'])("a subagent's dialog shows in the terminal once the user %s there", async (how) => {
  const claude = await rig.start();
  await claude.send('mock:agent mock:bash touch sub');
  await claude.request();
  if (how === 'types') claude.keys('\x1b[C');
  else rig.client.setPresence({ active: true, chats: [], terminals: [claude.id] });
  await dialogShows(claude);
  expect(claude.state.requests).toMatchObject([{ kind: 'approval', state: 'terminal' }]);
  await pressYes(claude);
  await claude.status('idle');
  expect(fs.existsSync(claude.file('sub'))).toBe(true);
});

test('an agent cannot answer its own request', async () => {
  const claude = await rig.start();
  await claude.send('mock:bash printenv BATON_TOKEN > token');
  await claude.answer(await claude.request(), 'allow');
  await claude.said('Tool finished');
  await claude.send('mock:bash touch never');
  const request = await claude.request();
  const agent = rig.box.connect(fs.readFileSync(claude.file('token'), 'utf8').trim());
  const answer = agent.call('answer', { id: 'own', session: claude.id, request: request.id, option: 'allow' });
  await expect(answer).rejects.toThrow('An agent may not');
  expect(agent.overview.value).toBeUndefined();
});

test('the question whether to trust a folder needs the user, and nothing is typed into it', async () => {
  const cwd = fs.mkdtempSync(path.join(rig.box.root, 'untrusted-'));
  const claude = await runSession(rig.box, rig.client, 'claude', { cwd });
  await claude.send('after the question');
  expect((await claude.request('dialog')).detail).toContain('trust');
  await expect.poll(claude.screen).toMatch(/❯\s.*No, exit/);
  await claude.press('\x1b[B', /❯\s.*No, exit/);
  await claude.press('\r', /Yes, I trust/);
  await claude.said('You said: after the question');
});

test('with hooks switched off, the session says so and types nothing', async () => {
  const claude = await runSession(rig.box, rig.client, 'claude', { args: ['--settings', '{"disableAllHooks":true}'] });
  await claude.send('never typed');
  expect((await claude.request('dialog')).detail).toContain('disableAllHooks');
  await expect.poll(() => claude.queue).toMatchObject([{ state: 'queued' }]);
});
