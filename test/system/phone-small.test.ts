import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { envelope } from '../../src/protocol/envelope';
import { usePhoneRig } from '../rig/phone';

const rig = usePhoneRig({ agents: false });
const SMALL = { viewport: { width: 320, height: 568 }, reducedMotion: 'reduce' };

test('the keyboard never loses its place between screens, tabs and sheets', async () => {
  await rig.start('demo');
  const { page, button } = await rig.pairedPhone(undefined, SMALL);
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  const press = async (control, key, next) => {
    await control.press(key);
    await expect.poll(focused).toBe(next);
  };
  await press(button(/^demo/), 'Enter', 'demo');
  await press(page.getByRole('tab', { name: 'Chat' }), 'ArrowRight', 'Changes');
  await press(button('Files'), 'Enter', 'Files');
  await page.goBack();
  await button('Session menu').press('Enter');
  await press(button('Rename'), 'Enter', 'Name');
  await press(page.keyboard, 'Escape', 'Session menu');
  await page.waitForURL((url) => !url.hash.includes('sheet'));
  await press(button('Back'), 'Enter', 'Nothing needs you');
});

test('a confirmation, the menu and the reason why an action failed are in sight', async () => {
  const { page, network, button, sees } = await rig.pairedPhone(await rig.start('demo'), SMALL);
  const bottomOf = (element) => element.evaluate((each) => each.getBoundingClientRect().bottom);
  await button('Set up').tap();
  await button('Unpair').tap();
  expect(await bottomOf(button('Unpair this device'))).toBeLessThan(568);
  await button('Close').tap();
  await page.waitForURL((url) => !url.hash.includes('sheet'));
  await button('Session menu').tap();
  expect(await bottomOf(button('Remove'))).toBeLessThan(568);
  network.cut();
  await sees('Offline since');
  await button('Stop').tap();
  expect(await bottomOf(page.getByRole('dialog').getByRole('alert'))).toBeLessThan(568);
});

test('a file’s name in the chat opens it at its line, or is searched for, and leaves the chat as it was', async () => {
  fs.mkdirSync(path.join(rig.box.project, 'src'));
  fs.writeFileSync(path.join(rig.box.project, 'src/cart.ts'), 'one\ntwo\n');
  const id = await rig.demoWith([
    { kind: 'user', text: envelope('codex', 'Look at the cart.') },
    { kind: 'assistant', text: `See \`${rig.box.project}/src/cart.ts:2\`, that is \`cart.ts\`.` },
  ]);
  const { page, button, sees } = await rig.pairedPhone(id, SMALL);
  const message = () => page.getByText('Look at the cart.').evaluate((each) => getComputedStyle(each).font);
  const before = await message();
  await page.getByRole('link', { name: /cart.ts:2/ }).tap();
  expect(await page.locator('.sought code').textContent()).toBe('two');
  await button('Back').tap();
  await page.getByRole('link', { name: 'cart.ts', exact: true }).tap();
  await sees('There is no cart.ts');
  await button(/^cart\.ts/).tap();
  await sees(/^two$/);
  expect(await message()).toBe(before);
});

test('turning the phone keeps the chat at its end', async () => {
  const items = Array.from({ length: 12 }, (_, n) => ({ kind: 'assistant', text: `${'Some words. '.repeat(30)}${n}` }));
  const { page, sees } = await rig.pairedPhone(await rig.demoWith(items), SMALL);
  await sees(/11$/);
  await page.setViewportSize({ width: 700, height: 320 });
  const below = () => page.getByRole('log').evaluate((log) => log.scrollHeight - log.scrollTop - log.clientHeight);
  await expect.poll(() => page.locator('.app').evaluate((app) => app.offsetHeight)).toBe(320);
  await expect.poll(below).toBeLessThan(2);
});
