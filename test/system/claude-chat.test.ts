import fs from 'node:fs';
import { expect, test } from 'vitest';
import { runningIn } from '../../src/agents/claude/state-file';
import { useAgent } from '../rig/agent';

const rig = useAgent('claude');
const prompts = () => rig.box.model.prompts.map((prompt) => prompt.trimEnd());
const pidOf = (claude) => runningIn(rig.box.claudeHome).find(({ cwd }) => cwd === claude.cwd).pid;

test('an answer streams, and ends as the one item that history has', async () => {
  const claude = await rig.start({ folder: '日常 工具/my_app.v2' });
  await claude.send('mock:gate stream');
  await claude.until(() => claude.texts('assistant').join() === 'Before the gate.\n');
  await expect.poll(() => claude.state.status).toBe('working');
  expect(claude.texts('user')).toEqual(['mock:gate stream']);
  rig.box.model.release('stream');
  await claude.said('After the gate.');
  await claude.send('mock:think');
  await claude.said('Thought it over.');
  await claude.until(() => claude.state.title === 'Scripted conversation');

  expect(claude.items.map(({ kind, text, by }) => [kind, text, by])).toEqual([
    ['user', 'mock:gate stream', 'Desk'],
    ['assistant', 'Before the gate.\nAfter the gate.', undefined],
    ['user', 'mock:think', 'Desk'],
    ['thinking', 'Weighing the options.', undefined],
    ['assistant', 'Thought it over.', undefined],
  ]);
  const history = await rig.client.call('page', { session: claude.id, before: '999999999' });
  expect(history.items).toEqual(claude.items);
  expect(claude.state).toMatchObject({ unread: true, activity: 'Thought it over.' });
  rig.client.setPresence({ active: true, chats: [claude.id], terminals: [] });
  await claude.until(() => !claude.state.unread);
});

test('prompts from the chat and the terminal alternate in one conversation', async () => {
  const claude = await rig.start();
  const texts = Array.from({ length: 6 }, (_, index) => `prompt number ${index}`);
  for (const [index, text] of texts.entries()) {
    if (index % 2) await claude.send(text);
    else {
      claude.keys(text);
      await expect.poll(claude.screen).toContain(text);
      claude.keys('\r');
    }
    await claude.said(`You said: ${text}`);
  }
  expect(claude.texts('user')).toEqual(texts);
  expect(claude.texts('assistant')).toHaveLength(6);
});

test('prompts queue behind a turn, can be cancelled, and run in order', async () => {
  const claude = await rig.start();
  await claude.send('mock:gate queue');
  await claude.status('working');
  for (const text of ['one', 'never', 'two', 'three']) await claude.send(text);
  await claude.until(() => claude.queue.length === 4);
  await rig.client.call('cancelPrompt', { session: claude.id, prompt: claude.queue[1].id });
  rig.box.model.release('queue');
  await claude.said('You said: three');
  expect(prompts()).toEqual(['mock:gate queue', 'one', 'two', 'three']);
  expect(claude.queue).toEqual([]);
});

test('interrupting twice is once: the queue pauses, and the next prompt is not joined to the returned one', async () => {
  const claude = await rig.start();
  await claude.send('mock:hang');
  await expect.poll(prompts).toEqual(['mock:hang']);
  await claude.send('queued');
  await Promise.all([claude.interrupt(), claude.interrupt()]);
  await claude.status('idle');
  await claude.until(() => claude.timeline.state.value.paused);
  expect(await claude.screen()).not.toContain('Rewind');
  await rig.client.call('resumeQueue', { session: claude.id });
  await claude.said('You said: queued');
  expect(prompts()).toEqual(['mock:hang', 'queued']);
});

test('an interrupt in the terminal pauses the queue too, and keeps what was streamed', async () => {
  const claude = await rig.start();
  await claude.send('mock:gate escape');
  await claude.until(() => claude.texts('assistant').length);
  await claude.send('queued');
  claude.keys('\x1b');
  await claude.until(() => claude.timeline.state.value.paused && claude.texts('notice').includes('Interrupted'));
  expect(claude.texts('assistant').map((text) => text.trim())).toEqual(['Before the gate.']);
  await claude.send('more');
  await claude.said('You said: more');
  expect(prompts()).toEqual(['mock:gate escape', 'queued', 'more']);
});

