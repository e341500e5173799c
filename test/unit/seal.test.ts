import fs from 'node:fs';
import { chacha20poly1305 } from '@noble/ciphers/chacha.js';
import fc from 'fast-check';
import nacl from 'tweetnacl';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { dialSealed } from '../../src/seal/device';
import { sealFrames } from '../../src/seal/frames';
import { answerSealed, publicKeyOf } from '../../src/seal/host';
import { KEY_PATTERN, newKey, randomBytes, toBytes, toText } from '../../src/seal/keys';
import { makeLink, parseLink } from '../../src/seal/link';
import { initiate, publicKey, respond } from '../../src/seal/noise';

const SEEDED = { seed: 20_260, numRuns: 200 };
const bytes = (hex) => new Uint8Array(Buffer.from(hex, 'hex'));
const hex = (data) => Buffer.from(data).toString('hex');
const sized = (length) => fc.uint8Array({ minLength: length, maxLength: length });

/** A raw duplex that keeps what is sent on it. */
function wire() {
  const raw = { sent: [], closed: false, send: (frame) => raw.sent.push(frame), close: () => (raw.closed = true) };
  return raw;
}

afterEach(() => vi.useRealTimers());

describe('the handshake', () => {
  test('reproduces the public vector', ({ skip }) => {
    skip(!process.env.BATON_TEST_DATA, 'BATON_TEST_DATA names no folder with noise-vectors.json.');
    const { vectors } = JSON.parse(fs.readFileSync(`${process.env.BATON_TEST_DATA}/noise-vectors.json`, 'utf8'));
    const vector = vectors.find(({ protocol_name }) => protocol_name === 'Noise_IK_25519_ChaChaPoly_SHA512');
    const [first, second, ...transport] = vector.messages;
    const settings = (side, { payload }) => ({
      prologue: bytes(vector[`${side}_prologue`]),
      ephemeral: bytes(vector[`${side}_ephemeral`]),
      payload: bytes(payload),
    });
    const device = initiate(bytes(vector.init_static), bytes(vector.init_remote_static), settings('init', first));
    expect(hex(device.message)).toBe(first.ciphertext);
    const host = respond(bytes(vector.resp_static), device.message, settings('resp', second));
    expect(hex(host.reply)).toBe(second.ciphertext);
    expect(host.initiator).toEqual(publicKey(bytes(vector.init_static)));

    // Baton's own frames are secretboxes, but Noise's transport messages prove the keys.
    const keys = device.finish(host.reply);
    expect(host.keys).toEqual({ send: keys.receive, receive: keys.send });
    const sealed = transport.map(({ payload }, i) => {
      const nonce = new Uint8Array(12).fill(i >> 1, 4, 5);
      return hex(chacha20poly1305(i % 2 ? keys.receive : keys.send, nonce).encrypt(bytes(payload)));
    });
    expect(sealed).toEqual(transport.map(({ ciphertext }) => ciphertext));
  });

  const [deviceKey, hostKey] = [randomBytes(32), randomBytes(32)];

  test('has the prologue baton/1, empty payloads and fresh keys each time', () => {
    const { message } = initiate(deviceKey, publicKey(hostKey));
    const one = respond(hostKey, message, { prologue: Buffer.from('baton/1') });
    expect([message.length, one.reply.length]).toEqual([96, 48]);
    expect(respond(hostKey, message).keys).not.toEqual(one.keys);
    expect(() => respond(hostKey, message, { prologue: Buffer.from('baton/2') })).toThrow();
  });

  test('fails when any bit of either message changes', () => {
    const flip = (message, bit) =>
      message.map((byte, i) => (i === (bit >> 3) % message.length ? byte ^ (1 << (bit & 7)) : byte));
    const property = fc.property(fc.nat(96 * 8 - 1), (bit) => {
      const device = initiate(deviceKey, publicKey(hostKey));
      expect(() => respond(hostKey, flip(device.message, bit))).toThrow();
      const { reply } = respond(hostKey, device.message);
      expect(() => device.finish(flip(reply, bit))).toThrow();
    });
    fc.assert(property, { ...SEEDED, numRuns: 25 });
  });

  test('refuses a key that would make the shared secret zero', () => {
    expect(() => respond(hostKey, new Uint8Array(96))).toThrow('weak key');
  });

  test('lets a device send after one round trip, and introduces nobody on a replay', async () => {
    const keys = { deviceKey: newKey(), hostKey: publicKeyOf(toText(hostKey)) };
    const [phone, host, replay] = [wire(), wire(), wire()];
    const [callers, frames] = [[], []];
    const introduced = (caller) => {
      callers.push(caller.key);
      caller.duplex.onframe = (frame) => frames.push([...frame]);
    };
    for (const raw of [host, replay]) answerSealed(raw, toText(hostKey), introduced, expect.unreachable);

    const dialled = dialSealed(phone, keys);
    host.onframe(phone.sent[0]);
    expect(callers).toEqual([]);
    phone.onframe(host.sent[0]);
    (await dialled).send(Uint8Array.of(7));
    for (const frame of phone.sent.slice(1)) host.onframe(frame);
    for (const frame of phone.sent) replay.onframe(frame);
    expect(callers).toEqual([publicKeyOf(keys.deviceKey)]);
    expect(frames).toEqual([[7]]);
  });

  test('gives up on a silent host', async () => {
    vi.useFakeTimers();
    const raw = wire();
    const dialled = dialSealed(raw, { deviceKey: newKey(), hostKey: toText(publicKey(hostKey)) }).catch((e) => e);
    await vi.runAllTimersAsync();
    expect(await dialled).toMatchObject({ code: 'unreachable' });
    expect(raw.closed).toBe(true);
  });
});

