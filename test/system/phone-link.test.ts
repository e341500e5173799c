import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { MAX_QUEUED_PROMPTS } from '../../src/protocol/limits';
import { usePhoneRig } from '../rig/phone';

const rig = usePhoneRig();
const sent = (text) => rig.box.model.prompts.filter((prompt) => prompt === text).length;

async function allowOffline({ network, button, send, sees }) {
  await send('play');
  await button('Allow').waitFor();
  network.cut();
  await sees('Offline since');
  await button('Allow').tap();
  await sees('Sending as soon as');
}

test('a prompt written offline is kept across a reload, and sent once', async () => {
  const id = await rig.start('claude');
  const { page, network, message, send, sees } = await rig.pairedPhone(id, { insecure: true });
  network.cut();
  await sees('Offline since');
  await send('written offline');
  await sees('Waiting for the connection');
  await message.fill('half a thought');

  // Only the app's files get through.
  const blockSockets = () => {
    window.WebSocket = new Proxy(WebSocket, {
      construct: (Real, [url]) => new Real(window.name === 'back' ? url : `${url}-closed`),
    });
  };
  await page.addInitScript(blockSockets);
  // This page too, which may dial again before it reloads.
  await page.evaluate(blockSockets);
  network.up = true;
  await Promise.all([page.waitForEvent('load'), page.evaluate(() => void setTimeout(() => location.reload()))]);
  await sees('Waiting for the connection');
  await sees('written offline');
  expect(sent('written offline')).toBe(0);

  await page.evaluate(() => (window.name = 'back'));
  await sees('You said: written offline');
  expect(await page.locator('.bubble').allTextContents()).toEqual(['written offline']);
  expect(sent('written offline')).toBe(1);
  expect(await message.inputValue()).toBe('half a thought');
});

test('a prompt whose acknowledgement is lost arrives once, in one bubble', async () => {
  const id = await rig.start('claude');
  const { page, network, send, sees } = await rig.pairedPhone(id);
  await sees('No messages yet');
  network.replies = false;
  await send('only once');
  await expect.poll(() => sent('only once')).toBe(1);
  network.cut();
  network.up = true;
  await sees('You said: only once');
  await send('and then');
  await sees('You said: and then');
  expect(await page.locator('.bubble').allTextContents()).toEqual(['only once', 'and then']);
  expect(sent('only once')).toBe(1);
});

test('an answer given offline shows as sending, then as delivered or too late', async () => {
  const id = await rig.start('demo');
  const phone = await rig.pairedPhone(id);
  const { network, button, sees } = phone;
  await allowOffline(phone);
  network.up = true;
  await sees('Delivered');
  await sees('That was a whole turn');

  await allowOffline(phone);
  await rig.desk.post('answer', { session: id, request: rig.session(id).requests[0].id, option: 'deny' });
  network.up = true;
  await sees('Too late');
  await sees('You denied the command');
  await button('Dismiss').tap();
  await expect.poll(() => button('Dismiss').count()).toBe(0);
});

test('an answer that outlives the app still shows as delivered or too late', async () => {
  const id = await rig.start('demo');
  const phone = await rig.pairedPhone(id, { insecure: true });
  const { page, network, sees } = phone;
  const allowAndQuit = async () => {
    await allowOffline(phone);
    await page.goto('about:blank');
    network.up = true;
  };
  await allowAndQuit();
  await page.goBack();
  await sees('Delivered');
  await sees('That was a whole turn');

  await allowAndQuit();
  await rig.desk.post('answer', { session: id, request: rig.session(id).requests[0].id, option: 'deny' });
  await page.goBack();
  await sees('Too late');
});

test('after a crash of the host, a prompt in doubt is sent again only by the user', async () => {
  const id = await rig.start('demo');
  const { page, button, sees } = await rig.pairedPhone(id);
  await rig.box.baton('stop');
  await sees('Offline since');
  const file = path.join(rig.box.paths.sessions, id, 'session.json');
  const queue = [{ id: 'p', text: 'in doubt', by: 'Desk', state: 'sending' }];
  fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file, 'utf8')), ended: null, queue }));
  await rig.box.baton('start');
  rig.desk.wake();
  await button('Resume').tap();
  await sees('may not have got this');
  await button('Send again').tap();
  await button('Allow').waitFor();
  expect(await page.locator('.bubble').allTextContents()).toEqual(['in doubt']);
});

