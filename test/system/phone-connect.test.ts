// The phone's pairing and storage, without its screens: Chromium on an insecure origin, against a real bridge.
import fs from 'node:fs';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { BUILD, PROTOCOL } from '../../src/protocol/build';
import { Channel, REMOTE_WINDOW } from '../../src/protocol/channel';
import { publicKeyOf } from '../../src/seal/host';
import { newKey } from '../../src/seal/keys';
import { parseLink } from '../../src/seal/link';
import { bridgeHome, testBridge } from '../rig/bridge';
import { insecure, launchBrowser, openPhone } from '../rig/browser';

let browser, script;

beforeAll(async () => {
  browser = await launchBrowser();
  const { outputFiles } = await build({
    stdin: {
      contents: "export * from './connect'; export * from './machines'; export * from './other-links';",
      resolveDir: 'webview/phone',
    },
    bundle: true,
    globalName: 'phone',
    define: { BATON_BUILD: JSON.stringify(BUILD) },
    write: false,
  });
  script = outputFiles[0].text;
});
afterAll(() => browser.close());

/** The host behind this bridge says hello, names itself, and takes prompts. */
async function setUp() {
  const home = bridgeHome();
  fs.writeFileSync(`${home}/phone/index.html`, '<script src="/phone.js"></script>');
  fs.writeFileSync(`${home}/phone/phone.js`, script);
  const prompts = [];
  const accept = (duplex) => {
    const receive = ({ t, id, args, topic }) => {
      if (t === 'hello') channel.send({ t, protocol: PROTOCOL, build: BUILD });
      if (t === 'ping') channel.send({ t: 'pong' });
      if (t === 'subscribe') channel.send({ t: 'snapshot', topic, epoch: 'e', seq: 0, state: { machine: 'desk' } });
      if (t === 'call' && prompts.push(args.text)) channel.send({ t: 'result', id });
    };
    const channel = new Channel(duplex, REMOTE_WINDOW, receive, () => {});
  };
  const rig = await testBridge({ home, accept });
  const page = await openPhone(browser);
  onTestFinished(() => page.context().close());
  const newLink = async (args = {}) => insecure((await rig.bridge.pair(args)).url);
  const scan = async (url) => {
    await page.goto(url);
    return page.evaluate(() =>
      phone.pairByLink(phone.takeLink()).then(
        ({ client, ...paired }) => (client.close(), paired),
        ({ code }) => code,
      ),
    );
  };
  const connect = () => page.evaluate(() => void (window.client = phone.connect(phone.machines.value[0])));
  const link = () => page.evaluate(() => client.link.value);
  const stored = () => page.evaluate(() => Object.keys(localStorage));
  return { ...rig, restart: () => testBridge({ home, accept }), prompts, page, newLink, scan, connect, link, stored };
}

test('a link pairs without a secure context, leaves the address bar, and still connects once it is used', async () => {
  const { page, seen, newLink, scan, connect } = await setUp();
  const url = await newLink({ session: 's1' });
  const first = await scan(url);
  expect(await page.evaluate(() => [isSecureContext, location.hash])).toEqual([false, '']);
  expect(first).toMatchObject({ session: 's1', machine: { hostKey: parseLink(url).hostKey } });
  expect(seen.devices).toMatchObject([{ id: first.machine.device, name: 'Chrome on Android' }]);
  await connect();
  await expect.poll(() => page.evaluate(() => phone.machines.value.map(({ name }) => name))).toEqual(['desk']);

  expect((await scan(url)).machine.deviceKey).toBe(first.machine.deviceKey);
  expect(seen.devices).toHaveLength(1);
});

test('a used link or a wrong code stores nothing, and the right code pairs', async () => {
  const { page, bridge, newLink, scan, stored } = await setUp();
  const url = await newLink();
  await scan(url);
  await page.evaluate(() => localStorage.clear());
  const type = (code) =>
    page.evaluate(
      (code) =>
        phone.pairByCode(code).then(
          ({ machine }) => ({ machine }),
          ({ code }) => code,
        ),
      code,
    );
  expect([await scan(url), await scan(url.slice(0, -1)), await type('0')]).toEqual([
    'pairing-used',
    'bad-link',
    'wrong-code',
  ]);
  expect(await stored()).toEqual([]);
  expect(await type((await bridge.pair({})).code)).toHaveProperty('machine.device');
});

