import { isIPv4 } from 'node:net';
import { Problem } from '../../protocol/errors';
import { randomId } from '../../protocol/ids';
import { oneLine } from '../../protocol/text';
import type { Server } from '../../runtime/server';
import type { Env } from '../../system/environment';
import type { Launch } from '../adapter';
import { Changes } from '../changes';
import { Api, hasStatus, type Address } from './api';

const START_TIME = 60_000;
const JOIN_TIME = 5000;

const usernameIn = (env: Env) => env['OPENCODE_SERVER_USERNAME'] || 'opencode';

/** The environment for a program that serves or uses this address. No proxy may see the password. */
export function envFor({ password }: Pick<Address, 'password'>, env: Env): Env {
  const direct = [env['no_proxy'] ?? env['NO_PROXY'], 'localhost,127.0.0.1,::1'].filter(Boolean).join();
  return { ...env, OPENCODE_SERVER_PASSWORD: password, NO_PROXY: direct, no_proxy: direct };
}

/** Starts a server of Baton's own, on loopback and behind a new password. */
export async function startServer(serve: Launch['serve'], args: string[], env: Env, cwd: string) {
  const password = randomId(32);
  const server: Server = serve(['serve', '--hostname', '127.0.0.1', ...args], envFor({ password }, env));
  const url = () => /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(server.screen.text())?.[1];
  const changes = new Changes();
  let ended = false;
  const unwatch = server.screen.onChange(() => changes.notify());
  void server.exited.then(() => ((ended = true), changes.notify()));
  await changes.until(() => ended || url() !== undefined, START_TIME);
  unwatch();
  const found = !ended && url();
  if (found) return { server, api: new Api({ url: found, username: usernameIn(env), password }, cwd) };
  await server.stop();
  // Only this line: what follows it may be a config file with its keys.
  const cause = /^Error: .*/m.exec(server.screen.text())?.[0];
  const next = 'Check its arguments, and that `opencode serve` runs in this folder.';
  throw new Problem(`OpenCode's server did not start${cause ? `: "${oneLine(cause, 300)}"` : ''}. ${next}`);
}

/** The origin of an address on this machine. A password never travels further. */
export function loopbackUrl(given: string): string {
  const full = /^\d+$/.test(given) ? `http://127.0.0.1:${given}` : given.includes('://') ? given : `http://${given}`;
  const { protocol, hostname = '', origin = '' } = URL.canParse(full) ? new URL(full) : ({} as Partial<URL>);
  const local = hostname === 'localhost' || hostname === '[::1]' || (isIPv4(hostname) && hostname.startsWith('127.'));
  if (protocol === 'http:' && local) return origin;
  throw new Problem('Baton joins only a server on this machine. Give an address such as http://127.0.0.1:4096.');
}

export async function joinServer(join: NonNullable<Launch['join']>, env: Env, cwd: string): Promise<Api> {
  const url = loopbackUrl(join.url.trim());
  const password = join.password ?? env['OPENCODE_SERVER_PASSWORD'] ?? '';
  const api = new Api({ url, username: usernameIn(env), password }, cwd);
  try {
    if ((await api.get<{ healthy?: boolean }>('/global/health', JOIN_TIME)).healthy) return api;
  } catch (error) {
    if (hasStatus(error, 401)) {
      const cause = password ? 'refused the password' : 'needs a password';
      throw new Problem(`The server at ${url} ${cause}. Join it again with its OPENCODE_SERVER_PASSWORD.`);
    }
  }
  throw new Problem(
    `No OpenCode server answers at ${url}. Start one with \`opencode --port PORT\`, and join that port.`,
  );
}
