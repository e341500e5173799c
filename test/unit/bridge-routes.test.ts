import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { bridgeHome, echoOnce, get, present, talk, testBridge, upgradeStatus } from '../rig/bridge';
import { pairKey } from '../rig/device';
import { joinNetwork } from '../rig/network';

const HOUR = 60 * 60 * 1000;
const OWN = 'https://baton.example.com';

async function occupy(port = 0) {
  const server = net.createServer().listen(port, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { port: server.address().port, free: () => once(server.close(), 'close') };
}

afterEach(() => vi.useRealTimers());

describe('starting', () => {
  test('keeps the port that was chosen first, until the user names another', async () => {
    const { bridge, home } = await testBridge();
    const urlAfterRestart = async (options = {}) => {
      const { bridge } = await testBridge({ home, ...options });
      const { url } = bridge;
      await bridge.close();
      return url;
    };
    const { url } = bridge;
    await bridge.close();
    expect(await urlAfterRestart()).toBe(url);
    const { port, free } = await occupy();
    await free();
    expect(await urlAfterRestart({ port })).toBe(`http://127.0.0.1:${port}`);
    expect(await urlAfterRestart()).toBe(`http://127.0.0.1:${port}`);
  });

  test('reports a busy port, and listens once it is free', async () => {
    const first = await testBridge();
    const { url } = first.bridge;
    const device = await pairKey((await first.bridge.pair({})).url);
    await first.bridge.close();
    const stored = fs.readFileSync(first.file, 'utf8');
    const { free } = await occupy(Number(new URL(url).port));

    const { bridge, seen } = await testBridge({ home: first.home });
    expect(bridge.url).toBeNull();
    expect(seen.problems).toEqual([expect.stringMatching(/in use.*baton restart --port N/)]);
    expect(seen.devices).toHaveLength(1);
    await expect(bridge.pair({})).rejects.toThrow(seen.problems[0]);
    expect(fs.readFileSync(first.file, 'utf8')).toBe(stored);
    await free();
    await bridge.pair({});
    expect([bridge.url, await echoOnce(device)]).toEqual([url, 'hello']);
    expect(seen.problems).toEqual([]);
  });

  test('takes its port by itself once that is free, and withdraws the problem', async () => {
    const { port, free } = await occupy();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const { bridge, seen } = await testBridge({ port });
    expect(seen.problems).toHaveLength(1);
    await free();
    vi.advanceTimersByTime(10_000);
    await vi.waitFor(() => expect(seen.problems).toEqual([]));
    expect(bridge.url).toBe(`http://127.0.0.1:${port}`);
  });

  test.for(['{"key": ', '{"version":1,"key":"short"}', '{"version":99}'])('leaves the file %s alone', async (text) => {
    const home = bridgeHome();
    fs.writeFileSync(`${home}/bridge.json`, text);
    const { bridge, seen, file } = await testBridge({ home });
    expect(seen.problems).toEqual([expect.stringContaining('left as it is')]);
    await expect(bridge.pair({})).rejects.toThrow(file);
    await expect(bridge.stopSharing()).rejects.toThrow(file);
    expect(() => bridge.revoke('all')).toThrow(file);
    expect([bridge.url, fs.readFileSync(file, 'utf8')]).toEqual([null, text]);
    fs.rmSync(file);
    expect(await echoOnce(await pairKey((await bridge.pair({})).url))).toBe('hello');
  });
});

describe("the user's own address", () => {
  test.for([
    undefined,
    '',
    'http://a.example',
    'ftp://a.example',
    `${OWN}/baton`,
    `${OWN}/?a`,
    `${OWN}#a`,
    'https://me:pw@a.example',
    'a b',
    'https://a"b',
  ])('cannot be %j', async (url) => {
    const { bridge, seen } = await testBridge();
    await expect(bridge.pair({ route: 'url', url })).rejects.toMatchObject({ code: 'bad-url' });
    expect(seen.sharing).toBeNull();
  });

  test('stays in use through a loopback link and a restart, and is remembered after that', async () => {
    const first = await testBridge();
    const sharing = { route: 'url', url: OWN, closesAt: null };
    expect((await first.bridge.pair({ url: ' Baton.example.com/ ' })).url).toMatch(`${OWN}/#pair=`);
    expect((await first.bridge.pair({ route: 'loopback' })).url).toMatch(first.bridge.url);
    expect(first.seen.sharing).toEqual(sharing);
    await first.bridge.close();

    const { bridge, seen } = await testBridge({ home: first.home });
    expect(seen.sharing).toEqual(sharing);
    expect((await bridge.pair({})).route).toBe('url');
    await bridge.stopSharing();
    expect((await bridge.pair({})).route).toBe('loopback');
    expect(seen.sharing).toBeNull();
    expect((await bridge.routes())[2]).toMatchObject({ route: 'url', url: OWN });
    expect((await bridge.pair({ route: 'url' })).url).toMatch(OWN);
  });

  test('is let in only while it is shared, and keeps its pairings', async () => {
    const { bridge, seen } = await testBridge();
    const viaProxy = async () => (await bridge.pair({ url: OWN })).url.replace(OWN, bridge.url);
    const statuses = async () => [
      (await get(bridge.url, '/', { host: 'baton.example.com' })).status,
      await upgradeStatus(bridge.url, { host: 'baton.example.com', origin: OWN }),
      await upgradeStatus(bridge.url, { origin: OWN }),
      await upgradeStatus(bridge.url, { host: 'baton.example.com', origin: 'http://baton.example.com' }),
    ];
    const [device, unused] = [await pairKey(await viaProxy()), await viaProxy()];
    const local = talk(await (await pairKey((await bridge.pair({ route: 'loopback' })).url)).dial());
    const remote = talk(await device.dial());
    await remote.echo('a');
    expect(await statuses()).toEqual([200, 101, 101, 403]);

    await bridge.stopSharing();
    expect(await statuses()).toEqual([403, 403, 403, 403]);
    expect([await remote.closed, await echoOnce(device), await local.echo('b')]).toEqual(['closed', 'closed', 'b']);
    await expect(pairKey(unused)).rejects.toMatchObject({ code: 'pairing-expired' });
    expect(seen.devices).toHaveLength(2);
    await bridge.pair({ route: 'url' });
    expect(await echoOnce(device)).toBe('hello');

    await bridge.stopSharing();
    const { url, code } = await bridge.pair({});
    expect(await present(url, { code }, device.keys.deviceKey)).toBe(device.id);
    expect(await echoOnce(device)).toBe('hello');
  });
});

describe('this Wi-Fi', () => {
  const ADDRESS = '192.168.77.2';
  /** The kernel marks a new link as running a moment after it is up. */
  async function join(bridge) {
    const leave = joinNetwork('wlan0', ADDRESS);
    onTestFinished(leave);
    await expect.poll(async () => (await bridge.routes())[3].url).toContain(ADDRESS);
    return leave;
  }

  async function onWifi() {
    const rig = await testBridge();
    const leave = await join(rig.bridge);
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'] });
    const local = await pairKey((await rig.bridge.pair({})).url);
    const device = await pairKey((await rig.bridge.pair({ route: 'lan' })).url);
    const phone = talk(await device.dial());
    expect(await phone.echo('a')).toBe('a');
    const expectClosed = async (seen = rig.seen) => {
      expect(seen).toMatchObject({ sharing: null, devices: [{ id: local.id }] });
      await expect(device.dial()).rejects.toMatchObject({ code: 'unreachable' });
      expect(await echoOnce(device, local.origin)).toMatchObject({ code: 'revoked' });
    };
    return { ...rig, leave, device, phone, expectClosed };
  }

  test('is unavailable without a private network, and then leaves the route in use alone', async () => {
    onTestFinished(joinNetwork('docker0', '172.17.0.1'));
    onTestFinished(joinNetwork('eth7', '203.0.113.5'));
    const { bridge, seen } = await testBridge();
    await bridge.pair({ url: OWN });
    expect((await bridge.routes())[3]).toMatchObject({ route: 'lan', unavailable: expect.stringContaining('Wi-Fi') });
    await expect(bridge.pair({ route: 'lan' })).rejects.toMatchObject({ code: 'no-network' });
    expect(seen.sharing.route).toBe('url');
  });

  test('listens only when chosen, and on one address', async () => {
    onTestFinished(joinNetwork('eth7', '10.7.0.2'));
    const { bridge, seen } = await testBridge();
    await join(bridge);
    const at = (address) => get(bridge.url.replace('127.0.0.1', address), '/').catch(({ code }) => code);
    expect([(await bridge.pair({})).route, await at(ADDRESS)]).toEqual(['loopback', 'ECONNREFUSED']);
    await Promise.all([bridge.pair({ route: 'lan' }), bridge.pair({ route: 'lan' })]);
    expect([(await at(ADDRESS)).status, await at('10.7.0.2')]).toEqual([200, 'ECONNREFUSED']);
    expect((await get(seen.sharing.url, '/', { host: 'localhost' })).status).toBe(403);
  });

  test('closes with its pairings after 12 hours, which a new link does not extend', async () => {
    const { bridge, seen, phone, expectClosed } = await onWifi();
    const closesAt = Date.now() + 12 * HOUR;
    vi.setSystemTime(closesAt - 5001);
    vi.advanceTimersByTime(5000);
    await bridge.pair({});
    expect(seen.sharing).toMatchObject({ route: 'lan', closesAt });
    vi.advanceTimersByTime(5000);
    expect(await phone.closed).toMatchObject({ code: 'revoked', message: expect.stringContaining('12 hours') });
    await expectClosed();
  });

  test('closes with its pairings when the network changes', async () => {
    const { leave, expectClosed } = await onWifi();
    leave();
    vi.advanceTimersByTime(5000);
    await expectClosed();
  });

  test('takes with it a device that came over Wi-Fi with a loopback link', async () => {
    const { bridge, seen, device, expectClosed } = await onWifi();
    const { url, code } = await bridge.pair({ route: 'loopback' });
    await present(url.replace(bridge.url, device.origin), { code, name: 'x' });
    expect(seen.devices).toHaveLength(3);
    await bridge.stopSharing();
    await expectClosed();
  });

  test('survives a restart of the host, but only within its time', async () => {
    const { bridge, home, device, expectClosed } = await onWifi();
    await bridge.close();
    const second = await testBridge({ home });
    expect(await echoOnce(device)).toBe('hello');
    await second.bridge.close();
    vi.setSystemTime(Date.now() + 12 * HOUR);
    await expectClosed((await testBridge({ home })).seen);
  });
});
