import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { MAX_STRANGERS } from '../../src/bridge/strangers';
import { Refusal } from '../../src/protocol/errors';
import { MAX_FRAME } from '../../src/protocol/limits';
import { dialSealed } from '../../src/seal/device';
import { publicKeyOf } from '../../src/seal/host';
import { newKey } from '../../src/seal/keys';
import { openSocket, socketDuplex } from '../../src/seal/websocket';
import { echoOnce, get, present, talk, testBridge, upgradeStatus } from '../rig/bridge';
import { pairKey } from '../rig/device';

afterEach(() => vi.useRealTimers());

describe('the app files', () => {
  test('come with a strict policy, in the smallest encoding that is accepted', async () => {
    const { bridge, home } = await testBridge();
    for (const suffix of ['', '.br', '.gz']) fs.writeFileSync(`${home}/phone/main-5HQ2KX7A.js${suffix}`, `js${suffix}`);
    const page = await get(bridge.url, '/?from=home', { 'accept-encoding': 'br' });
    expect(page).toMatchObject({ status: 200, body: '<title>app</title>', headers: { 'cache-control': 'no-cache' } });
    expect(page.headers['content-security-policy'].split('; ')).toEqual(
      expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]),
    );
    for (const [accepted, body, encoding] of [
      ['gzip, deflate, br', 'js.br', 'br'],
      ['gzip;q=0.5, br;q=0', 'js.gz', 'gzip'],
      ['', 'js', undefined],
    ]) {
      const script = await get(bridge.url, '/main-5HQ2KX7A.js', { 'accept-encoding': accepted });
      expect([script.body, script.headers['content-encoding']]).toEqual([body, encoding]);
      expect(script.headers['cache-control']).toContain('immutable');
    }
    expect((await get(bridge.url, '/', {}, 'POST')).status).toBe(405);
  });

  test('may run the inline script that the page was built with', async () => {
    const { bridge, home } = await testBridge();
    fs.writeFileSync(`${home}/phone/index.html`, '<script src="/main.js"></script><script>abc</script>');
    fs.writeFileSync(`${home}/phone/index.html.gz`, 'packed');
    const { headers } = await get(bridge.url, '/', { 'accept-encoding': 'gzip' });
    expect(headers['content-security-policy'].split('; ')).toContain(
      "script-src 'self' 'sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0='",
    );
  });

  test('are all that is served', async () => {
    const { bridge, file, home } = await testBridge();
    fs.writeFileSync(`${home}/phone/.hidden.json`, '{}');
    const paths = ['/../', '/%2e%2e/', '/..%2f', '/a/../../', '/..\\', '/a\\..\\..\\', '//../', '/%00/../', '/%/', '/'];
    for (const path of [...paths.map((up) => `${up}bridge.json`), encodeURI(`/${file}`), '/.hidden.json']) {
      expect([path, (await get(bridge.url, path)).status]).toEqual([path, 404]);
    }
  });

  test('and the socket are closed to a foreign Host or Origin', async () => {
    const { bridge, seen } = await testBridge();
    const { port } = new URL(bridge.url);
    for (const headers of [
      { host: `other.example:${port}` },
      { host: `other.example:${port}`, origin: `http://other.example:${port}` },
      { host: `127.0.0.1.other.example:${port}` },
      { origin: 'https://other.example' },
      { origin: 'http://127.0.0.1:1' },
      { origin: 'null' },
    ]) {
      for (const path of ['/', '/host-key']) expect((await get(bridge.url, path, headers)).status).toBe(403);
      expect(await upgradeStatus(bridge.url, headers)).toBe(403);
    }
    expect(seen.log).toContain('Refused 127.0.0.1: its Host or Origin is foreign.');
    expect(await upgradeStatus(bridge.url, { origin: bridge.url })).toBe(101);
    // Another machine's app names the host's key.
    const [other, hostKey] = [
      { origin: 'https://other.example' },
      await (await fetch(`${bridge.url}/host-key`)).text(),
    ];
    expect(await upgradeStatus(bridge.url, other, `?${hostKey}`)).toBe(101);
    expect(await upgradeStatus(bridge.url, other, `?${'A'.repeat(43)}`)).toBe(403);
    expect(await upgradeStatus(bridge.url, { ...other, host: 'other.example' }, `?${hostKey}`)).toBe(403);
    expect(await upgradeStatus(bridge.url, { host: 'localhost:9', origin: 'http://localhost:9' })).toBe(101);

    for (let i = 0; i < 100; i++) await get(bridge.url, '/', { origin: 'null' });
    expect(seen.log.length).toBeLessThanOrEqual(60);
  });
});

