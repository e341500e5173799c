import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { check } from '../rig/axe';
import { storeConversation } from '../rig/past';
import { usePhoneRig } from '../rig/phone';

const rig = usePhoneRig();
const STILL = { reducedMotion: 'reduce' };

/** Gives `visit`, which taps a button, waits for a text and checks the screen. */
const tour =
  ({ page, button, sees }) =>
  async (name, text) => {
    await button(name).tap();
    await sees(text);
    await check(page, text);
  };

test('New session, Agents and History have no serious violation', async () => {
  fs.mkdirSync(path.join(rig.box.home, 'code/.git'), { recursive: true });
  const titles = ['Fix the flaky login test', 'Add paging to the orders endpoint and its client', 'Bump deps', 'Why?'];
  titles.forEach((title, n) => {
    storeConversation(rig.box, { cwd: rig.box.project, prompts: [title], age: n * 9e6 });
    if (n < 2) storeConversation(rig.box, { cwd: '/home/me/code/website', prompts: [title], age: 2e8 });
  });
  const phone = await rig.pairedPhone(undefined, STILL);
  const { page, button, sees } = phone;
  const visit = tour(phone);
  const choose = async (name, option, text) => {
    await page.getByRole('combobox', { name, exact: true }).selectOption(option);
    await sees(text);
    await check(page, text);
  };
  await check(page, 'Home');
  await visit('New session', 'Your defaults');
  await visit(/^Options/, 'Permission mode');
  await choose('Model', 'Other…', 'Model name');
  await choose('Agent', 'opencode/', 'Installing runs');
  await choose('Project', 'Another folder…', 'Up to');
  await button('Close').tap();
  await page.waitForURL((url) => !url.hash);

  await visit('Agents', /^Ready/);
  await visit(/^Claude Code/, 'Signing in runs');
  await page.goBack();
  await visit(/^Antigravity/, 'Switch it on');
  await page.goBack();
  await visit(/^Codex/, 'was not found');
  await page.goBack();
  await button('Back').tap();

  await visit('History', 'All in project');
  await visit('All in project', 'Why?');
  await visit(/^Bump deps/, 'Answer to Bump deps');
});

test('a session, its cards, its terminal and its menu have no serious violation', async () => {
  const id = await rig.start('claude', { settings: { mode: 'default' } });
  const phone = await rig.pairedPhone(id, STILL);
  const { page, network, button, send, sees } = phone;
  const visit = tour(phone);
  const prompt = async (text, shown) => {
    await expect.poll(() => rig.session(id).status).toBe('idle');
    await send(text);
    await sees(shown);
    await check(page, text);
  };
  const code =
    '```js\\n// Note\\nconst long = await call("a line that is far wider than any phone can show", 42);\\n```';
  await prompt(
    `mock:say # Title\\n[A link](https://example.com)\\n\\n${code}\\n\\n| a | b |\\n|-|-|\\n| 1 | 2 |\\n\\n- [x] done`,
    /^Title$/,
  );
  await prompt('mock:todo', 'Tool finished');
  const panel = async (name) => {
    await button(name).tap();
    await page.locator('.popover').waitFor();
    await check(page, String(name));
  };
  await panel(/^To-do list/);
  await panel('Settings and usage');
  await phone.message.fill('/co');
  await panel('Add');
  await visit('Send later', 'In an hour');
  await page.keyboard.press('Escape');
  await phone.message.fill('/com');
  await page.getByRole('listbox').waitFor();
  await check(page, 'Completion');
  await prompt('mock:ask', 'Choose any');
  await button('Deny').tap();
  await prompt('mock:write notes.txt', 'Deny with a reason');
  await visit(/^Back,|^Back$/, '1 session needs you');
  await page
    .getByRole('group', { name: 'Write a file' })
    .getByRole('button', { name: /^claude/ })
    .tap();
  await visit('Allow', 'Delivered');

  await page.getByRole('tab', { name: 'Terminal' }).tap();
  await page.locator('.xterm').getByText('notes.txt').first().waitFor();
  await check(page, 'Terminal');
  await page.getByRole('tab', { name: 'Chat' }).tap();
  await visit('Session menu', 'Restart');
  await visit('Rename', 'Rename session');
  await page.goBack();
  await button('Session menu').tap();
  await visit('Remove', 'Your files stay');
  await page.goBack();
  await button('Session menu').tap();
  await visit(/^Stop/, 'This session has ended');
  network.cut();
  await sees('Offline since');
  await check(page, 'Offline');
});

test('the settings, and the two columns of a tablet, have no serious violation', async () => {
  const phone = await rig.pairedPhone(undefined, STILL);
  const visit = tour(phone);
  await visit('Settings', 'Paired with');
  await visit('Pair another device', 'It works once');
  await visit('Unpair', 'is erased');
  await phone.page.goBack();
  await phone.page.setViewportSize({ width: 1100, height: 800 });
  await phone.sees('No session is open');
  await check(phone.page, 'Tablet');
  await visit('Agents', 'Installed');
});

test('pairing has no serious violation', async () => {
  const { page, origin } = await rig.newPhone({ insecure: true, ...STILL });
  await page.goto(origin);
  await page.getByRole('textbox').waitFor();
  await check(page, 'Pairing');
});
