// The relay's transport: real nats-server and Caddy on loopback, bridges in this process, and the built host.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { spawn } from 'node-pty';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { MAX_UNHEARD } from '../../src/bridge/relay/channels';
import { isSafe } from '../../src/bridge/relay/run';
import { when } from '../../src/client/when';
import { dialSealed } from '../../src/seal/device';
import { newKey } from '../../src/seal/keys';
import { parseLink } from '../../src/seal/link';
import { connectRelay, relayDuplex } from '../../src/seal/relay';
import { echoOnce, talk, testBridge } from '../rig/bridge';
import { pairDevice, pairKey } from '../rig/device';
import { freePort } from '../rig/https';
import { makeRelay, nodesInUse } from '../rig/relay';
import { CLI, makeSandbox } from '../rig/sandbox';
import { serviceManagers } from '../rig/service';

const SOON = { timeout: 15_000 };

let box;
beforeAll(async () => (box = await makeSandbox({ agents: false })));
afterAll(() => box.close());

describe('one node', () => {
  let relay;
  beforeAll(async () => {
    relay = await makeRelay(`127.0.0.1:${await freePort()}`, [`127.0.0.1:${await freePort()}`]);
    await relay.start();
  });
  afterAll(() => relay.close());

  async function joined() {
    const machine = await testBridge();
    const { url } = await machine.bridge.pair({ invite: relay.invite });
    return { ...machine, link: parseLink(url), device: await pairKey(url) };
  }

  test('the devices’ key opens no session, and can neither read nor write as a machine', async () => {
    const { link, device, seen } = await joined();
    const connection = await connectRelay(WebSocket, relay.url, link.relay);
    const denied = [];
    void (async () => {
      for await (const status of connection.status()) if (status.error) denied.push(status.error.operation);
    })();
    const reading = connection.subscribe(`up.${link.hostKey}.*`, { callback() {} });
    const open = talk(await device.dial());
    connection.publish(`dn.${link.hostKey}.all`, Uint8Array.of(0));
    await expect.poll(() => denied.sort()).toEqual(['publish', 'subscription']);
    expect(await open.echo('still here')).toBe('still here');
    expect(reading.getReceived()).toBe(0);

    const stranger = await dialSealed(relayDuplex(connection, link.hostKey), { ...link, deviceKey: newKey() });
    expect(await talk(stranger).closed).toMatchObject({ code: 'revoked' });
    expect(seen.devices).toMatchObject([{ route: 'relay' }]);
  });

  test('a device hears at once of a revocation, of a machine that is off, and of one that is back', async () => {
    const { bridge, device, home, seen } = await joined();
    const first = talk(await device.dial());
    await first.echo('hello');
    await bridge.stopSharing();
    expect(await first.closed).toBe('closed');
    await expect(device.dial()).rejects.toMatchObject({ code: 'unreachable' });

    await bridge.pair({ route: 'relay' });
    (await device.dial()).close();
    await expect.poll(() => [seen.closed, seen.devices[0].online]).toEqual([2, false]);
    await bridge.close();
    const again = await testBridge({ home });
    await expect.poll(() => echoOnce(device).catch(String), SOON).toBe('hello');
    const second = talk(await device.dial());
    await second.echo('hello');
    again.bridge.revoke(device.id);
    expect(await second.closed).toMatchObject({ code: 'revoked' });
  });

  test('a device that stops reading is dropped, and another loses nothing by it', async () => {
    const duplexes = [];
    const accept = (duplex) => duplexes.push(Object.assign(duplex, { onframe: duplex.send, onclose() {} }));
    const { bridge } = await testBridge({ accept });
    const { url } = await bridge.pair({ invite: relay.invite });
    const { keys, dial } = await pairKey(url);
    let socket;
    const Stalling = function (address) {
      return (socket = new WebSocket(address));
    };
    const connection = await connectRelay(Stalling, relay.url, parseLink(url).relay);
    onTestFinished(() => socket.terminate());
    await talk(await dialSealed(relayDuplex(connection, keys.hostKey), keys)).echo('hello');
    const stalled = duplexes.at(-1);
    const dropped = new Promise((resolve) => (stalled.onclose = resolve));
    const healthy = talk(await dial());
    socket.pause();
    for (let sent = 0; sent <= MAX_UNHEARD; sent += 2048) stalled.send(new Uint8Array(2048));
    await dropped;
    expect(await healthy.echo('unhindered')).toBe('unhindered');
    expect(relay.log).not.toContain('Slow Consumer');
  });

  test('a wrong invite changes nothing, and says what to do', async () => {
    const { bridge, device } = await joined();
    const wrong = {
      'baton:short@relay.example': 'not a whole invite',
      [relay.invite.replace(/:[^@]+/, `:${newKey()}`)]: 'does not take this machine’s key',
      [`baton:${newKey()}@127.0.0.1:${await freePort()}`]: 'cannot be reached (connect ECONNREFUSED',
    };
    for (const [invite, words] of Object.entries(wrong)) await expect(bridge.pair({ invite })).rejects.toThrow(words);
    expect(await echoOnce(device)).toBe('hello');
    await expect((await testBridge()).bridge.pair({ route: 'relay' })).rejects.toThrow('baton relay init');
  });

  test('a second relay on the same ports names the one that is taken', async () => {
    await expect(relay.command('run')).rejects.toThrow(
      /baton: .*cannot listen on 127.0.0.1:\d+: address already in use. Stop/,
    );
  });

  test('a machine shows that its relay is down, and returns with it', async () => {
    const { bridge, device, home } = await joined();
    await bridge.close();
    await relay.stop();
    const { seen } = await testBridge({ home });
    await expect.poll(() => seen.problems).toEqual([expect.stringContaining(`${relay.url} cannot be reached`)]);
    await relay.start();
    await expect.poll(() => echoOnce(device).catch(String), SOON).toBe('hello');
    await expect.poll(() => seen.problems).toEqual([]);
  });

  test.runIf(process.platform === 'linux')('join offers the service, and then shows a code that pairs', async () => {
    serviceManagers(box);
    const piped = await box.exec(['relay', 'join', '-'], { input: `\ufeffbaton relay join ${relay.invite}\r\n` });
    expect([piped.code, piped.stderr]).toEqual([0, expect.stringContaining('run `baton service install`')]);

    const terminal = spawn(process.execPath, [CLI, 'relay', 'join', relay.invite], { env: box.env });
    let screen = '';
    terminal.onData((data) => (screen += data));
    const exited = new Promise((resolve) => terminal.onExit(resolve));
    await expect.poll(() => screen).toContain('[y/N]');
    terminal.write('y\r');
    expect(await exited).toMatchObject({ exitCode: 0 });
    onTestFinished(async () => void (await box.baton('service', 'uninstall')));
    await expect.poll(() => screen).toMatch(/Installed the service.*█.*Scan the code.*It works once/s);
    const { id } = await pairKey(/http:\S+#pair=\S+/.exec(screen)[0]);
    expect(await box.baton('devices', '--json')).toMatchObject([{ id, route: 'relay' }]);
  });

  test('a new key for the machines shuts the old invite out, and phones stay paired', async () => {
    const { bridge, device } = await joined();
    const { invite } = await relay.command('rekey', '--machines');
    await expect.poll(() => bridge.pair({ invite: relay.invite }).catch((error) => error.code)).toBe('relay-key');
    const link = parseLink((await bridge.pair({ invite })).url);
    await expect(device.dial()).rejects.toMatchObject({ code: 'relay-key' });
    const raw = relayDuplex(await connectRelay(WebSocket, relay.url, link.relay), link.hostKey);
    expect(await talk(await dialSealed(raw, device.keys)).echo('hello')).toBe('hello');
  });
});

test('with three nodes, killing the one in use loses nothing', async () => {
  const nodes = ['127.0.7.1', '127.0.7.2', '127.0.7.3'];
  const relay = await makeRelay(`localhost:${await freePort()}`, nodes);
  onTestFinished(relay.close);
  await relay.start();
  const { id } = await box.baton('run', 'demo', '--detach', '--json');
  const { url } = await box.baton('relay', 'join', relay.invite, '--json');
  expect(await box.baton('relay', 'add', '--json')).toEqual({ invite: relay.invite });
  const [ofMachine] = nodesInUse(nodes);
  const { client } = await pairDevice(url);
  onTestFinished(() => client.close());
  const chat = client.timeline(id);
  const said = () =>
    [...(chat.state.value?.items.filter(({ kind }) => kind === 'user') ?? []), ...(chat.state.value?.queue ?? [])].map(
      ({ text }) => text,
    );

  // First the machine's node, of which the phone gets no word, and then one that either has moved to.
  const sent = [];
  for (const victim of [() => ofMachine, () => nodesInUse(nodes).at(-1)]) {
    const say = () => client.post('prompt', { session: id, text: sent[sent.push(`word ${sent.length}`) - 1] });
    const before = say();
    process.kill(relay.pids[victim()], 'SIGKILL');
    await Promise.all([before, say(), say()]);
    await when(() => said().length >= sent.length);
    expect(said()).toEqual(sent);
  }
});

describe('the relay’s folder', () => {
  test('a public address is refused with an old nats-server', async () => {
    const versions = ['2.9.10', '2.12.11', '2.12.12', '2.13.0', '2.14.2', '2.14.3', '2.15.0', '3.0.0'];
    expect(versions.filter(isSafe)).toEqual(['2.12.12', '2.14.3', '2.15.0', '3.0.0']);
    // It only tells its version, so nothing could be served even if the refusal failed.
    fs.writeFileSync(path.join(box.bin, 'nats-server'), '#!/bin/sh\necho nats-server: v2.9.10\n', { mode: 0o755 });
    await box.baton('relay', 'init', 'relay.example.com', '--dir', 'public');
    const { code, stderr } = await box.exec(['relay', 'run', '--dir', 'public']);
    expect([code, stderr]).toEqual([1, expect.stringContaining('nats-server 2.9.10 is not safe at a public address')]);
  });

  test('init keeps the keys when it is repeated, puts none in what is served, and refuses bad addresses', async () => {
    const init = (...args) => box.exec(['relay', 'init', ...args, '--dir', 'again', '--json']);
    const { invite, dir } = JSON.parse((await init('Relay.Example.com', '10.0.0.1', '10.0.0.2', '10.0.0.3')).stdout);
    expect(JSON.parse((await init('https://relay.example.com/')).stdout).invite).toBe(invite);
    const holding = execFileSync('grep', ['-rlFe', invite.slice(6, 49), '.'], { cwd: dir }).toString();
    expect(holding).toBe('./credentials.json\n');
    expect(fs.statSync(path.join(dir, 'credentials.json')).mode & 0o777).toBe(0o600);
    expect(fs.readFileSync(path.join(dir, 'compose.yaml'), 'utf8')).toContain('node-3.conf');

    expect((await init('http://relay.example.com')).stderr).toContain('must use HTTPS');
    expect((await init('a.example {')).stderr).toContain('not a web address');
    expect((await init('relay..example.com')).stderr).toContain('not a host name');
    expect((await init('0.0.0.0:8443')).stderr).toContain('No other device can dial');
    expect((await init('moved.example.com')).stderr).toContain('It was at https://relay.example.com. Each machine');
    expect(await box.baton('relay', 'init', '10.0.0.5:8443', '--dir', 'private')).toContain('local/root.crt');
    expect((await init('a.example', '203.0.113.1')).stderr).toContain('not a private IPv4 address');
    expect((await init('a.example', '10.0.0.1', '10.0.0.1:8423')).stderr).toContain('Two nodes would use');
    expect((await box.exec(['relay', 'run'])).stderr).toContain('holds no relay');
  });
});
