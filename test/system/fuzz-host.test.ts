import fs from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { PROTOCOL } from '../../src/protocol/build';
import { Channel, REMOTE_WINDOW } from '../../src/protocol/channel';
import { pairKey } from '../rig/device';
import { changed, SEEDED } from '../rig/fuzz';
import { makeSandbox } from '../rig/sandbox';
import { runSession } from '../rig/session';

test('any message is served, refused or ends its own connection, and is never a fault of the host', async () => {
  const box = await makeSandbox({ agents: false });
  onTestFinished(box.close);
  await box.baton('start');
  const client = box.connect();
  const [demo, bystander] = [await runSession(box, client, 'demo'), await runSession(box, client, 'demo')];
  const device = await pairKey((await client.call('pair', {})).url);
  const [session, size] = [demo.id, { cols: 80, rows: 24 }];
  const calls = {
    prompt: { id: 'p', session, text: 'hello', at: 1, files: [] },
    answer: { id: 'a', session, request: 'r', option: 'allow', message: 'm', answers: [['a']] },
    configure: { session, setting: 'model', value: 'v' },
    rename: { session, name: 'name' },
    page: { session, before: '1' },
    item: { session, cursor: '1', item: 'i' },
    presence: { active: true, chats: [session], terminals: [session] },
    upload: { session, id: 'u', name: 'a', size: 1, offset: 0 },
    setPush: { previews: true, mute: { session, muted: true } },
    files: { session, query: 'a' },
  };
  const samples = [
    { t: 'hello', protocol: PROTOCOL },
    { t: 'subscribe', topic: session, from: { epoch: 'e', seq: 1 } },
    { t: 'subscribe', topic: 'overview', from: { epoch: 'e', seq: 1 } },
    { t: 'unsubscribe', topic: session },
    { t: 'attach', stream: 1, session, size },
    { t: 'resize', stream: 1, size },
    { t: 'input', stream: 1, data: 'a', size },
    { t: 'parsed', stream: 1, length: 5 },
    { t: 'detach', stream: 1 },
    ...Object.entries(calls).map(([command, args]) => ({ t: 'call', id: 1, command, args })),
  ];

  let channel;
  let settle;
  const closed = () => ((channel = undefined), settle());
  const property = fc.asyncProperty(fc.oneof(...samples.map(changed)), async (message) => {
    if (!channel) {
      channel = new Channel(await device.dial(), REMOTE_WINDOW, ({ t }) => t === 'pong' && settle(), closed);
      channel.send(samples[0]);
      channel.send(samples[4]);
    }
    await new Promise((resolve) => {
      settle = resolve;
      channel.send(Object(message));
      channel.send({ t: 'ping' });
    });
  });
  await fc.assert(property, { ...SEEDED, numRuns: 400 });
  channel?.close();

  await bystander.send('still here');
  await bystander.request();
  expect(fs.readFileSync(box.paths.log, 'utf8').match(/.*(Unexpected error| failed: ).*/g)).toBeNull();
});
