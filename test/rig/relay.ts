// A real relay, made and run by the CLI, on an address of the tests' own.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { findCaddy, findNats } from '../../scripts/find-caddy.mjs';

const CLI = path.resolve(import.meta.dirname, '../../dist/cli.js');

/** Writes the relay's folder. `start` runs it, and `pids` then names its programs. */
export async function makeRelay(domain, nodes = []) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-relay-'));
  const dir = path.join(home, 'my relay');
  fs.symlinkSync(findCaddy(), path.join(home, 'caddy'));
  fs.symlinkSync(findNats(), path.join(home, 'nats-server'));
  const options = { env: { HOME: home, PATH: home } };
  const argsOf = (args) => [CLI, 'relay', ...args, '--dir', dir, '--json'];
  const command = async (...args) =>
    JSON.parse((await promisify(execFile)(process.execPath, argsOf(args), options)).stdout);
  const { url, invite } = await command('init', domain, ...nodes);
  const relay = {
    dir,
    url,
    invite,
    command,
    pids: {},
    log: '',
    stop: async () => {},
    async start() {
      const child = spawn(process.execPath, argsOf(['run']), options);
      const exited = once(child, 'close');
      child.stderr.on('data', (chunk) => (relay.log += chunk));
      relay.stop = async () => void (child.kill(), await exited);
      const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited]);
      if (typeof line !== 'string') throw new Error(`The relay did not start:\n${relay.log}`);
      relay.pids = JSON.parse(line).pids;
      return relay;
    },
    async close() {
      await relay.stop();
      fs.rmSync(home, { recursive: true, force: true });
    },
  };
  return relay;
}

/** The names of those among `nodes`, each at the default port, that hold a connection. */
export function nodesInUse(nodes) {
  const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  const open = execFileSync('ss', ['-tnH', 'state', 'established', 'sport', '8422'], { env }).toString();
  return nodes.flatMap((address, at) => (open.includes(`${address}:8422`) ? [`node-${at + 1}`] : []));
}
