import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { Problem } from '../../protocol/errors';
import { atLeast, findExecutable } from '../../system/executable';
import { isPrivate, nodeName } from './configs';
import { readPlan } from './folder';
import { isLoopback } from './member';

/** Older ones can be crashed or exhausted through their WebSocket listener, with no key. */
export const isSafe = (version: string): boolean =>
  atLeast(version, '2.14.3') || (version.startsWith('2.12.') && atLeast(version, '2.12.12'));

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

function find(name: string, source: string): string {
  const file = findExecutable(name, { PATH: process.env['PATH'] ?? '' });
  if (file) return file;
  throw new Problem(`${name} is not on the PATH. Install it from ${source}, or use the folder's compose.yaml.`);
}

async function refuseUnsafe(nats: string, origin: string): Promise<void> {
  const { stdout } = await promisify(execFile)(nats, ['--version']);
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0] ?? 'of an unknown version';
  if (/^\d/.test(version) && isSafe(version)) return;
  throw new Problem(
    `nats-server ${version} is not safe at a public address such as ${origin}: anyone could crash it. ` +
      "Install 2.14.3 or later (or 2.12.12 or a later 2.12), or use the folder's compose.yaml.",
  );
}

/** Both programs report a port that they cannot have in Go's words, among many other lines. */
function whyNoPort(line: string): string | undefined {
  const [, address, cause] = /listen (?:tcp|udp) (\S+): bind: ([a-z ]+)/.exec(line) ?? [];
  if (!cause) return undefined;
  const fix = cause.includes('denied')
    ? 'Give caddy the right to use low ports, as with `sudo setcap cap_net_bind_service=+ep "$(which caddy)"`'
    : cause.includes('in use')
      ? 'Stop the program that has it, which may be this relay'
      : 'Run it on the machine that has this address';
  return `It cannot listen on ${address}: ${cause}. ${fix}, or give \`baton relay init\` another address.`;
}

/**
 * Runs the nodes whose address this machine has, and Caddy beside the first, until a signal comes. It outlasts a node
 * as long as another of its nodes runs. Otherwise it ends them all and rejects, for a supervisor to start it again.
 */
export async function runRelay(
  dir: string,
  ready: (relay: { url: string; pids: Record<string, number | undefined> }) => void,
  log: (line: string) => void,
): Promise<void> {
  const { origin, nodes } = readPlan(dir);
  const own = Object.values(networkInterfaces()).flatMap((all) => all?.map(({ address }) => address) ?? []);
  const here = nodes.flatMap(({ host }, at) => (isLoopback(host) || own.includes(host) ? [nodeName(at)] : []));
  if (!here.length) {
    throw new Problem(`Run it on a machine that has one of the addresses ${nodes.map(({ host }) => host).join(', ')}.`);
  }
  const nats = find('nats-server', 'https://nats.io/download');
  if (!isPrivate(new URL(origin).hostname)) await refuseUnsafe(nats, origin);
  const caddy = here.includes(nodeName(0)) && find('caddy', 'https://caddyserver.com/download');

  const children = new Map<string, ChildProcess>();
  const starting: Promise<void>[] = [];
  const ending: Promise<unknown>[] = [];
  let up = false;
  let end: (fault?: Problem) => void = () => {};
  const ended = new Promise<Problem | undefined>((resolve) => (end = resolve));
  const start = (name: string, file: string, args: string[], folder: string, mark: string) => {
    const child = spawn(file, args, { cwd: join(dir, folder), stdio: ['ignore', 'ignore', 'pipe'] });
    let why = 'Its last lines, above, say why.';
    const lines = createInterface(child.stderr).on('line', (line) => {
      log(`${name}: ${line}`);
      why = whyNoPort(line) ?? why;
    });
    starting.push(new Promise((resolve) => lines.on('line', (line) => line.includes(mark) && resolve())));
    const gone = () => {
      children.delete(name);
      if (!up || name === 'caddy' || !here.some((node) => children.has(node))) {
        end(new Problem(`${name} has ended. ${why}`));
      } else log(`${name} has ended.`);
    };
    children.set(name, child);
    ending.push(once(child, 'close').then(gone, gone));
  };

  const stop = () => end();
  for (const signal of SIGNALS) process.on(signal, stop);
  // A new key takes effect at once. On Windows the signal would end the server.
  const watcher = watch(join(dir, 'nats'), (_, file) => {
    if (up && process.platform !== 'win32') children.get(file?.replace(/\.conf$/, '') ?? '')?.kill('SIGHUP');
  });
  for (const name of here) start(name, nats, ['--config', `${name}.conf`], 'nats', 'Server is ready');
  if (caddy) start('caddy', caddy, ['run'], 'caddy', 'serving initial configuration');
  void Promise.all(starting).then(() => {
    up = true;
    ready({ url: origin, pids: Object.fromEntries([...children].map(([name, { pid }]) => [name, pid])) });
  });

  const fault = await ended;
  watcher.close();
  for (const signal of SIGNALS) process.off(signal, stop);
  for (const child of children.values()) child.kill();
  await Promise.all(ending);
  if (fault) throw fault;
}