test('a link whose host never answers leaves no machine behind, and still works later', async () => {
  const { page, newLink, scan } = await setUp();
  let silent = true;
  await page.routeWebSocket(/socket/, (socket) => (silent ? socket.close() : socket.connectToServer()));
  const url = await newLink();
  expect(await scan(url)).toBe('unreachable');
  expect(await page.evaluate(() => Object.keys(localStorage))).toEqual([]);
  silent = false;
  expect(await scan(url)).toHaveProperty('machine.device');
});

test('pairing survives a lost reply', async () => {
  const { page, seen, newLink, scan } = await setUp();
  let cuts = 0;
  await page.routeWebSocket(/socket/, (socket) => {
    let replies = 0;
    socket.connectToServer().onMessage((frame) => (++replies === 2 && !cuts++ ? socket.close() : socket.send(frame)));
  });
  const { machine } = await scan(await newLink());
  expect(cuts).toBe(2);
  expect(seen.devices).toMatchObject([{ id: machine.device }]);
});

test('letters outlive a reload and a stopped host, and only a revoke wipes them', async () => {
  const { page, bridge, restart, prompts, newLink, scan, connect, link, stored } = await setUp();
  await scan(await newLink());
  await connect();
  const post = (text) => page.evaluate((text) => void client.post('prompt', { session: 's', text }), text);
  await bridge.close();
  await expect.poll(link).toMatchObject({ state: 'offline', message: expect.stringContaining('cannot be reached') });
  for (const text of ['one', 'two']) await post(text);
  await page.evaluate(() => client.close());
  expect(await stored()).toHaveLength(3);

  const second = await restart();
  await page.reload();
  await connect();
  await expect.poll(stored).toHaveLength(1);
  expect(prompts).toEqual(['one', 'two']);

  await page.evaluate(() => phone.storageOf(phone.machines.value[0]).set('draft', 'text'));
  second.bridge.revoke('all');
  await expect.poll(link).toMatchObject({ state: 'refused', code: 'revoked' });
  expect([await stored(), await page.evaluate(() => phone.machines.value)]).toEqual([[], []]);
});

test('a phone that was revoked while away pairs again with a new key', async () => {
  const { bridge, seen, newLink, scan } = await setUp();
  const before = await scan(await newLink());
  bridge.revoke('all');
  const after = await scan(await newLink());
  expect(after.machine.deviceKey).not.toBe(before.machine.deviceKey);
  expect(seen.devices).toMatchObject([{ id: after.machine.device }]);
});

test('another host at the same address wipes nothing', async () => {
  const { bridge, newLink, scan, connect, link, stored } = await setUp();
  await scan(await newLink());
  const strangerLink = (await newLink()).replace(/=[\w-]+/, `=${publicKeyOf(newKey())}`);
  expect(await scan(strangerLink)).toBe('wrong-host');
  const port = Number(new URL(bridge.url).port);
  await bridge.close();
  await testBridge({ port });
  await connect();
  await expect.poll(link).toMatchObject({ state: 'offline', message: expect.stringContaining('Another Baton') });
  expect(await stored()).toHaveLength(1);
});

test('a page that comes back checks its link, until its client is closed', async () => {
  const { page, newLink, scan, connect } = await setUp();
  await scan(await newLink());
  await connect();
  const wakes = () =>
    page.evaluate(() => {
      let count = 0;
      client.wake = () => count++;
      document.dispatchEvent(new Event('visibilitychange'));
      for (const event of ['pageshow', 'online']) dispatchEvent(new Event(event));
      client.close();
      return count;
    });
  expect([await wakes(), await wakes()]).toEqual([3, 0]);
});

test('a device is named after its browser and system', async () => {
  const { page, bridge } = await setUp();
  await page.goto(bridge.url);
  const names = {
    'Safari on iPhone': 'Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148',
    'Chrome on iPad': 'Mozilla/5.0 (iPad; CPU OS 18_0 like Mac OS X) CriOS/130.0 Mobile/15E148 Safari/604.1',
    'Edge on Windows': 'Mozilla/5.0 (Windows NT 10.0) Chrome/130.0 Safari/537.36 Edg/130.0',
    'Firefox on Linux': 'Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0',
    Browser: '',
  };
  expect(await page.evaluate((agents) => agents.map(phone.deviceName), Object.values(names))).toEqual(
    Object.keys(names),
  );
});
