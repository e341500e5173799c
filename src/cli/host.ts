import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { when } from '../client/when';
import { Problem } from '../protocol/errors';
import { logReader } from '../system/log';
import { connect, connectIfRunning, paths, type Connection } from './connection';
import { type Format, Misuse, note, print, table, toJson } from './output';

const FOLLOW_EVERY = 200;

type Start = Format & { port?: number };

export async function start(options: Start): Promise<void> {
  const host = await connect(options.port);
  const { url } = await host.call('status', {});
  if (options.port && !url) {
    const { problems } = await host.state();
    throw new Problem(`The host runs, but not on port ${options.port}. ${problems.at(-1) ?? 'See `baton logs`.'}`);
  }
  if (options.port && url && Number(new URL(url).port || 80) !== options.port) {
    const next = `To move it, which ends its sessions, run \`baton restart --port ${options.port}\`.`;
    throw new Problem(`The host already runs at ${url}. ${next}`);
  }
  await status(options);
}

export async function stop(options: Format): Promise<void> {
  const host = await shutDown();
  const next = host?.overview.peek()?.sessions.some(({ cutOff }) => cutOff)
    ? ' `baton resume --all` brings its sessions back.'
    : '';
  print(options, { running: false, stopped: !!host }, () =>
    host ? `Stopped the host.${next}` : 'The host was not running.',
  );
}

export async function restart(options: Start): Promise<void> {
  await shutDown();
  await start(options);
}

async function shutDown(): Promise<Connection | undefined> {
  const host = await connectIfRunning();
  if (!host) return undefined;
  await host.call('shutdown', {});
  await when(() => host.link.value.state !== 'online');
  host.close();
  return host;
}

export async function status(options: Format): Promise<void> {
  const host = await connectIfRunning();
  if (!host) return print(options, { running: false, pid: null, url: null }, () => 'The host is not running.');
  const [found, { problems, sharing }] = await Promise.all([host.call('status', {}), host.state()]);
  print(options, { running: true, ...found, sharing, problems }, () =>
    table([
      ['Host', `running ${found.location === 'window' ? 'in an editor window' : 'in the background'}`],
      ['Process', String(found.pid)],
      ['Version', `${found.build.version} (${found.build.id})`],
      ['Sessions', `${found.live} live`],
      ['Address', found.url ?? 'none'],
      ['Phones', sharing ? `${sharing.url} (${sharing.route})` : 'no route yet: see `baton pair`'],
      ...problems.map((problem) => ['Problem', problem]),
    ]),
  );
}

export async function logs(options: Format & { follow?: boolean }): Promise<void> {
  const read = logReader(paths.log);
  const entry = (line: string) => ({ time: line.split(' ', 1)[0], message: line.slice(line.indexOf(' ') + 1) });
  if (!options.follow) {
    const lines = read();
    return print(options, lines.map(entry), () => lines.join('\n'));
  }
  for (; ; await sleep(FOLLOW_EVERY)) for (const line of read()) print(options, entry(line), () => line);
}

export async function config(
  key: string | undefined,
  text: string | undefined,
  options: Format & { unset?: boolean },
): Promise<void> {
  if (options.unset && (key === undefined || text !== undefined)) throw new Misuse('--unset takes a key and no value.');
  const host = await connect();
  if (key !== undefined && (options.unset || text !== undefined)) {
    await host.call('config', { key, value: text === undefined ? null : parseSetting(key, text) });
    if (text !== undefined) await doubtAgent(host, key);
    if (!options.json) return;
  }
  const value = await host.call('config', { key });
  print(options, value, () => (typeof value === 'string' ? value : toJson(value, 2)));
}

/** The settings of a mistyped agent are valid, and would do nothing. */
async function doubtAgent(host: Connection, key: string): Promise<void> {
  const [, id] = /^agents\.([^.]+)/.exec(key) ?? [];
  if (!id || (await host.state()).agents.some((agent) => agent.id === id)) return;
  if (await host.call('config', { key: `agents.${id}.kind` })) return;
  note(`Saved, but there is no agent "${id}". \`baton doctor\` lists them. One of your own needs agents.${id}.kind.`);
}

function parseSetting(key: string, text: string): unknown {
  // These are always text, even when they look like a number or `true`.
  if (/(^|\.)(env\.[^.]+|command)$/.test(key)) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export async function listProjects(options: Format): Promise<void> {
  const { projects } = await (await connect()).state();
  const none = 'No projects yet. Add one with `baton projects add`.';
  print(options, projects, () => table(projects.map(({ name, path }) => [name, path])) || none);
}

export async function changeProjects(command: 'addProject' | 'removeProject', folder: string, options: Format) {
  const path = resolve(folder);
  const host = await connect();
  await host.call(command, { path });
  // With a damaged list, the change lasts only as long as the host.
  for (const problem of (await host.state()).problems) note(problem);
  print(options, { path }, () => `${command === 'addProject' ? 'Added' : 'Removed'} the project ${path}.`);
}
