import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Client } from '../../src/client/client';
import { upload } from '../../src/client/upload';
import { Connection } from '../../src/host/connection';
import { REMOTE_WINDOW } from '../../src/protocol/channel';
import { MAX_UPLOAD } from '../../src/protocol/limits';
import { SEAL_OVERHEAD } from '../../src/seal/frames';
import { cancelUpload, dropUnfinishedUploads, findUpload, receiveUpload } from '../../src/workspace/uploads';

const BYTES_PER_MS = 200;
const ROUND_TRIP = 150;
const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');

let folder;
beforeEach(() => {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-uploads-'));
  vi.useFakeTimers();
});
afterEach(() => {
  vi.useRealTimers();
  fs.rmSync(folder, { recursive: true });
});

const stored = () => fs.readdirSync(path.join(folder, 'uploads')).filter((name) => name !== '.gitignore');
const put = (name, bytes, id = 'a') => receiveUpload(folder, { id, name, size: bytes.length, offset: 0, bytes }).file;

/** A real client and connection, with 1.6 Mbit/s and 150 ms between them, on a simulated clock. */
function slowLink() {
  const link = { sent: 0, cut: () => {} };
  const handlers = {
    upload: (piece) => receiveUpload(folder, piece),
    cancelUpload: ({ id }) => cancelUpload(folder, id),
    rename() {},
    prompt() {},
  };
  const services = { handlers, log() {}, overview: { subscribe: () => () => {} }, sessions: { setPresence() {} } };
  const dial = async () => {
    let open = true;
    const ends = [0, 1].map((side) => {
      let freeAt = 0;
      const send = (frame) => {
        if (!side) link.sent += frame.length;
        freeAt = Math.max(freeAt, Date.now()) + (frame.length + SEAL_OVERHEAD + 8) / BYTES_PER_MS;
        setTimeout(() => open && ends[1 - side].onframe(frame), Math.ceil(freeAt - Date.now()) + ROUND_TRIP / 2);
      };
      return { send, close: () => (open = false) };
    });
    link.cut = () => ends.forEach((end) => end.onclose());
    new Connection(ends[1], { role: 'device', name: 'Phone' }, services);
    return ends[0];
  };
  const client = new Client({ dial, window: REMOTE_WINDOW });
  onTestFinished(() => client.close());
  return Object.assign(link, { client });
}

/** Runs the clock until a promise settles. */
async function timed(promise) {
  const start = Date.now();
  let outcome;
  promise.catch((error) => error).then((value) => (outcome = { value, ms: Date.now() - start }));
  while (!outcome) await vi.advanceTimersToNextTimerAsync();
  return outcome;
}

test('an upload uses 80% of a slow link, and arrives whole', async () => {
  const bytes = randomBytes(2_000_000);
  const progress = [];
  const sending = upload(slowLink().client, { session: 's', name: 'a b.zip', bytes }, (n) => progress.push(n));
  const { value, ms } = await timed(sending);
  expect(bytes.length / ms / BYTES_PER_MS).toBeGreaterThan(0.8);
  expect(value).toEqual({ id: value.id, name: 'a b.zip', mime: 'application/octet-stream', size: bytes.length });
  expect(fs.readFileSync(findUpload(folder, value.id).path).equals(bytes)).toBe(true);
  expect(progress).toEqual(progress.toSorted((a, b) => a - b));
  expect(progress.at(-1)).toBe(bytes.length);
});

test('neither a small command nor a long prompt waits for an upload', async () => {
  const { client } = slowLink();
  void upload(client, { session: 's', name: 'a', bytes: new Uint8Array(5_000_000) });
  await vi.advanceTimersByTimeAsync(2000);
  const small = await timed(client.call('rename', { session: 's', name: 'b' }));
  const long = await timed(client.call('prompt', { id: 'p', session: 's', text: 'x'.repeat(100_000) }));
  expect([small.value, long.value]).toEqual([undefined, undefined]);
  expect(small.ms).toBeLessThan(ROUND_TRIP * 1.5);
  expect(long.ms).toBeLessThan(1000);
});

