import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { framed } from '../../src/local/socket';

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
