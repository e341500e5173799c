import { join as joinPath } from 'node:path';
import { Problem } from '../../protocol/errors';
import { randomId } from '../../protocol/ids';
import { oneLine } from '../../protocol/text';
import type { Env } from '../../system/environment';
import { readText } from '../../system/files';
import type { Driver, Launch, Running } from '../adapter';
import { Api, hasStatus, type Address } from './api';
import { splitArguments } from './args';
import type { Chosen } from './choices';
import { OpenCodeDriver } from './driver';
import type { SessionInfo } from './records';
import { envFor, joinServer, startServer } from './server';

/** On the user's server, a conversation that was used this lately is the one that they mean to join. */
const RECENT = 60 * 60_000;

export async function start(launch: Launch): Promise<Driver> {
  const { cwd, env, settings, join } = launch;
  // Its server decodes a session's folder once too often, and would work in another.
  const [encoded] = /%[0-7][\da-f]|%[c-f][\da-f]%[89ab][\da-f]/i.exec(cwd) ?? [];
  if (encoded) throw new Problem(`OpenCode misreads the "${encoded}" in this folder's path. Rename the folder.`);
  const { own, serve, attach } = splitArguments(launch.args);
  const chosen: Chosen = {
    ...own,
    ...settings,
    ...(settings['plan'] === 'on' && !settings['mode'] && { mode: 'plan' }),
  };
  const { api, server } = join
    ? { api: await joinServer(join, env, cwd), server: undefined }
    : await startServer(launch.serve, serve, withDefaults(launch, chosen), cwd);
  try {
    const session = await sessionFor(api, launch, own);
    const driver = new OpenCodeDriver(api, launch, session, chosen);
    const args = ['attach', api.address.url, '--session', session, '--dir', cwd, ...attach];
    await driver.connect(() => launch.spawn(args, envFor(api.address, env)), server);
    const text = !launch.conversation && own['prompt'];
    if (text) void driver.send({ id: randomId(), text, by: '', images: [] });
    return driver;
  } catch (error) {
    api.close();
    throw error;
  }
}

/** The follower has noted the server and the conversation. */
export async function adopt(launch: Launch, { program, server }: Running): Promise<Driver | undefined> {
  const note = readText(joinPath(launch.scratch, 'server.json'));
  if (!note || !program) return undefined;
  const { session, ...address } = JSON.parse(note) as Address & { session: string };
  const api = new Api(address, launch.cwd);
  const driver = new OpenCodeDriver(api, launch, session, {
    auto: splitArguments(launch.args).own['auto'],
    ...launch.settings,
  });
  await driver.connect(() => program, server, true).catch((error: unknown) => (api.close(), Promise.reject(error)));
  return driver;
}

/** Adds Baton's MCP server, and the session's choices for the terminal UI, in a config that is never saved. */
function withDefaults({ env, mcp }: Launch, { model, mode }: Chosen): Env {
  if (!model && !mode && !mcp) return env;
  try {
    const config = JSON.parse(env['OPENCODE_CONFIG_CONTENT'] || '{}') as { mcp?: object };
    const baton = { type: 'remote', url: mcp?.url, headers: { Authorization: `Bearer ${mcp?.token}` }, oauth: false };
    const tools = mcp && { mcp: { ...config.mcp, baton } };
    const defaults = { ...(model && { model }), ...(mode && { default_agent: mode }), ...tools };
    return { ...env, OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...config, ...defaults }) };
  } catch {
    // The user's has comments. It stays as it is, and each prompt still names the choices.
    return env;
  }
}

async function sessionFor(api: Api, { conversation, elsewhere, join }: Launch, own: Chosen): Promise<string> {
  const id = conversation?.id ?? own['session'] ?? (own['continue'] || join ? await latest(api, own) : undefined);
  if (id === undefined) return (await api.post<SessionInfo>('/session')).id;
  const path = `/session/${encodeURIComponent(id)}`;
  const fork = conversation ? elsewhere && !join : own['fork'];
  try {
    return (await (fork ? api.post<SessionInfo>(`${path}/fork`) : api.get<SessionInfo>(path))).id;
  } catch (error) {
    if (!hasStatus(error, 404) && id.startsWith('ses')) throw error;
    throw new Problem(`OpenCode has no conversation "${oneLine(id)}". It may have been deleted. Start a new session.`);
  }
}

async function latest(api: Api, own: Chosen): Promise<string | undefined> {
  const [sessions, working] = await Promise.all([
    api.get<SessionInfo[]>('/session?roots=true&limit=50'),
    api.get<object>('/session/status'),
  ]);
  const recent = ({ time }: SessionInfo) => own['continue'] || Date.now() - time.updated < RECENT;
  return (sessions.find(({ id }) => id in working) ?? sessions.find(recent))?.id;
}