test.for([
  ['goes on where it was after a lost link', () => {}, 1.15],
  ['starts over for a host that has restarted', () => dropUnfinishedUploads(folder), 1.8],
])('an upload %s', async ([, meanwhile, most]) => {
  const link = slowLink();
  const bytes = randomBytes(1_000_000);
  const sending = upload(link.client, { session: 's', name: 'a', bytes });
  await vi.advanceTimersByTimeAsync(3000);
  link.cut();
  meanwhile();
  const { value } = await timed(sending);
  expect(fs.readFileSync(findUpload(folder, value.id).path).equals(bytes)).toBe(true);
  expect(link.sent).toBeLessThan(bytes.length * most);
});

test('a cancelled upload leaves nothing', async () => {
  const stop = new AbortController();
  const file = { session: 's', name: 'a', bytes: new Uint8Array(1_000_000) };
  const sending = upload(slowLink().client, file, () => stop.abort(), stop.signal);
  expect((await timed(sending)).value.name).toBe('AbortError');
  expect(stored()).toHaveLength(1);
  await vi.advanceTimersByTimeAsync(2000);
  expect(stored()).toEqual([]);
});

test('an empty file is taken, and one past the limit is refused on both sides', async () => {
  const { client } = slowLink();
  const file = { session: 's', name: 'a', bytes: new Uint8Array() };
  expect((await timed(upload(client, file))).value.size).toBe(0);
  await expect(upload(client, { ...file, bytes: new Uint8Array(MAX_UPLOAD + 1) })).rejects.toThrow('25 MB');
  const refusal = async (piece) =>
    (await timed(client.call('upload', { ...file, id: 'b', offset: 0, ...piece }))).value;
  expect((await refusal({ size: MAX_UPLOAD + 1 })).message).toContain('25 MB');
  expect((await refusal({ size: 1, bytes: new Uint8Array(2) })).code).toBe('invalid');
  expect((await refusal({ size: 0, id: '../b' })).code).toBe('invalid');
});

test('an abandoned upload cannot be attached, and goes after an hour; a finished one never changes', () => {
  const file = put('a.txt', Buffer.from('first'));
  expect(put('b.txt', Buffer.from('second'))).toEqual(file);
  receiveUpload(folder, { id: 'b', name: 'b', size: 100, offset: 0, bytes: PNG });
  for (const id of ['b', 'c', '../uploads/a', '']) expect(() => findUpload(folder, id)).toThrow('Attach it again');
  vi.advanceTimersByTime(60 * 60 * 1000);
  cancelUpload(folder, 'a');
  expect([stored(), fs.readFileSync(findUpload(folder, 'a').path, 'utf8')]).toEqual([['a'], 'first']);
});

test.for([
  ['a.txt', PNG, 'image/png', 'file-a.txt.png'],
  ['IMG 1.PNG', Buffer.from('ffd8ffe0', 'hex'), 'image/jpeg', 'file-IMG_1.jpeg'],
  ['a', 'GIF89a', 'image/gif', 'file-a.gif'],
  ['a', 'RIFF\n\n\n\nWEBPVP8', 'image/webp', 'file-a.webp'],
  ['a.png', '<svg onload="x">', 'application/octet-stream', 'file-a.png.bin'],
  ['a.wav', 'RIFF0000WAVE', 'application/octet-stream', 'file-a.wav'],
  ['../../$(x) `y`\n"z".sh', 'x', 'application/octet-stream', 'file-.._.._x_y_z_.sh'],
  ['upload.json', 'x', 'application/octet-stream', 'file-upload.json'],
  ['..', 'x', 'application/octet-stream', 'file-'],
  [`${'日'.repeat(4000)}.pdf`, 'x', 'application/octet-stream', `file-${'日'.repeat(60)}.pdf`],
])('a file is known by its bytes, and its name stays text (%#)', ([name, content, mime, file]) => {
  put(name, Buffer.from(content));
  expect(findUpload(folder, 'a')).toMatchObject({ mime, path: path.join(folder, 'uploads/a', file) });
});
