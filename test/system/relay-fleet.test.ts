// Two machines that nothing can dial, a relay with real TLS, and one phone.
import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { machineSeed } from '../../src/bridge/relay/keys';
import { parseInvite } from '../../src/bridge/relay/member';
import { parseLink } from '../../src/seal/link';
import { connectRelay } from '../../src/seal/relay';
import { behindNat } from '../rig/behind-nat';
import { launchBrowser, openPhone } from '../rig/browser';
import { freePort } from '../rig/https';
import { messagesOf, sending } from '../rig/messages';
import { joinNetwork, NO_NAMESPACE } from '../rig/network';
import { startPushService, usePushService } from '../rig/push';
import { makeRelay } from '../rig/relay';
import { makeSandbox } from '../rig/sandbox';
import { watchSession } from '../rig/session';

const ADDRESS = '10.77.0.1';
const NAMES = ['laptop-marigold', 'server-juniper'];

/** Every subject and payload that passes the relay, as it sees them behind TLS. */
async function capture(node, invite) {
  const tap = await connectRelay(WebSocket, `http://${node}`, machineSeed(parseInvite(invite).secret));
  onTestFinished(() => tap.close());
  const seen = [];
  const callback = (_, message) => message && seen.push(Buffer.from(message.subject), Buffer.from(message.data));
  for (const subject of ['up.*.*', 'dn.*.*']) tap.subscribe(subject, { callback });
  await tap.flush();
  return seen;
}

test('a phone approves on two machines behind NAT, their agents talk, and the relay reads none of it', async ({
  skip,
}) => {
  skip(Boolean(NO_NAMESPACE), NO_NAMESPACE);
  onTestFinished(joinNetwork('relay0', ADDRESS));
  const [port, node] = [await freePort(), `127.0.0.1:${await freePort()}`];
  const relay = await makeRelay(`${ADDRESS}:${port}`, [node]);
  onTestFinished(relay.close);
  await relay.start();
  await expect.poll(() => relay.log).toContain('certificate obtained successfully');
  const captured = await capture(node, relay.invite);
  const authority = path.join(relay.dir, 'caddy/data/pki/authorities/local');
  await expect(connectRelay(WebSocket, relay.url, machineSeed(parseInvite(relay.invite).secret))).rejects.toThrow(
    /certificate.*NODE_EXTRA_CA_CERTS/,
  );

  const machines = await Promise.all(
    NAMES.map(async (name, at) => {
      const box = await makeSandbox();
      const network = await behindNat(box, at + 1, port, { NODE_EXTRA_CA_CERTS: `${authority}/root.crt` });
      onTestFinished(() => box.close().finally(network.close));
      const { id } = await box.baton('run', 'claude', '--name', name, '--detach', '--json');
      const { url } = await box.baton('relay', 'join', relay.invite, '--json');
      const session = watchSession(box.connect(), id);
      await session.status('idle');

      const own = Number(new URL((await box.baton('status', '--json')).url).port);
      expect(network.listening()).toEqual(['127.0.0.1']);
      await expect(once(net.connect(own, network.address), 'connect')).rejects.toMatchObject({ code: 'EACCES' });
      return { box, name, url, session };
    }),
  );

  const { publicKey } = new X509Certificate(fs.readFileSync(`${authority}/intermediate.crt`));
  const pin = createHash('sha256').update(publicKey.export({ type: 'spki', format: 'der' }));
  const browser = await launchBrowser([`--ignore-certificate-errors-spki-list=${pin.digest('base64')}`]);
  onTestFinished(() => browser.close());
  const page = await openPhone(browser);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (line) => /Content.Security.Policy|\/socket/.test(line.text()) && faults.push(line.text()));

  async function approve({ box, session }, file) {
    await session.send(`mock:bash echo periwinkle > ${file}; cat ${file}`);
    await page.getByRole('group').filter({ hasText: file }).getByRole('button', { name: 'Allow', exact: true }).tap();
    await expect.poll(() => fs.existsSync(path.join(box.project, file))).toBe(true);
    await session.status('idle');
  }
  for (const machine of machines) {
    await page.goto(machine.url);
    await page.getByText(machine.name).first().waitFor();
  }
  for (const machine of machines) await approve(machine, `approved-on-${machine.name}`);

  // One scan gives the phone the new key for both machines, and pairs nothing.
  const phonesOf = async ({ box }) => (await box.baton('devices', '--json')).filter(({ peer }) => !peer);
  const devices = () => Promise.all(machines.map(phonesOf));
  const [[first], [second]] = await devices();
  const [laptop, server] = machines;
  await laptop.box.baton('link', (await server.box.baton('link', '--json')).url);
  const { url: newKey } = await relay.command('rekey');
  await expect.poll(() => page.getByText('Out of reach · last seen').count()).toBe(2);
  await expect
    .poll(() => page.getByRole('alert').allInnerTexts())
    .toEqual([expect.stringContaining('key has changed')]);
  await page.getByRole('button', { name: 'Scan the new code' }).tap();
  await page.getByRole('textbox', { name: 'Pairing code' }).fill(newKey);
  await page.getByRole('button', { name: 'Pair', exact: true }).tap();
  await approve(laptop, 'approved-with-the-new-key');
  await expect.poll(devices).toMatchObject([first, second].map(({ id }) => [{ id, online: true }]));
  expect(newKey).toContain(parseLink((await server.box.baton('pair', '--json')).url).relay);

  expect(await server.box.baton('devices')).toContain('(messages only)');

  const [{ agents }] = await laptop.box.baton('links', '--json');
  await laptop.session.send(sending('mcp__baton__send_message', agents[0], 'The quince is built.'));
  await page.getByRole('group').filter({ hasText: 'quince' }).getByRole('button', { name: 'Allow', exact: true }).tap();
  await server.session.said('The quince is built.');
  expect(messagesOf(server.session)).toEqual([[expect.stringContaining(laptop.name), 'The quince is built.']]);

  // The installed app pairs by a link from this one, since a short code names no machine.
  await page.getByRole('button', { name: 'Settings' }).first().tap();
  await page.getByRole('dialog').getByRole('button', { name: os.hostname() }).first().tap();
  await page.getByRole('button', { name: 'Pair another device' }).tap();
  const link = await page.getByText(/#pair=/).textContent();
  const copy = await page.getByRole('button', { name: 'Copy code' }).boundingBox();
  expect(copy.x + copy.width).toBeLessThan(page.viewportSize().width);
  const worker = await page.evaluate(async () => (await navigator.serviceWorker.ready).active.scriptURL);
  expect(worker).toBe(`${relay.url}/relay-worker.js`);
  const app = await openPhone(browser);
  await app.goto(relay.url);
  const code = app.getByRole('textbox', { name: 'Pairing code' });
  await code.fill('ABCD-EFGH');
  await code.press('Enter');
  await app.getByText('A relay takes no short code').waitFor();
  await code.fill(link);
  await code.press('Enter');
  await app
    .getByText(/marigold|juniper/)
    .first()
    .waitFor();

  const seen = Buffer.concat([...captured, Buffer.from(relay.log)]);
  expect(seen.length).toBeGreaterThan(20_000);
  const secrets = [...NAMES, 'periwinkle', 'quince', 'mock:bash', laptop.box.project, parseLink(laptop.url).secret];
  const hostKeys = machines.map(({ url }) => parseLink(url).hostKey);
  expect([...secrets, ...hostKeys].filter((text) => seen.includes(text))).toEqual(hostKeys);
  expect(faults).toEqual([]);
}, 120_000);

