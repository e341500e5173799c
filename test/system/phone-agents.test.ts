import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { usersServer } from '../rig/opencode';
import { usePhoneRig } from '../rig/phone';
import { ROOT } from '../rig/sandbox';

const rig = usePhoneRig();
const sessions = () => rig.desk.overview.value.sessions;
const program = (name, script) => {
  const file = path.join(rig.box.bin, name);
  fs.writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  onTestFinished(() => fs.rmSync(file));
};
async function configure(key, value) {
  await rig.desk.call('config', { key, value });
  onTestFinished(async () => void (await rig.desk.call('config', { key, value: null })));
}

async function openPhone() {
  const phone = await rig.pairedPhone();
  onTestFinished(
    async () => void (await Promise.all(sessions().map(({ id }) => rig.desk.call('remove', { session: id })))),
  );
  const picker = (name) => phone.page.getByRole('combobox', { name, exact: true });
  const inSheet = (name) => phone.page.getByRole('dialog').getByRole('button', { name, exact: true });
  return { ...phone, picker, inSheet, first: phone.page.getByRole('textbox', { name: 'First message' }) };
}

test('two taps start the usual agent in the latest project', async () => {
  const { button, sees } = await openPhone();
  await button('New session').tap();
  await button('Start').tap();
  await sees('No messages yet');
  await expect.poll(sessions).toMatchObject([{ agent: 'claude', cwd: rig.box.project }]);
});

test('a first message and its choices outlive a reload and a refusal, and reach the agent', async () => {
  await configure('profiles.other', { agent: 'claude', env: { ANTHROPIC_API_KEY: rig.box.env.ANTHROPIC_API_KEY } });
  const { page, button, sees, picker, first } = await openPhone();
  await button('New session').tap();
  await picker('Agent').selectOption('Claude Code · other');
  await first.fill('precious words');
  await button(/^Options/).tap();
  await picker('Permission mode').selectOption('acceptEdits');
  await picker('Model').selectOption('Other…');
  const model = page.getByRole('textbox', { name: 'Model name' });
  await model.fill('--flag');
  await button('Start').tap();
  await sees('start with a dash');
  await model.fill('sonnet');

  await page.reload();
  await button(/^Options.*Accept edits.*Sonnet/i).waitFor();
  expect([await first.inputValue(), await picker('Agent').inputValue()]).toEqual(['precious words', 'claude/other']);
  await button('Start').tap();
  await sees('You said: precious words');
  expect(rig.box.model.requests.some((request) => request.model.includes('sonnet'))).toBe(true);
  await page
    .getByRole('banner')
    .getByText(/Accept edits/i)
    .waitFor();

  await button('Back').tap();
  await button('New session').tap();
  await button('Options Your defaults').waitFor();
  expect(await first.inputValue()).toBe('');
});

test("a browsed folder becomes a project, and the agent's question whether to trust it opens the terminal", async () => {
  const folder = path.join(rig.box.home, 'code/日常 工具');
  fs.mkdirSync(path.join(folder, '.git'), { recursive: true });
  fs.symlinkSync(folder, path.join(rig.box.home, 'code/link'));
  onTestFinished(() => rig.desk.call('removeProject', { path: folder }));
  const { page, button, sees, picker, first } = await openPhone();
  await button('New session').tap();
  await first.fill('after the dialog');
  await picker('Project').selectOption('Another folder…');
  await button('code').waitFor();
  await page.getByRole('textbox', { name: 'Folder' }).fill('~/nowhere');
  await button('Go').tap();
  await sees('There is no folder');
  await button('Back to home').tap();
  await button('code').tap();
  await button('link Git').tap();
  await button('Use this folder').tap();
  await expect.poll(() => picker('Project').inputValue()).toBe(folder);
  await button('Start').tap();

  await page.getByRole('tab', { name: 'Terminal', selected: true }).waitFor();
  await sees(/trust this folder/);
  await page.getByRole('tab', { name: 'Chat' }).tap();
  await sees('after the dialog');
  await sees('Waiting in the terminal');
});

