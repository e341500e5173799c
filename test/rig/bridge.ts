// A real bridge in this process, in front of a host that only echoes.
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import WebSocket from 'ws';
import { startBridge } from '../../src/bridge/bridge';
import { pairSealed } from '../../src/seal/device';
import { newKey } from '../../src/seal/keys';
import { parseLink } from '../../src/seal/link';
import { openSocket } from '../../src/seal/websocket';

export function bridgeHome() {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-bridge-'));
  onTestFinished(() => fs.rmSync(home, { recursive: true, force: true }));
  fs.mkdirSync(path.join(home, 'phone'));
  fs.writeFileSync(path.join(home, 'phone', 'index.html'), '<title>app</title>');
  return home;
}

export async function testBridge({ home = bridgeHome(), ...options } = {}) {
  const seen = { log: [], problems: [], accepted: [], frames: [], closed: 0, devices: [], sharing: null };
  const file = path.join(home, 'bridge.json');
  const bridge = await startBridge({
    paths: { bridge: file },
    appFolder: path.join(home, 'phone'),
    log: (line) => seen.log.push(line),
    env: async () => ({ PATH: path.join(home, 'bin') }),
    problem(message) {
      seen.problems.push(message);
      return () => (seen.problems = seen.problems.filter((other) => other !== message));
    },
    changed: (state) => Object.assign(seen, state),
    expiryDays: () => 30,
    accept(duplex, device) {
      seen.accepted.push(device);
      duplex.onclose = () => seen.closed++;
      duplex.onframe = (frame) => {
        seen.frames.push(frame);
        duplex.send(frame);
      };
    },
    ...options,
  });
  onTestFinished(() => bridge.close());
  return { bridge, seen, home, file };
}

/** `echo` resolves to what comes back, or to why the duplex closed. So does `closed`. */
export function talk(duplex) {
  const closed = new Promise((resolve) => (duplex.onclose = (error) => resolve(error ?? 'closed')));
  const echo = (text) =>
    new Promise((resolve) => {
      duplex.onframe = (frame) => resolve(Buffer.from(frame).toString());
      duplex.send(Buffer.from(text));
      void closed.then(resolve);
    });
  return { echo, closed };
}

export const echoOnce = async (device, origin?) => talk(await device.dial(origin)).echo('hello');

/** Introduces a key to the host of `link`. It resolves to the device's id or to the error. */
export function present(link, introduction, deviceKey = newKey()) {
  const { origin, hostKey } = parseLink(link);
  return pairSealed(openSocket(WebSocket, origin), { hostKey, deviceKey }, introduction).catch((error) => error);
}

/** Unlike `fetch`, it sends the path and the headers as given, and decodes nothing. */
export function get(origin, path, headers = {}, method = 'GET') {
  return new Promise((resolve, reject) => {
    const request = http.request(origin, { path, headers, method, agent: false }, async (response) => {
      const body = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, headers: response.headers, body });
    });
    request.on('upgrade', (_response, socket) => resolve({ status: 101, socket: socket.destroy() }));
    request.on('error', reject).end();
  });
}

export async function upgradeStatus(origin, headers, query = '') {
  const upgrade = {
    connection: 'upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': 13,
    'sec-websocket-key': Buffer.alloc(16).toString('base64'),
  };
  return (await get(origin, `/socket${query}`, { ...upgrade, ...headers })).status;
}