describe('a bad connection', () => {
  /** A bridge with a connected phone, which must come through whatever the test does. */
  async function withPhone() {
    const rig = await testBridge();
    const { url } = await rig.bridge.pair({});
    const device = await pairKey(url);
    const phone = talk(await device.dial());
    await phone.echo('before');
    const socket = async (options = {}) => {
      const ws = new WebSocket(`${rig.bridge.url.replace('http', 'ws')}/socket`, options).on('error', () => {});
      const closed = new Promise((resolve) => ws.once('close', resolve));
      await once(ws, 'open');
      return { ws, closed };
    };
    const expectNoEffect = async (...own) => {
      expect(await phone.echo('after')).toBe('after');
      expect(rig.seen.frames.map((frame) => Buffer.from(frame).toString())).toEqual(['before', ...own, 'after']);
      expect(rig.seen.devices).toHaveLength(1);
    };
    return { ...rig, url, device, socket, expectNoEffect };
  }

  test.for([
    ['empty', Buffer.alloc(0)],
    ['unsealed', Buffer.from('\0{"t":"hello","protocol":1}')],
    ['no real handshake', Buffer.alloc(96, 7)],
    ['oversized', Buffer.alloc(2 * MAX_FRAME)],
  ])('ends, alone, when its first frame is %s', async ([, frame]) => {
    const { socket, seen, expectNoEffect } = await withPhone();
    const { ws, closed } = await socket();
    ws.send(frame);
    await closed;
    expect(seen.log.at(-1)).toMatch(/^Refused/);
    await expectNoEffect();
  });

  test('ends when it speaks no HTTP or no WebSocket', async () => {
    const { bridge, socket, expectNoEffect } = await withPhone();
    await once(net.connect(new URL(bridge.url).port, '127.0.0.1').end('\0\x01nonsense\r\n\r\n').resume(), 'close');
    const { ws, closed } = await socket();
    ws.send('x', { mask: false });
    await closed;
    await expectNoEffect();
  });

  test('gets nothing with a malformed introduction, or with a key for another host', async () => {
    const { url, device, expectNoEffect } = await withPhone();
    for (const introduction of [null, 'text', { name: 5 }, { name: 'x'.repeat(5000) }]) {
      expect(await present(url, introduction, device.keys.deviceKey)).toBeInstanceOf(Error);
    }
    const keys = { ...device.keys, hostKey: publicKeyOf(newKey()) };
    const error = await dialSealed(openSocket(WebSocket, device.origin), keys).catch((error) => error);
    expect(error.code).toBe('wrong-host');
    expect(error).not.toBeInstanceOf(Refusal);
    await expectNoEffect();
  });

  test('cannot repeat a frame, or a whole recorded connection', async () => {
    const { device, socket, seen, expectNoEffect } = await withPhone();
    const { ws } = await socket();
    const sends = vi.spyOn(ws, 'send');
    const own = talk(await dialSealed(socketDuplex(ws), device.keys));
    await own.echo('once');
    const recording = sends.mock.calls.map(([frame]) => frame);
    for (const frame of [...recording, 'text', Buffer.from('\0{"t":"ping"}'.padEnd(40))]) ws.send(frame);
    expect(await own.echo('next')).toBe('next');

    const accepted = seen.accepted.length;
    const replay = await socket();
    for (const frame of recording) replay.ws.send(frame);
    replay.ws.close();
    await replay.closed;
    expect(seen.accepted).toHaveLength(accepted);
    await expectNoEffect('once', 'next');
  });

  test('of a paired device ends at a frame past the limit', async () => {
    const { device, expectNoEffect } = await withPhone();
    const own = talk(await device.dial());
    const largest = 'x'.repeat(MAX_FRAME);
    expect(await own.echo(largest)).toHaveLength(MAX_FRAME);
    expect(await own.echo(`${largest}x`)).toBe('closed');
    await expectNoEffect(largest);
  });

  test('ends when it never finishes the handshake, or sends too much before that', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const { socket, seen, expectNoEffect } = await withPhone();
    const [silent, chatty] = [await socket(), await socket()];
    for (let i = 0; i < 3; i++) chatty.ws.send('x'.repeat(MAX_FRAME / 2));
    await chatty.closed;
    vi.advanceTimersByTime(10_000);
    await silent.closed;
    expect(seen.log.slice(-2)).toEqual([expect.stringContaining('too much'), expect.stringContaining('too long')]);
    await expectNoEffect();
  });

  test('among many idle ones locks no phone out', async () => {
    const { bridge, device, expectNoEffect } = await withPhone();
    const idle = Array.from({ length: MAX_STRANGERS + 20 }, () =>
      net
        .connect(new URL(bridge.url).port, '127.0.0.1')
        .on('error', () => {})
        .resume(),
    );
    onTestFinished(() => idle.forEach((socket) => socket.destroy()));
    await expect.poll(() => idle.filter(({ closed }) => closed).length).toBeGreaterThanOrEqual(20);
    expect(await echoOnce(device)).toBe('hello');
    await expectNoEffect('hello');
  });

  test('that has gone silent is listed as offline after two heartbeats', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    const { bridge, seen } = await testBridge();
    const device = await pairKey((await bridge.pair({})).url);
    const ws = new WebSocket(`${bridge.url.replace('http', 'ws')}/socket`, { autoPong: false });
    await talk(await dialSealed(socketDuplex(ws), device.keys)).echo('a');
    expect(seen.devices[0].online).toBe(true);
    vi.advanceTimersByTime(40_000);
    vi.useRealTimers();
    await expect.poll(() => seen.devices[0].online).toBe(false);
  });
});
