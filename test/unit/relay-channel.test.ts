import { expect, test } from 'vitest';
import { RelayChannel } from '../../src/bridge/relay/channels';
import { MAX_FRAME } from '../../src/protocol/limits';

test.each([
  ['a stranger', 1],
  ['a paired device', 3],
])('of three full frames at the relay, %s gets %i through', (who, through) => {
  const channel = new RelayChannel(() => {});
  let frames = 0;
  channel.onframe = () => frames++;
  if (who !== 'a stranger') channel.admit();
  for (let sent = 0; sent < 3; sent++) channel.receive(new Uint8Array(MAX_FRAME));
  channel.close();
  expect(frames).toBe(through);
});
