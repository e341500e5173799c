import { expect, test } from 'vitest';
import { usePhoneRig } from '../rig/phone';

const rig = usePhoneRig();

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

test('a usage limit offers to continue at its reset, and a timed prompt is cancelled or sent now', async () => {
  const { page, button, message, send, sees } = await rig.pairedPhone(await rig.start('claude'));
  await send('mock:limit 600');
  await button(/^Continue( at reset)?$/).waitFor();
  await button(/^Continue( at reset)?$/).tap();
  await page.locator('.bubble').getByText('Continue', { exact: true }).waitFor();
  await message.fill('tomorrow');
  await button('Add').tap();
  await button('Send later').tap();
  await button(/^Tomorrow/).tap();
  await sees(/Sends at .*9:00/);
  await page.locator('.pending', { hasText: 'tomorrow' }).getByRole('button', { name: 'Send now' }).tap();
  await sees('You said: tomorrow');
});
