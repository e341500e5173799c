import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { usePhoneRig } from '../rig/phone';

const rig = usePhoneRig({ agents: ['claude', 'codex', 'kimi'] });

test('the mode shows by the title and is changed, beside usage, to-dos and remote control', async () => {
  const env = { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1' };
  await rig.desk.call('config', { key: 'profiles.todos', value: { agent: 'claude', env } });
  const id = await rig.start('claude', { profile: 'todos', settings: { remote: 'on' } });
  const { page, button, send, sees } = await rig.pairedPhone(id);
  await send('mock:todo');
  await button('To-do list, 1 of 3 done').tap();
  await page.getByRole('img', { name: 'In progress' }).waitFor();
  await expect.poll(() => rig.session(id).status).toBe('idle');
  await button('Settings and usage').tap();
  await page.getByRole('combobox', { name: /mode$/i }).first().selectOption('plan');
  await expect.poll(() => page.locator('header .mode').textContent()).toBe('Plan');
  await page.getByRole('progressbar', { name: 'Context used' }).waitFor();
  await sees('Cost');
  await sees('No remote-control link came');
});

test('a usage limit offers to continue, and a timed prompt is cancelled or sent now', async () => {
  const { page, button, message, send, sees } = await rig.pairedPhone(await rig.start('claude'));
  await send('mock:limit 600');
  await button('Continue').tap();
  await page.locator('.bubble').getByText('Continue', { exact: true }).waitFor();
  await message.fill('tomorrow');
  await button('Add').tap();
  await button('Send later').tap();
  await button(/^Tomorrow/).tap();
  await sees(/Sends at .*9:00/);
  await page.locator('.pending', { hasText: 'tomorrow' }).getByRole('button', { name: 'Send now' }).tap();
  await sees('You said: tomorrow');
});

test('a limit with a known end stores a prompt for then, which can be cancelled', async () => {
  const { button, send, sees } = await rig.pairedPhone(await rig.start('codex'));
  await send('mock:limit 600');
  await button('Continue at reset').tap();
  await sees(/^Sends at/);
  expect(await button('Continue at reset').count()).toBe(0);
  await button('Cancel').tap();
  await button('Continue at reset').waitFor();
});

test('a queued prompt steers the running turn', async () => {
  const { button, send, sees } = await rig.pairedPhone(await rig.start('codex'));
  // The gate never opens, so only a prompt that cuts into this reply is answered.
  await send('mock:gate never');
  await sees('Before the gate.');
  await send('turn left');
  await button('Send now').tap();
  await sees('You said: turn left');
});

test('a conversation goes to the terminal and back, and only its holder takes input', async () => {
  const { page, button, message, send, sees } = await rig.pairedPhone(await rig.start('kimi'));
  await send('hello');
  await button('Go on').waitFor();
  expect(await page.getByRole('tab', { name: 'Terminal' }).count()).toBe(0);
  await button('Settings and usage').tap();
  await button('Open in terminal').tap();
  await page.getByRole('region', { name: 'Terminal screen' }).waitFor();
  await page.getByRole('tab', { name: 'Chat' }).tap();
  await sees('This session is in the terminal');
  expect(await message.count()).toBe(0);
  await button('Back to chat').tap();
  await message.waitFor();
});

test('a dialog opens the terminal, once', async () => {
  const cwd = path.join(rig.box.root, 'untrusted');
  fs.mkdirSync(cwd);
  await rig.desk.call('addProject', { path: cwd });
  const { id } = await rig.desk.post('start', { agent: 'claude', cwd });
  const { page, button } = await rig.pairedPhone(id);
  await page.getByRole('region', { name: 'Terminal screen' }).getByText(/trust/).first().waitFor();
  await page.getByRole('tab', { name: 'Chat' }).tap();
  await button('Open terminal').waitFor();
  expect(await page.getByRole('tab', { selected: true }).textContent()).toBe('Chat');
});

test("a tool's image shows under its call", async () => {
  const id = await rig.start('claude');
  const file_path = path.join(rig.box.project, 'icon.png');
  fs.copyFileSync('webview/phone/public/icon.png', file_path);
  const { page, send } = await rig.pairedPhone(id);
  await send(`mock:tool Read ${JSON.stringify({ file_path })}`);
  const image = page.locator('.of-tool').getByRole('img', { name: 'Image 1' });
  await expect.poll(() => image.evaluate((img) => img.naturalWidth)).toBeGreaterThan(0);
});
