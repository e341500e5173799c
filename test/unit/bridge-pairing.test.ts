import fs from 'node:fs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Refusal } from '../../src/protocol/errors';
import { newKey } from '../../src/seal/keys';
import { parseLink } from '../../src/seal/link';
import { echoOnce, get, present, talk, testBridge } from '../rig/bridge';
import { pairKey } from '../rig/device';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const later = (ms) => vi.setSystemTime(Date.now() + ms);

afterEach(() => vi.useRealTimers());

describe('a pairing link', () => {
  test('pairs one device, which the host then knows by its key', async () => {
    const { bridge, seen, file } = await testBridge();
    const { url, code, route } = await bridge.pair({ session: 'abc' });
    const device = await pairKey(url, '\u202eMy\x1b\nphone');
    expect([route, device.origin, device.session]).toEqual(['loopback', bridge.url, 'abc']);
    expect(await echoOnce(device)).toBe('hello');
    expect(seen.accepted.at(-1)).toEqual({ id: device.id, name: 'My phone' });
    expect(seen.devices).toEqual([
      {
        id: device.id,
        name: 'My phone',
        route,
        online: true,
        pairedAt: expect.any(Number),
        lastSeen: expect.any(Number),
      },
    ]);

    await expect(pairKey(url)).rejects.toMatchObject({ code: 'pairing-used' });
    expect(await present(url, { code, name: 'x' })).toMatchObject({ code: 'pairing-used' });
    expect(seen.devices).toHaveLength(1);
    const written = seen.log.join() + fs.readFileSync(file, 'utf8');
    for (const secret of [parseLink(url).secret, code, device.keys.deviceKey]) expect(written).not.toContain(secret);
    if (process.platform !== 'win32') expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  });

  test('admits one of two devices that race for it', async () => {
    const { bridge } = await testBridge();
    const { url } = await bridge.pair({});
    const results = await Promise.allSettled([pairKey(url), pairKey(url)]);
    expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  });

  test('lasts five minutes', async () => {
    const { bridge } = await testBridge();
    const one = await bridge.pair({});
    vi.setSystemTime(one.expiresAt - 1);
    await pairKey(one.url);
    const two = await bridge.pair({});
    vi.setSystemTime(two.expiresAt);
    const refusal = await pairKey(two.url).catch((error) => error);
    expect(refusal).toBeInstanceOf(Refusal);
    expect(refusal).toMatchObject({ code: 'pairing-expired', message: expect.stringContaining('baton pair') });
    expect((await bridge.pair({})).expiresAt - Date.now()).toBe(5 * MINUTE);
  });

  test('is voided by the next one of the same asker, and by no other', async () => {
    const { bridge } = await testBridge();
    const device = await pairKey((await bridge.pair({})).url);
    const [old, oldInvite] = [await bridge.pair({}), bridge.invite(device.id)];
    const [fresh, invite] = [await bridge.pair({}), bridge.invite(device.id)];
    await expect(pairKey(old.url)).rejects.toMatchObject({ code: 'pairing-expired' });
    for (const { code } of [old, oldInvite]) {
      expect(await present(old.url, { code, name: 'x' })).toMatchObject({ code: 'pairing-expired' });
    }
    for (const { code } of [fresh, invite]) expect(await present(old.url, { code, name: 'x' })).toBeTypeOf('string');
  });

  test('may be repeated by the same key after a lost reply, but not after a revoke', async () => {
    const { bridge, seen } = await testBridge();
    const { url } = await bridge.pair({});
    const key = newKey();
    const again = () => present(url, { secret: parseLink(url).secret, name: 'x' }, key);
    const id = await again();
    later(10 * MINUTE);
    expect(await again()).toBe(id);
    expect(seen.devices).toHaveLength(1);
    bridge.revoke(id);
    expect(await again()).toMatchObject({ code: 'pairing-used' });
  });

  test('is spent by a paired device that opens it', async () => {
    const { bridge } = await testBridge();
    const device = await pairKey((await bridge.pair({})).url);
    const { url } = await bridge.pair({});
    expect(await present(url, { secret: parseLink(url).secret }, device.keys.deviceKey)).toBe(device.id);
    await expect(pairKey(url)).rejects.toMatchObject({ code: 'pairing-used' });
  });

  test('stays open when the device could not be stored', async () => {
    const { bridge, file, seen } = await testBridge();
    const { url } = await bridge.pair({});
    fs.rmSync(file);
    fs.mkdirSync(file);
    await expect(pairKey(url)).rejects.toMatchObject({ code: 'storage' });
    expect(seen.devices).toEqual([]);
    fs.rmdirSync(file);
    expect(await echoOnce(await pairKey(url))).toBe('hello');
  });
});

