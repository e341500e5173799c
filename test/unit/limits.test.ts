import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MAX_CONNECTIONS, MAX_DEVICES } from '../../src/bridge/devices';
import { HANDSHAKES, MAX_STRANGERS, Strangers } from '../../src/bridge/strangers';
import { MAX_STORED_UPLOADS } from '../../src/protocol/limits';
import { SCROLLBACK } from '../../src/runtime/emulator';
import { Screen } from '../../src/runtime/screen';
import { newKey } from '../../src/seal/keys';
import { fileLog, MAX_LOG } from '../../src/system/log';
import { cancelUpload, findUpload, receiveUpload } from '../../src/workspace/uploads';
import { bridgeHome, echoOnce, talk, testBridge, upgradeStatus } from '../rig/bridge';
import { pairKey } from '../rig/device';

test('handshakes past the rate wait in order, and the last of a full line is in within 2 s', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [strangers, begun] = [new Strangers(), []];
  const line = Array.from({ length: MAX_STRANGERS }, (_, index) => index);
  for (const index of line) strangers.inTurn(new EventEmitter(), () => begun.push(index));
  expect(begun).toHaveLength(HANDSHAKES.count);
  vi.advanceTimersByTime(HANDSHAKES.period);
  expect(begun).toHaveLength(2 * HANDSHAKES.count);
  vi.advanceTimersByTime(1900);
  expect(begun).toEqual(line);
});

test('a paired phone gets in behind a crowd from its own address', async () => {
  const { bridge } = await testBridge();
  const device = await pairKey((await bridge.pair({})).url);
  const crowd = Array.from({ length: 5 * HANDSHAKES.count }, () => upgradeStatus(bridge.url, {}));
  expect(await echoOnce(device)).toBe('hello');
  expect(new Set(await Promise.all(crowd))).toEqual(new Set([101]));
});

test('one device too many is refused until another is revoked', async () => {
  const home = bridgeHome();
  const device = (_, id) => ({
    id: `${id}`,
    key: newKey(),
    name: 'Old',
    route: 'lan',
    pairedAt: 0,
    lastSeen: Date.now(),
  });
  const devices = Array.from({ length: MAX_DEVICES }, device);
  fs.writeFileSync(path.join(home, 'bridge.json'), JSON.stringify({ key: newKey(), sharing: null, devices }));
  const { bridge } = await testBridge({ home });
  const { url } = await bridge.pair({});
  await expect(pairKey(url)).rejects.toThrow('devices are paired. Revoke one');
  bridge.revoke('0');
  expect(await echoOnce(await pairKey(url))).toBe('hello');
});

test("one connection too many ends a device's oldest", async () => {
  const { bridge } = await testBridge();
  const device = await pairKey((await bridge.pair({})).url);
  const all = [];
  while (all.length <= MAX_CONNECTIONS) {
    all.push(talk(await device.dial()));
    await all.at(-1).echo('a');
  }
  expect([await all[0].closed, await all[1].echo('b')]).toEqual(['closed', 'b']);
});

test('all sessions share the room for uploads, and one that is arriving holds its share', () => {
  const all = [bridgeHome(), bridgeHome()];
  const send = (folder, id, size) =>
    receiveUpload(folder, { id, name: 'a', size, offset: 0, bytes: Buffer.from('x') }, all);
  send(all[0], 'old', 1);
  // A sparse file takes no room on the disk.
  fs.truncateSync(findUpload(all[0], 'old').path, MAX_STORED_UPLOADS - 3000);
  send(all[1], 'first', 2000);
  expect(() => send(all[1], 'second', 2000)).toThrow('Remove old sessions');
  expect(fs.existsSync(path.join(all[1], 'uploads', 'second'))).toBe(false);
  cancelUpload(all[1], 'first');
  expect(send(all[1], 'second', 2000)).toEqual({ received: 1 });
});

test('a full log moves aside, and one older file stays', () => {
  const file = path.join(bridgeHome(), 'phone', 'host.log');
  const log = fileLog(file);
  for (const letter of 'ab') log(letter.repeat(MAX_LOG));
  log('newest');
  expect(fs.readdirSync(path.dirname(file))).toEqual(['host.log', 'host.log.1', 'index.html']);
  expect(fs.readFileSync(file, 'utf8')).toMatch(/^\S+ newest\n$/);
  expect(fs.readFileSync(`${file}.1`, 'utf8').slice(-2)).toBe('b\n');
});

test('the scrollback keeps its newest lines', () => {
  const screen = new Screen({ cols: 80, rows: 24 });
  onTestFinished(() => screen.dispose());
  const lines = Array.from({ length: SCROLLBACK + 100 }, (_, index) => `line ${index}`);
  screen.write(lines.join('\r\n'));
  let painted = '';
  screen.attach({ local: true, screen: (_, data) => (painted += data), output() {} });
  expect(painted.match(/line \d+/g)).toEqual(lines.slice(-SCROLLBACK - 24));
});