test("the user's draft in the terminal is neither sent nor lost", async () => {
  const claude = await rig.start();
  claude.keys('half a thought');
  await claude.send('from the phone');
  await claude.said('You said: from the phone');
  await expect.poll(claude.screen).toMatch(/❯\shalf a thought/);
  expect(prompts()).toEqual(['from the phone']);

  // With the one slot taken, a second draft would push the first out.
  claude.keys('\x13');
  await expect.poll(claude.screen).toContain('stashed');
  claude.keys('another');
  await claude.send('waits');
  expect((await claude.request('dialog')).detail).toContain('draft');
  claude.keys('\x15');
  await claude.said('You said: waits');
  await expect.poll(claude.screen).toMatch(/❯\shalf a thought/);
});

test('keys that a slow Claude Code has not shown yet are not sent with the next prompt', async () => {
  const claude = await rig.start();
  await expect.poll(claude.screen).toContain('manual mode on');
  const pid = pidOf(claude);
  process.kill(pid, 'SIGSTOP');
  claude.keys('not shown yet');
  await claude.send('from the phone');
  await claude.until(() => claude.queue[0]?.state === 'sending');
  process.kill(pid, 'SIGCONT');
  await claude.said('You said: from the phone');
  expect(prompts()).toEqual(['from the phone']);
  await expect.poll(claude.screen).toMatch(/❯\snot shown yet$/m);
});

test.each([
  [120, 40],
  [45, 8],
])('any text arrives as text in a terminal of %i by %i', async (cols, rows) => {
  const claude = await rig.start({ size: { cols, rows } });
  const long = Array.from({ length: 120 }, (_, line) => `${line} ${'日本語 😀 word '.repeat(line % 70)}end`).join('\n');
  const sent = ['!touch ran', 'ends with \\', 'mail @', 'a\r\n\r\nb', 'x\x1b[201~\ry\x03z', long, 'last'];
  for (const text of sent) await claude.send(text);
  await claude.said('You said: last');
  expect(prompts()).toEqual([' !touch ran', 'ends with \\', 'mail @', 'a\n\nb', 'x[201~\nyz', long, 'last']);
  expect(fs.existsSync(claude.file('ran'))).toBe(false);
});

test('/clear moves the session to the new conversation', async () => {
  const claude = await rig.start();
  await claude.send('before');
  await claude.said('You said: before');
  const first = claude.timeline.state.value.conversation;
  await claude.send('/clear');
  await claude.send('after');
  await claude.said('You said: after');
  expect(claude.timeline.state.value.conversation).not.toBe(first);
  expect(claude.texts('user')).toEqual(['after']);
});

test('an API error ends the turn and shows as a notice', async () => {
  const claude = await rig.start();
  await claude.send('mock:error 400');
  await claude.until(() => claude.state.status === 'idle' && claude.items.some(({ error }) => error));
  expect(claude.texts('notice').join()).toContain('Scripted failure');
});

test('a dialog that Baton does not know needs the user, and no prompt is typed into it', async () => {
  const claude = await rig.start();
  await claude.send('/model');
  const dialog = await claude.request('dialog');
  await claude.send('after the dialog');
  await expect(claude.answer(dialog, 'allow')).rejects.toThrow('terminal');
  expect(claude.queue.map(({ state }) => state)).toEqual(['queued']);
  claude.keys('\x1b');
  await claude.said('You said: after the dialog');
});

test('a restart resumes the conversation with its flags, and without its first prompt', async () => {
  const settings = { hooks: { Stop: [{ hooks: [{ type: 'command', command: 'echo >> stops' }] }] } };
  const claude = await rig.start({ args: ['--settings', JSON.stringify(settings), '--verbose', 'the first prompt'] });
  await claude.said('You said: the first prompt');
  const { launch } = claude.state;
  const restart = () => rig.client.call('restart', { session: claude.id, launch });
  await Promise.all([restart(), restart()]);
  await claude.send('the second');
  await claude.said('You said: the second');
  expect(claude.texts('user')).toEqual(['the first prompt', 'the second']);
  expect(prompts()).toEqual(['the first prompt', 'the second']);
  expect(fs.readFileSync(claude.file('stops'), 'utf8')).toBe('\n\n');
  await rig.client.call('stop', { session: claude.id, launch });
  expect(claude.state.status).toBe('idle');
});

test('a crash says so, and a session with no prompt yet resumes', async () => {
  const claude = await rig.start();
  process.kill(pidOf(claude), 'SIGKILL');
  await claude.status('failed');
  expect(claude.state.reason).toMatch(/killed by signal 9.*Resume/);
  await claude.send('kept meanwhile');
  await rig.client.call('restart', { session: claude.id, launch: claude.state.launch });
  await claude.said('You said: kept meanwhile');
});
