// 50 shells and 20 sealed clients for ten minutes. One shell floods, and one client has stopped reading.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../src/client/client';
import { when } from '../src/client/when';
import { REMOTE_WINDOW } from '../src/protocol/channel';
import { randomId } from '../src/protocol/ids';
import { pairKey } from '../test/rig/device';
import { memory, percentile, poll } from './measures.mjs';

const SECONDS = Number(process.env.BENCH_SOAK_SECONDS ?? 600);
const KEY_EVERY = 100;

export async function soak({ box, server, defer }) {
  const desk = box.connect();
  defer(() => desk.close());
  const ids = [];
  while (ids.length < 50) {
    ids.push((await desk.call('run', { id: randomId(), agent: 'shell', cwd: box.project, args: [], env: box.env })).id);
  }
  for (const session of ids) await poll(async () => (await desk.call('screen', { session })).includes('READY>'));
  const [flooding, ...quiet] = ids;
  const clients = [];
  let deaf;
  while (clients.length < 20) {
    const { dial } = await pairKey((await desk.call('pair', {})).url, 'Bench');
    const listen = clients.length ? dial : async () => (deaf = await dial());
    const client = new Client({ dial: () => listen(), window: REMOTE_WINDOW });
    defer(() => client.close());
    await when(() => client.overview.value);
    clients.push(client);
  }
  const [first, second, ...typists] = clients;
  // The first takes nothing in and acknowledges nothing, and the second watches the flood.
  first.terminal(flooding, { resize() {}, write() {} });
  deaf.onframe = () => {};
  deaf.close = () => {};
  second.terminal(flooding, { resize() {}, write: (_, parsed) => parsed() }).input('seq 99999999999\r');

  const end = Date.now() + SECONDS * 1000;
  const times = [];
  const type = async (client, index) => {
    let echoed = () => {};
    const terminal = client.terminal(quiet[index], { resize() {}, write: (_, parsed) => (parsed(), echoed()) });
    await sleep(1000 + index * 5);
    for (let count = 0; Date.now() < end; count++) {
      const start = performance.now();
      await new Promise((resolve) => ((echoed = resolve), terminal.input(count % 2 ? '\x7f' : 'x')));
      times.push(performance.now() - start);
      await sleep(KEY_EVERY);
    }
  };
  const sample = (part) => sleep(SECONDS * 1000 * part).then(() => memory(server.pid, 'VmRSS'));
  const [half, whole] = await Promise.all([sample(0.5), sample(1), ...typists.map(type)]);
  return { p50: percentile(times, 0.5), p99: percentile(times, 0.99), half, whole };
}
