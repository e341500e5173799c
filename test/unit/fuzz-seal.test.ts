import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Problem } from '../../src/protocol/errors';
import { dialSealed } from '../../src/seal/device';
import { answerSealed, publicKeyOf } from '../../src/seal/host';
import { newKey, toBytes } from '../../src/seal/keys';
import { makeLink, parseLink } from '../../src/seal/link';
import { initiate } from '../../src/seal/noise';
import { changed, SEEDED, spliced } from '../rig/fuzz';
import { manualPipe } from '../rig/pipe';

const secret = newKey();
const keys = { hostKey: publicKeyOf(secret), deviceKey: newKey() };
const FEW = { ...SEEDED, numRuns: 40 };

function host() {
  const [pipe, callers, causes] = [manualPipe(), [], []];
  answerSealed(
    pipe.far,
    secret,
    (caller) => callers.push(caller),
    (cause) => causes.push(cause),
  );
  return { ...pipe, callers, causes };
}

test('a changed or random handshake lets nobody in, and ends with a cause', () => {
  const { message } = initiate(toBytes(keys.deviceKey), toBytes(keys.hostKey));
  const other = fc.oneof(spliced(message), fc.uint8Array({ minLength: 96, maxLength: 96 }), fc.uint8Array());
  const property = fc.property(other, (frame) => {
    fc.pre(!Buffer.from(frame).equals(message));
    const { far, callers, causes } = host();
    far.onframe(frame);
    expect([far.open, callers.length, causes.length]).toEqual([false, 0, 1]);
  });
  fc.assert(property, SEEDED);
});

test('any reply to a handshake gives the phone a clear error', async () => {
  const property = fc.asyncProperty(fc.uint8Array({ minLength: 46, maxLength: 50 }), async (reply) => {
    const { near } = manualPipe();
    const dialled = dialSealed(near, keys);
    near.onframe(reply);
    await expect(dialled).rejects.toMatchObject({ code: 'wrong-host' });
  });
  await fc.assert(property, FEW);
});

test('an introduction is all text, or ends its connection', async () => {
  const property = fc.asyncProperty(changed({ secret: 's', code: 'c', name: 'n' }), async (introduction) => {
    const { near, far, step, callers } = host();
    const dialled = dialSealed(near, keys, introduction);
    while (step());
    await dialled;
    expect(callers).toHaveLength(far.open ? 1 : 0);
    for (const value of Object.values(callers[0]?.introduction ?? {})) expect(value).toBeTypeOf('string');
  });
  await fc.assert(property, FEW);
});

test('a verdict welcomes the phone by an id, or ends its connection', async () => {
  const verdicts = fc.oneof(changed({ device: 'd' }), changed({ refused: 'revoked', message: 'Pair again.' }));
  const property = fc.asyncProperty(verdicts, async (verdict) => {
    const [{ near, step, callers }, ids] = [host(), []];
    const dialled = dialSealed(near, keys, {}, (id) => ids.push(id));
    while (step());
    await dialled;
    callers[0].duplex.send(Buffer.from(JSON.stringify(verdict)));
    step();
    expect(ids.map((id) => typeof id)).toEqual(near.open ? ['string'] : []);
  });
  await fc.assert(property, FEW);
});

test('a changed pairing link can be dialled, or gets a clear error', () => {
  const link = makeLink({ origin: 'https://desk.example:8443', ...keys, secret: 's'.repeat(22), session: 'abc' });
  const property = fc.property(spliced(Buffer.from(link)), (bytes) => {
    let parsed;
    try {
      parsed = parseLink(bytes.toString());
    } catch (error) {
      return void expect(error).toBeInstanceOf(Problem);
    }
    expect([URL.canParse(parsed.origin), toBytes(parsed.hostKey).length]).toEqual([true, 32]);
  });
  fc.assert(property, { ...SEEDED, numRuns: 2000 });
});

test('a very long link is turned down without a hang', () => {
  expect(() => parseLink(`https://${'a'.repeat(1_000_000)}`)).toThrow('incomplete');
});