test('a prompt that a full queue refuses goes back into the composer', async () => {
  const session = await rig.start('demo');
  const { button, message, send, sees } = await rig.pairedPhone(session);
  await send('play');
  await button('Allow').waitFor();
  for (let n = 0; n < MAX_QUEUED_PROMPTS; n++) await rig.desk.post('prompt', { session, text: `Prompt ${n}` });
  await send('one too many');
  await sees('Not sent.');
  await message.fill('begun since');
  await button('Edit').tap();
  await expect.poll(() => message.inputValue()).toBe('begun since\n\none too many');
});

test('a refused prompt keeps its text, even when its session is gone', async () => {
  const id = await rig.start('demo');
  const { page, network, button, send, sees } = await rig.pairedPhone(id);
  network.cut();
  await send('precious words');
  await rig.desk.call('remove', { session: id });
  network.up = true;
  await sees('Not sent.');
  await button(/^Back(,|$)/).tap();
  await button('New session').waitFor();
  await page.reload();
  await button('New session').waitFor();
  await sees('precious words');
  await button('Discard').tap();
  await expect.poll(() => page.getByText('precious words').count()).toBe(0);
});

test('a used link says so, and the short code pairs instead', async () => {
  const first = await rig.newPhone();
  const link = await first.link();
  await first.page.goto(link);
  await first.sees('Nothing needs you');

  const { page, origin, button, sees } = await rig.newPhone({ insecure: true });
  await page.goto(origin + '/' + new URL(link).hash);
  await sees('has already been used');
  const { code } = await rig.desk.call('pair', {});
  await page.getByRole('textbox', { name: 'Pairing code' }).fill('AAAA-AAAA');
  await button('Pair').tap();
  await expect.poll(() => page.getByRole('alert').count()).toBe(2);
  await page.getByRole('textbox', { name: 'Pairing code' }).fill(code.toLowerCase());
  await page.keyboard.press('Enter');
  await sees('Nothing needs you');
});

test('a link that found no host can be tried again in an open tab', async () => {
  const id = await rig.start('demo');
  const { page, origin, network, link, button, message, sees } = await rig.newPhone();
  await page.goto(origin);
  await sees('Pair with your computer');
  network.cut();
  await page.goto(await link(id));
  await sees('cannot be reached');
  network.up = true;
  await button('Try again').tap();
  await message.waitFor();
  expect(page.url()).not.toContain('pair=');
});

test('a revoked phone is told at once and keeps nothing', async () => {
  const id = await rig.start('demo');
  const { page, message, sees } = await rig.pairedPhone(id);
  await message.fill('a secret draft');
  await rig.desk.call('revoke', { device: 'all' });
  await sees('it was revoked');
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
  await page.reload();
  await sees('Pair with your computer');
});

test('the back button closes a sheet, then leaves the session', async () => {
  const id = await rig.start('demo');
  const { page, button, message, sees } = await rig.pairedPhone(id);
  await button('Session menu').tap();
  await page.getByRole('dialog').waitFor();
  await page.goBack();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(await message.isVisible()).toBe(true);
  await page.goBack();
  await sees('Nothing needs you');
});

test('the first usable screen takes one request, one socket and under 60 kB, pairing included, with gzip alone', async () => {
  const id = await rig.start('claude');
  const { page, network, link, send, sees } = await rig.newPhone({ insecure: true });
  const sockets = [];
  page.on('websocket', (socket) => sockets.push(socket));
  // What the page goes on to fetch never arrives, and the screen must work without it.
  await page.route('**/assets/**', () => {});
  await page.goto(await link(id));
  await sees('No messages yet');
  expect(sockets).toHaveLength(1);
  expect(network.bytes).toBeLessThan(60_000);
  await send('hello');
  await sees('You said: hello');
});
