import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf, Problem } from '../../protocol/errors';
import { randomId } from '../../protocol/ids';
import { oneLine } from '../../protocol/text';
import type { Program } from '../../runtime/pty';
import type { Server } from '../../runtime/server';
import { leaveNote, readText, writeAtomic } from '../../system/files';
import type { Launch, Running } from '../adapter';
import { dealArguments, type Arguments } from './args';
import { overridesOf } from './profile';
import { Rpc, unixAddress, type Address } from './rpc';
import { homeFor, lockedIn } from './store';

const MAX_SOCKET_PATH = 100;
const START_WITHIN = 60_000;
const MCP_VARIABLE = 'BATON_MCP_TOKEN';
const TOKEN_VARIABLE = 'BATON_CODEX_TOKEN';
/** Reaches its commands even where the user lets them inherit no variables. The UI's policy replaces the server's. */
const AS_AGENT = '--config=shell_environment_policy.set.BATON_AGENT="codex"';

/** An app server, and what Codex's own UI needs to join it. */
export interface Link extends Pick<Arguments, 'ui' | 'first'> {
  rpc: Rpc;
  address: Address;
  /** Missing where the server is the user's own, which Baton must leave running. */
  server?: Server;
  /** The UI that an earlier host left running, and the thread that it was in. */
  adopted?: { program: Program; thread?: string };
}

/** A thread has one server. So it is joined in the user's daemon if that has it, and forked if any other does. */
export async function link(launch: Launch): Promise<Link> {
  const { conversation, args, cwd, env } = launch;
  const home = homeFor(env);
  const taken = conversation && lockedIn(home)(conversation.id);
  const daemon = taken && (await daemonWith(conversation.id, home));
  const carryOn = conversation ? [taken && !daemon ? 'fork' : 'resume', conversation.id] : undefined;
  const { server, profile, ...rest } = dealArguments([AS_AGENT, ...args], cwd, carryOn);
  if (daemon) return { ...rest, ...daemon };
  return { ...rest, ...(await serve(launch, [...(profile ? overridesOf(profile, home) : []), ...server])) };
}

const noteIn = (scratch: string) => join(scratch, 'link.json');

/** All that a later host needs to join the same server and thread. */
export function noteLink(scratch: string, { address, first }: Link, thread?: string): void {
  leaveNote(noteIn(scratch), { address, thread, first: thread ? undefined : first });
}

export async function relink({ scratch }: Launch, { program, server }: Running): Promise<Link | undefined> {
  const note = JSON.parse(readText(noteIn(scratch)) ?? 'null') as
    (Pick<Link, 'address' | 'first'> & { thread?: string }) | null;
  const rpc = note && program && (await Rpc.open(note.address).catch(() => undefined));
  return rpc ? { ...note, rpc, server, ui: [], adopted: { program, thread: note.thread } } : undefined;
}

export function startUi({ spawn, env }: Launch, { ui, address: { url, token } }: Link) {
  const remote = [...ui, '--remote', url];
  if (!token) return spawn(remote, env);
  return spawn([...remote, '--remote-auth-token-env', TOKEN_VARIABLE], { ...env, [TOKEN_VARIABLE]: token });
}

export function lastWords(server: Server): string {
  const printed = server.screen.text().replace(/^WARNING: proceeding.*/m, '');
  return oneLine(printed.trim().slice(-400), 400);
}

async function daemonWith(thread: string, home: string) {
  const address = unixAddress(join(home, 'app-server-control', 'app-server-control.sock'));
  const rpc = await Rpc.open(address).catch(() => undefined);
  const loaded = await rpc?.call<{ data: string[] }>('thread/loaded/list', {}).catch(() => undefined);
  return rpc && loaded?.data.includes(thread) ? { rpc, address } : void rpc?.close();
}

async function serve({ scratch, serve, env, mcp }: Launch, args: string[]) {
  const socket = join(scratch, 'codex.sock');
  const tokenFile = join(scratch, 'token');
  // Where Node cannot reach such a socket, the server takes a loopback port and asks for a secret.
  const token = process.platform === 'win32' || Buffer.byteLength(socket) > MAX_SOCKET_PATH ? randomId(32) : undefined;
  if (token) writeAtomic(tokenFile, token);
  const listen = token
    ? ['ws://127.0.0.1:0', '--ws-auth', 'capability-token', '--ws-token-file', tokenFile]
    : [unixAddress(socket).url];
  // Baton asks the user about messages itself.
  const tools = `url="${mcp?.url}",bearer_token_env_var="${MCP_VARIABLE}",default_tools_approval_mode="approve"`;
  const all = ['app-server', ...(mcp ? [`--config=mcp_servers.baton={${tools}}`] : []), ...args, '--listen', ...listen];
  const server = serve(all, mcp ? { ...env, [MCP_VARIABLE]: mcp.token } : env);
  let ended = false;
  void server.exited.then(() => (ended = true));
  for (const deadline = Date.now() + START_WITHIN; ; await delay(25)) {
    const url = /ws:\/\/127\.0\.0\.1:[1-9]\d*/.exec(server.screen.text())?.[0] ?? '';
    const address = token ? { url, token } : unixAddress(socket);
    try {
      return { rpc: await Rpc.open(address), address, server };
    } catch (error) {
      if (!ended && Date.now() < deadline) continue;
      const cause = lastWords(server) || messageOf(error);
      throw new Problem(`Codex's server did not start: "${cause}". Check that \`codex\` runs in your terminal.`);
    }
  }
}