describe('sealed frames', () => {
  const keys = { send: new Uint8Array(32).fill(1), receive: new Uint8Array(32).fill(2) };
  const plains = fc.array(fc.uint8Array({ maxLength: 200 }), { minLength: 2, maxLength: 12 });

  function seal(frames, under = keys) {
    const raw = wire();
    const duplex = sealFrames(raw, under);
    for (const frame of frames) duplex.send(frame);
    return raw.sent;
  }

  function open(frames) {
    const raw = wire();
    const result = { frames: [], closes: 0 };
    const duplex = sealFrames(raw, { send: keys.receive, receive: keys.send });
    duplex.onframe = (frame) => result.frames.push(frame);
    duplex.onclose = () => result.closes++;
    for (const frame of frames) raw.onframe(frame);
    return { ...result, closed: raw.closed };
  }

  test('are a counter and a secretbox with that counter as its nonce', () => {
    const [, frame] = seal([Uint8Array.of(1), Uint8Array.of(2)]);
    expect(hex(frame.subarray(0, 8))).toBe('0000000000000001');
    expect(nacl.secretbox.open(frame.subarray(8), new Uint8Array(24).fill(1, 7, 8), keys.send)).toEqual(
      Uint8Array.of(2),
    );
  });

  test('arrive once and in order among forged, changed, cut, reflected and repeated ones', () => {
    const noise = fc.record({
      junk: fc.uint8Array({ maxLength: 60 }),
      at: fc.nat(),
      mask: fc.integer({ min: 1, max: 255 }),
    });
    const property = fc.property(plains, noise, (frames, { junk, at, mask }) => {
      const sealed = seal(frames);
      const reflected = seal(frames, { send: keys.receive, receive: keys.send });
      const stream = sealed.flatMap((frame, i) => [
        junk,
        frame.map((byte, j) => (j === at % frame.length ? byte ^ mask : byte)),
        frame.subarray(0, at % frame.length),
        reflected[i],
        frame,
        sealed[at % (i + 1)],
      ]);
      expect(open(stream)).toEqual({ frames, closes: 0, closed: false });
    });
    fc.assert(property, SEEDED);
  });

  test('end at a gap, and deliver nothing after it', () => {
    const property = fc.property(plains, fc.nat(), (frames, at) => {
      const lost = at % (frames.length - 1);
      const sealed = seal(frames);
      const stream = [...sealed.toSpliced(lost, 1), ...sealed];
      expect(open(stream)).toEqual({ frames: frames.slice(0, lost), closes: 1, closed: true });
    });
    fc.assert(property, SEEDED);
  });
});

describe('pairing links', () => {
  const links = fc.record(
    {
      origin: fc.oneof(
        fc.webUrl().map((url) => new URL(url).origin),
        fc.constant('http://[::1]:20000'),
      ),
      hostKey: sized(32).map(toText),
      secret: sized(16).map(toText),
      session: fc.stringMatching(/^[\w-]{1,64}$/),
    },
    { requiredKeys: ['origin', 'hostKey', 'secret'] },
  );

  test('survive a browser, with everything secret in the fragment', () => {
    const property = fc.property(links, (link) => {
      const url = new URL(makeLink(link));
      expect(parseLink(url.href)).toEqual(link);
      expect(url.pathname + url.search).toBe('/');
      expect(link.hostKey).toMatch(KEY_PATTERN);
      expect(toText(toBytes(link.hostKey))).toBe(link.hostKey);
    });
    fc.assert(property, SEEDED);
  });

  test('that are cut short or are no links get a clear error', () => {
    const property = fc.property(links, fc.nat(), fc.string(), (link, at, junk) => {
      const url = makeLink({ ...link, session: undefined });
      for (const bad of [url.slice(0, at % url.length), junk]) expect(() => parseLink(bad)).toThrow('Scan the QR code');
    });
    fc.assert(property, SEEDED);
  });
});
