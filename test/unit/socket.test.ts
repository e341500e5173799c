import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { framed } from '../../src/local/socket';
import { SEEDED } from '../rig/fuzz';

test.each([
  ['leaves abruptly', (peer) => peer.resetAndDestroy(), undefined],
  ['sends an oversized frame', (peer) => peer.end(Buffer.alloc(4, 255)), 'An oversized frame came.'],
])('the fault that is reported when a peer %s', async (_, act, fault) => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const peer = connect(server.address().port, '127.0.0.1').on('error', () => {});
  const [[socket]] = await Promise.all([once(server, 'connection'), once(peer, 'connect')]);
  const closed = new Promise((resolve) => (framed(socket).onclose = resolve));
  act(peer);
  expect((await closed)?.message).toBe(fault);
});

test('frames arrive whole wherever the stream is cut, and whatever bytes follow them', async () => {
  const input = [fc.array(fc.uint8Array()), fc.uint8Array(), fc.integer({ min: 1, max: 40 })];
  const property = fc.asyncProperty(...input, async (frames, junk, step) => {
    const [written, received, stream] = [[], [], new PassThrough()];
    const sender = framed({ on() {}, write: (bytes) => written.push(bytes) });
    for (const frame of frames) sender.send(frame);
    const bytes = Buffer.concat([...written, junk]);
    await new Promise((onclose) => {
      Object.assign(framed(stream), { onframe: (frame) => received.push(frame), onclose });
      for (let at = 0; at < bytes.length; at += step) stream.write(bytes.subarray(at, at + step));
      stream.end();
    });
    expect(received.slice(0, frames.length)).toEqual(frames);
  });
  await fc.assert(property, SEEDED);
});
