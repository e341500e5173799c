import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { useAgent } from '../rig/agent';
import { makeSandbox, ROOT } from '../rig/sandbox';
import { runSession } from '../rig/session';

/** A chat, and a file that is written once allowed. */
async function work(agent) {
  await agent.send('hello');
  await agent.said('You said: hello');
  await agent.send('mock:write a.txt');
  const request = await agent.request();
  expect(request.diff?.patch ?? request.command).toContain('world');
  await agent.answer(request, 'allow');
  await agent.said('Tool finished');
  expect(fs.readFileSync(agent.file('a.txt'), 'utf8')).toBe('hello\nworld\n');
  await agent.send('mock:error 400');
  await agent.until(() => agent.state.status === 'idle' && agent.texts('notice').join().includes('Scripted failure'));
  expect((await agent.commands()).length).toBeGreaterThan(0);
}

async function type(rig, agent, text) {
  await agent.insist(`\x15${text}`, async () => (await agent.screen()).includes(text), 1000);
  await agent.insist('\r', () => rig.box.model.prompts.join().includes(text), 1000);
}

describe.each(['copilot', 'kimi'])('%s', (id) => {
  const rig = useAgent(id);

  test('works in the chat, changes mode, and hands over and back with nothing twice', async () => {
    const agent = await rig.start();
    const call = (command, more) =>
      rig.client.call(command, { session: agent.id, launch: agent.state.launch, ...more });
    await work(agent);
    expect(agent.state.can).toMatchObject({ images: true, handover: true, terminal: false });
    const before = agent.items;
    await call('handOver', { to: 'terminal' });
    await expect.poll(agent.screen).toMatch(/You said: hello|Trust this project/);
    await agent.press('\r', /Trust this project/);
    await expect.poll(agent.screen).toContain('You said: hello');
    await type(rig, agent, 'typed there');
    await expect.poll(agent.screen).toContain('You said: typed there');
    await rig.stored('typed there', 'You said: typed there');
    await call('handOver', { to: 'chat' });
    await agent.said('You said: typed there');
    expect(agent.items.slice(before.length).map(({ text }) => text)).toEqual([
      expect.stringMatching(/^Continued in the terminal.*cannot see requests/),
      'typed there',
      'You said: typed there',
    ]);
    await call('configure', { setting: 'mode', value: 'plan' });
    await agent.until(() => agent.state.mode === 'Plan');
  });
});

describe('gemini', () => {
  const rig = useAgent('gemini');

  test('takes an image, a model and a mode, and its saved settings stay', async () => {
    const saved = () => fs.readFileSync(`${rig.box.home}/.gemini/settings.json`, 'utf8');
    const before = saved();
    // As users run it: in a second process, which the first one starts.
    const agent = await rig.start({ env: { GEMINI_CLI_NO_RELAUNCH: '' } });
    await rig.client.call('configure', { session: agent.id, setting: 'model', value: 'gemini-2.5-pro' });
    await rig.client.call('configure', { session: agent.id, setting: 'mode', value: 'autoEdit' });
    const data = fs.readFileSync(`${ROOT}/media/icon.png`);
    const { file } = await rig.client.call('upload', {
      session: agent.id,
      id: 'icon',
      name: 'icon.png',
      size: data.length,
      offset: 0,
      bytes: new Uint8Array(data),
    });
    await rig.client.post('prompt', { session: agent.id, text: 'look', files: [file.id] });
    await agent.said('[images: 1]');
    expect(agent.items).toMatchObject([{ text: 'look', images: [{ mime: 'image/png' }] }, { kind: 'assistant' }]);
    expect(JSON.stringify(rig.box.model.requests.at(-1))).toContain('gemini-2.5-pro');
    await expect.poll(() => agent.state.mode).toBe('Auto Edit');
    expect(saved()).toBe(before);
    expect(agent.timeline.state.value.usage).toMatchObject({ inputTokens: 1200, contextLeft: 100 });
  });
});

describe('grok', () => {
  const rig = useAgent('grok');

  test('shares one live conversation with its own UI', async () => {
    const agent = await rig.start();
    await work(agent);
    await expect.poll(agent.screen).toContain('Scripted failure');
    await type(rig, agent, 'mock:write b.txt');
    await agent.request();
    await expect.poll(agent.screen).toMatch(/allow all edits/i);
    await agent.press('\r', /allow all edits/i);
    await agent.until(() => agent.state.status === 'idle' && agent.texts('assistant').length === 3);
    expect(agent.texts('user')).toEqual(['hello', 'mock:write a.txt', 'mock:error 400', 'mock:write b.txt']);
    expect(fs.existsSync(agent.file('b.txt'))).toBe(true);

    const shown = agent.items;
    await rig.client.call('restart', { session: agent.id, launch: agent.state.launch });
    await agent.send('again');
    await agent.said('You said: again');
    expect(agent.items.slice(0, -2)).toEqual(shown);
  });
});

test.each([
  ['gemini', ['GEMINI_API_KEY', 'GOOGLE_GEMINI_BASE_URL'], '.gemini/settings.json', '{}'],
  ['grok', ['XAI_API_KEY'], '.grok/config.toml', 'features.remote_fetch = false'],
])('a signed-out %s needs the user in the terminal', async (id, variables, settings, left) => {
  const box = await makeSandbox({ agents: [id] });
  onTestFinished(() => box.close());
  for (const name of variables) delete box.env[name];
  fs.writeFileSync(`${box.home}/${settings}`, left);
  await box.baton('start');
  const agent = await runSession(box, box.connect(), id);
  expect((await agent.request('dialog')).detail).toContain('not signed in');
  await expect.poll(agent.screen).toContain(`Press Enter to run: ${id}`);
  expect(agent.state).toMatchObject({ status: 'needs-you', can: { terminal: true } });
});
