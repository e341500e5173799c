import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Channel, REMOTE_WINDOW } from '../../src/protocol/channel';
import { MAX_MESSAGE } from '../../src/protocol/limits';
import { manualPipe } from '../rig/pipe';

function connected() {
  const pipe = manualPipe();
  const received = [];
  const closed = [];
  const sender = new Channel(
    pipe.near,
    REMOTE_WINDOW,
    () => {},
    (error) => closed.push(error),
  );
  new Channel(
    pipe.far,
    REMOTE_WINDOW,
    (message) => received.push(message),
    (error) => closed.push(error),
  );
  return { pipe, sender, received, closed };
}

test('every message arrives whole, and in order within its lane', () => {
  const data = fc.tuple(fc.string({ unit: 'binary' }), fc.constantFrom(1, 1, 300, 5000)).map(([s, n]) => s.repeat(n));
  const message = fc.record({ lane: fc.constantFrom('', 'a', 'b'), data, steps: fc.nat(3) });
  fc.assert(
    fc.property(fc.array(message), (messages) => {
      const { pipe, sender, received } = connected();
      for (const sent of messages) {
        sender.send(sent, sent.lane);
        pipe.step(sent.steps);
      }
      while (pipe.step());
      const byLane = (list) => list.toSorted((a, b) => a.lane.localeCompare(b.lane));
      expect(byLane(received)).toEqual(byLane(messages));
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('a small message waits behind one window of bulk at most', () => {
  const { pipe, sender, received } = connected();
  sender.send({ data: 'x'.repeat(5_000_000) }, 'bulk');
  sender.send({ t: 'key' });
  const ahead = pipe.near.outgoing.reduce((sum, frame) => sum + frame.length, 0);
  expect(ahead).toBeLessThan(REMOTE_WINDOW + 100);
  pipe.step(pipe.near.outgoing.length);
  expect(received).toEqual([{ t: 'key' }]);
});

test('a peer that never reads is dropped before its backlog passes the limit', () => {
  const { sender, closed } = connected();
  const data = 'x'.repeat(MAX_MESSAGE / 4);
  for (let count = 0; count < 5; count++) sender.send({ data });
  expect(closed.map(String)).toEqual(['Error: The other side is not keeping up.']);
});

test('any bytes are a message or end the connection, and never throw', () => {
  const frame = fc.tuple(fc.nat(4), fc.uint8Array()).map(([type, rest]) => Uint8Array.of(type, ...rest));
  fc.assert(
    fc.property(fc.array(fc.oneof(frame, fc.uint8Array())), (frames) => {
      const { pipe, closed } = connected();
      for (const each of frames) pipe.far.onframe(each);
      expect(closed.length).toBe(pipe.far.open ? 0 : 1);
    }),
    { seed: 2 },
  );
});

test('a transfer in tiny chunks ends the connection', () => {
  const { pipe, closed } = connected();
  pipe.far.onframe(Uint8Array.of(1, 0, 0, 0, 0, 120));
  expect(closed.map(String)).toEqual(['Error: A malformed frame came.']);
});