describe('a short code', () => {
  test('pairs however it is typed, with the key that the origin serves', async () => {
    const { bridge } = await testBridge();
    const { url, code } = await bridge.pair({});
    expect(code).toMatch(/^[\dA-Z]{4}-[\dA-Z]{4}$/);
    expect((await get(bridge.url, '/host-key')).body).toBe(parseLink(url).hostKey);
    for (let i = 0; i < 4; i++) await present(url, { code: 'UUUU-UUUU', name: 'x' });
    const typed = ` ${code.toLowerCase().replace('-', ' ').replaceAll('0', 'o').replaceAll('1', 'l')}`;
    expect(await present(url, { code: typed, name: 'x' })).toBeTypeOf('string');
  });

  test('is void after five wrong tries, while its QR code still works', async () => {
    const { bridge } = await testBridge();
    const { url, code } = await bridge.pair({});
    for (const wrong of ['UUUU-UUUU', '', code.slice(0, -1), `${code}0`, undefined]) {
      expect(await present(url, { code: wrong, name: 'x' })).toMatchObject({ code: 'wrong-code' });
    }
    expect(await present(url, { code, name: 'x' })).toMatchObject({ message: expect.stringContaining('voided') });
    expect(await echoOnce(await pairKey(url))).toBe('hello');
  });
});

describe('a device', () => {
  test('that is revoked is cut off with a sealed refusal, and the others stay', async () => {
    const { bridge, seen } = await testBridge();
    const [one, two] = [await pairKey((await bridge.pair({})).url), await pairKey((await bridge.pair({})).url)];
    const [first, second] = [talk(await one.dial()), talk(await two.dial())];
    await Promise.all([first.echo('a'), second.echo('b')]);
    const [closed, frames] = [seen.closed, seen.frames.length];

    const inFlight = first.echo('too late');
    bridge.revoke(one.id);
    expect(seen.closed).toBeGreaterThan(closed);
    expect(await inFlight).toBeInstanceOf(Refusal);
    expect(await echoOnce(one)).toMatchObject({ code: 'revoked' });
    expect(seen.frames).toHaveLength(frames);
    expect(seen.log).toContain('Refused 127.0.0.1: revoked.');
    expect(await second.echo('still here')).toBe('still here');
    expect(() => bridge.revoke(one.id)).toThrow('baton devices');

    const { url } = await bridge.pair({});
    bridge.revoke('all');
    expect(await second.closed).toMatchObject({ code: 'revoked' });
    expect(seen.devices).toEqual([]);
    await expect(pairKey(url)).rejects.toMatchObject({ code: 'pairing-expired' });
  });

  test('is cut off even when the revoke cannot be stored', async () => {
    const { bridge, file } = await testBridge();
    const device = await pairKey((await bridge.pair({})).url);
    const connection = talk(await device.dial());
    await connection.echo('a');
    fs.rmSync(file);
    fs.mkdirSync(file);
    expect(() => bridge.revoke(device.id)).toThrow('Could not write');
    expect(await connection.closed).toMatchObject({ code: 'revoked' });
  });

  test('outlives the host, and expires only when unused', async () => {
    const first = await testBridge();
    const pair = async () => pairKey((await first.bridge.pair({})).url);
    const [used, unused] = [await pair(), await pair()];
    await expect.poll(() => first.seen.closed).toBe(2);
    later(29 * DAY);
    await echoOnce(used);
    await first.bridge.close();

    later(2 * DAY);
    const { seen } = await testBridge({ home: first.home });
    expect(seen.devices).toMatchObject([{ id: used.id, online: false }]);
    expect(await echoOnce(unused)).toMatchObject({ code: 'revoked' });
    const connection = talk(await used.dial());
    expect(await connection.echo('a')).toBe('a');
    later(40 * DAY);
    expect(await echoOnce(used)).toBe('hello');
  });

  test('expires by the setting while the host runs', async () => {
    const { bridge, seen } = await testBridge({ expiryDays: () => 1 });
    const device = await pairKey((await bridge.pair({})).url);
    await expect.poll(() => seen.closed).toBe(1);
    later(DAY + MINUTE);
    expect(await echoOnce(device)).toMatchObject({ code: 'revoked' });
  });
});