test('installed agents come first, and a missing one is installed in a terminal after its command was shown', async () => {
  await configure('agents.mine', { kind: 'terminal', command: 'cat', label: 'My own' });
  program('npm', 'echo "added $3"; read line');
  const { page, button, sees, picker } = await openPhone();
  await button('New session').tap();
  const installed = picker('Agent').locator('optgroup').first().locator('option');
  await expect.poll(() => installed.allTextContents()).toEqual(['Claude Code', 'My own', 'Shell', 'Demo (scripted)']);
  await picker('Agent').selectOption('antigravity/');
  await sees('baton config agents.antigravity.enabled true');
  await picker('Agent').selectOption('gemini/');
  await sees('npm install -g @google/gemini-cli');
  expect([await button('Start').count(), sessions()]).toEqual([0, []]);
  await button('Install').tap();
  await page.locator('.xterm').getByText('added @google/gemini-cli').waitFor();
  expect(await page.locator('.screen').evaluate((screen) => screen.scrollWidth - screen.clientWidth)).toBe(0);
});

test('the Agents screen tells ready, missing, broken and off apart, and signs in', async () => {
  program('gemini', 'echo "libfoo.so: cannot open" >&2; exit 127');
  const { page, button, sees, inSheet } = await openPhone();
  const details = async (name) => {
    await button(name).tap();
    return page.getByRole('dialog').innerText();
  };
  const close = async () => {
    await inSheet('Close').tap();
    await page.waitForURL((url) => !url.hash.includes('sheet'));
  };
  await button('Agents').tap();
  expect(await details(/^Gemini.*Does not start/)).toContain('libfoo.so: cannot open');
  await close();
  expect(await details(/Copilot/)).toMatch(/Not installed.*npm install -g.*was not found/s);
  await close();
  expect(await details(/^Antigravity/)).toMatch(/Off.*Agents view.*consumer plans/s);
  await close();

  const { agents } = await rig.desk.call('doctor', { agent: 'claude' });
  const shown = await details(/^Claude Code Ready/);
  for (const fact of [agents[0].version, agents[0].path, 'Claude Code says', 'claude auth login']) {
    expect(shown).toContain(fact);
  }
  await inSheet('Sign in').tap();
  await sees('sign-in-claude');
  await page
    .locator('.xterm')
    .getByText(/sign in|log ?in/i)
    .first()
    .waitFor();
});

test("the user's own server is joined, and the phone never stores its password", async () => {
  program('opencode', `exec '${ROOT}/test/agents/node_modules/.bin/opencode' "$@"`);
  const { url, api } = await usersServer(rig.box, 'open sesame');
  const { page, button, sees, picker, first } = await openPhone();
  await page.evaluate(() => {
    const { setItem } = Storage.prototype;
    window.stored = '';
    Storage.prototype.setItem = function (key, value) {
      window.stored += value;
      setItem.call(this, key, value);
    };
  });
  await button('New session').tap();
  await picker('Agent').selectOption('OpenCode');
  await button(/^Options/).tap();
  await page.getByLabel('Join a server').fill(url);
  await page.getByLabel('Password').fill('open barley');
  await first.fill('joined');
  await button('Start').tap();
  await sees('refused the password');
  await page.getByLabel('Password').fill('open sesame');
  await button('Start').tap();
  // Its UI and its first turn are each a cold start, and too long for one wait on a busy machine.
  await expect.poll(() => sessions()[0]?.status).toMatch(/idle|working/);
  await sees('You said: joined');
  expect(await api.get('/session')).toMatchObject(sessions().map(({ conversation }) => ({ id: conversation })));
  const stored = await page.evaluate(() => window.stored);
  expect([stored.includes(url), stored.includes('sesame')]).toEqual([true, false]);
});

test('a session whose agent shows no terminal has no Terminal tab, even by its address', async () => {
  program('gemini', `exec '${ROOT}/test/agents/node_modules/.bin/gemini' "$@"`);
  const id = await rig.start('gemini');
  const { page, origin, message } = await rig.pairedPhone(id);
  await page.goto(`${origin}/#session=${id}&tab=terminal`);
  await message.waitFor();
  expect([rig.session(id).can.terminal, await page.getByRole('tab', { name: 'Terminal' }).count()]).toEqual([false, 0]);
});