test('a push is answered through the relay while the app is closed, after a new key too', async () => {
  const relay = await makeRelay(`127.0.0.1:${await freePort()}`, [`127.0.0.1:${await freePort()}`]);
  const [box, browser] = await Promise.all([makeSandbox(), launchBrowser(), relay.start()]);
  const service = await startPushService(box);
  onTestFinished(() => Promise.all([browser.close(), box.close(), relay.close(), service.close()]));
  await box.baton('run', 'claude', '--name', 'far', '--detach');
  const page = await openPhone(browser);
  const push = await usePushService(page, service, relay.url);
  await page.goto((await box.baton('relay', 'join', relay.invite, '--json')).url);
  await page.getByRole('button', { name: 'Switch on' }).tap();
  await page.getByRole('button', { name: 'Switch off' }).waitFor();
  await page.getByRole('button', { name: 'Settings' }).tap();
  await page.getByRole('switch', { name: /^Previews/ }).tap();
  await expect.poll(() => box.baton('devices', '--json')).toMatchObject([{ push: { previews: true } }]);
  await page.getByRole('button', { name: 'Close' }).tap();
  const { url } = await relay.command('rekey');
  await page.getByText('key has changed').first().waitFor();
  await page.goto(url);
  await page.getByText('Nothing needs you').waitFor();
  await page.goto('about:blank');

  await box.baton('send', 'far', 'mock:bash touch pushed');
  const data = await vi.waitUntil(() => push.inbox.pushes.find(({ request }) => request), 20_000);
  const [worker] = page.context().serviceWorkers();
  await worker.evaluate((data) => {
    const notification = { data, close() {} };
    dispatchEvent(Object.assign(new Event('notificationclick'), { notification, action: 'allow', waitUntil() {} }));
  }, data);
  await expect.poll(() => fs.existsSync(path.join(box.project, 'pushed'))).toBe(true);
}, 120_000);
