// The relay: real nats-server and Caddy with TLS, on an address of the benchmark's own namespace.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import WebSocket from 'ws';
import { serveChannels } from '../src/bridge/relay/channels';
import { machineSeed } from '../src/bridge/relay/keys';
import { parseInvite } from '../src/bridge/relay/member';
import { Client } from '../src/client/client';
import { when } from '../src/client/when';
import { REMOTE_WINDOW } from '../src/protocol/channel';
import { openAddress } from '../src/seal/address';
import { dialSealed, pairSealed } from '../src/seal/device';
import { newKey } from '../src/seal/keys';
import { parseLink } from '../src/seal/link';
import { connectRelay } from '../src/seal/relay';
import { joinNetwork } from '../test/rig/network';
import { makeRelay, nodesInUse } from '../test/rig/relay';
import { memory, percentile, poll, timed } from './measures.mjs';

const ADDRESS = '10.77.0.1';
const NODES = ['127.0.7.1', '127.0.7.2', '127.0.7.3'];
const MACHINES = 1000;

async function startRelay(nodes, defer) {
  defer(joinNetwork('relay0', ADDRESS));
  const relay = await makeRelay(`${ADDRESS}:8443`, nodes);
  defer(relay.close);
  await relay.start();
  await poll(() => relay.log.includes('certificate obtained successfully'));
  const authority = path.join(relay.dir, 'caddy/data/pki/authorities/local/root.crt');
  const ca = fs.readFileSync(authority);
  class Trusting extends WebSocket {
    constructor(url) {
      super(url, { ca, perMessageDeflate: false });
    }
  }
  return { relay, authority, Trusting };
}

/** A host that has joined a relay, and a way to pair a client with it by either route. */
async function joined({ box, defer }, nodes) {
  const { relay, authority, Trusting } = await startRelay(nodes, defer);
  await box.exec(['start'], { env: { NODE_EXTRA_CA_CERTS: authority } });
  defer(async () => (await box.baton('pair', '--stop'), box.baton('stop')));
  await box.baton('relay', 'join', relay.invite);
  async function pair(route) {
    const link = parseLink((await box.baton('pair', '--route', route, '--json')).url);
    const keys = { hostKey: link.hostKey, deviceKey: newKey() };
    await pairSealed(await openAddress(Trusting, link), keys, { secret: link.secret, name: 'Bench' });
    const dial = async () => dialSealed(await openAddress(Trusting, link), keys);
    const client = new Client({ dial, window: REMOTE_WINDOW });
    defer(() => client.close());
    await when(() => client.overview.value);
    return client;
  }
  const { id } = await box.baton('run', 'shell', '--json');
  defer(() => box.baton('remove', id));
  return { relay, pair, id };
}

export async function relayLatency(context) {
  const { pair, id } = await joined(context, NODES.slice(0, 1));
  const clients = [await pair('loopback'), await pair('relay')];
  const times = [[], []];
  // In turns, so that a busy moment weighs on both alike.
  for (let turn = 0; turn < 10; turn++) {
    let echoed = () => {};
    const terminal = clients[turn % 2].terminal(id, { resize() {}, write: (_, parsed) => (parsed(), echoed()) });
    await sleep(300);
    for (let key = 0; key < 100; key++) {
      const type = (resolve) => ((echoed = resolve), terminal.input(key % 2 ? '\x7f' : 'x'));
      times[turn % 2].push(await timed(() => new Promise(type)));
      await sleep(10);
    }
    terminal.close();
  }
  const [direct, relayed] = times.map((all) => percentile(all, 0.5));
  return { relayed, added: relayed - direct };
}

export async function relayFailover(context) {
  const { relay, pair, id } = await joined(context, NODES);
  const [ofMachine] = nodesInUse(NODES);
  const [phone, desk] = [await pair('relay'), context.box.connect()];
  context.defer(() => desk.close());
  await when(() => desk.overview.value);
  const ms = await timed(async () => {
    process.kill(relay.pids[ofMachine], 'SIGKILL');
    await desk.call('rename', { session: id, name: 'after' });
    await when(() => phone.overview.value.sessions.some(({ name }) => name === 'after'));
  });
  return { ms };
}

export async function relayMemory({ defer }) {
  const { relay, Trusting } = await startRelay(NODES.slice(0, 1), defer);
  const sizes = () => [relay.pids['node-1'], relay.pids.caddy].map((pid) => memory(pid, 'VmRSS'));
  const [idleNats, idleCaddy] = sizes();
  const seed = machineSeed(parseInvite(relay.invite).secret);
  for (let count = 0; count < MACHINES; count++) {
    const connection = await connectRelay(Trusting, relay.url, seed);
    defer(() => connection.close());
    serveChannels(connection, newKey(), (channel) => channel.close());
    await connection.flush();
  }
  await sleep(5000);
  const [nats, caddy] = sizes();
  return { idle: idleNats + idleCaddy, nats, caddy };
}
