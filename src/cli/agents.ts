import { resolve } from 'node:path';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { isLive, type Setting } from '../protocol/overview';
import { attachTo, terminalSize } from './attach';
import { callerEnv, connect, find } from './connection';
import { type Format, Misuse, note, print, say, table } from './output';
import { showProgress } from './progress';

const STATUS_WORDS = { ready: 'ready', missing_binary: 'not installed', launch_error: 'does not start' };

export async function doctor(agent: string | undefined, options: Format): Promise<void> {
  const host = await connect();
  const [{ agents, tmux }, routes, { problems, agents: known }] = await Promise.all([
    host.call('doctor', { agent }),
    host.call('routes', {}),
    host.state(),
  ]);
  print(options, { agents, tmux, routes, problems }, () => {
    const rows = agents.map(({ id, status, version, path, signedIn }) => {
      const installs = known.some((each) => each.id === id && each.install);
      const remedy = installs
        ? `\`baton install ${id}\` gets it`
        : `\`baton config agents.${id}.command PATH\` says where it is`;
      const next = status === 'missing_binary' ? remedy : (path ?? '');
      return [
        id,
        STATUS_WORDS[status],
        version ?? '',
        signedIn === false ? `signed out: \`baton signin ${id}\`` : next,
      ];
    });
    const lacking = `${tmux ? `tmux ${tmux.version} is too old` : 'There is no tmux'}. With 3.3 or later, sessions outlive the host.`;
    const tmuxText = tmux?.usable ? `tmux ${tmux.version} is at ${tmux.path}.` : lacking;
    const detailed = agents.filter(({ status }) => agent || status === 'launch_error');
    const routeRows = routes.map((r) => [
      r.route,
      r.unavailable ? 'unavailable' : 'ready',
      r.unavailable ?? r.description,
    ]);
    return [
      table([['AGENT', 'STATUS', 'VERSION', 'DETAIL'], ...rows]),
      ...detailed.flatMap(({ error, summary }) => error ?? summary ?? []),
      ...(agent ? [] : [tmuxText, table([['ROUTE', 'STATUS', 'DETAIL'], ...routeRows]), ...problems]),
    ].join('\n\n');
  });
}

/** Runs the maker's own command in a session, and ends when that does. */
export async function setUp(task: 'install' | 'signIn', key: string, options: Format & { detach?: boolean }) {
  const host = await connect();
  const agents = (await host.state()).agents.map((each) => ({ ...each, name: each.id }));
  const agent = find(agents, key, 'agent', 'baton doctor');
  const size = options.json || options.detach ? undefined : terminalSize();
  const { id } = await host.call('setUp', { id: randomId(), agent: agent.id, task, size, env: callerEnv() });
  note(`Running: ${agent[task]}`);
  if (options.detach) return print(options, { id }, () => id);
  if (size) return attachTo(host, await host.session(id));
  if (task === 'signIn') return print(options, { id }, () => `Finish it with \`baton attach ${id}\`, or on a phone.`);
  const session = await showProgress(
    'Installing',
    host.until(({ sessions }) => sessions.find((each) => each.id === id && !isLive(each))),
  );
  if (!options.json) say(await host.call('screen', { session: id }));
  if (session.status === 'failed') throw new Problem(session.reason ?? 'It failed.');
  await host.call('remove', { session: id });
  print(options, { agent: agent.id }, () => `Installed ${agent.label}.`);
}

export async function hooks(install: boolean, options: Format & { project?: string | true }): Promise<void> {
  const project = options.project ? resolve(options.project === true ? '.' : options.project) : undefined;
  const files = await (await connect()).call('hooks', { install, project, env: callerEnv() });
  const done = install
    ? 'Agents that you start by hand from now on send their approvals to Baton, while its host runs. The hook is in:'
    : "Baton's hook is no longer in:";
  print(options, { files }, () => [done, ...files].join('\n  '));
}

/** Prints or changes a session's settings, or prints what an agent offers at its start. */
export async function set(key: string, id: string | undefined, value: string | undefined, options: Format) {
  if (id !== undefined && value === undefined) throw new Misuse('Give a value too, as in `baton set api mode plan`.');
  const host = await connect();
  const { sessions, agents } = await host.state();
  let settings: Setting[];
  if (id === undefined && agents.some((a) => a.id === key) && !sessions.some((s) => s.name === key)) {
    settings = await host.call('settings', { agent: key, cwd: resolve('.') });
  } else {
    const { id: session } = await host.session(key);
    if (id !== undefined && value !== undefined) await host.call('configure', { session, setting: id, value });
    const { state } = host.timeline(session);
    ({ settings } = await host.until(() => state.value));
  }
  const row = (s: Setting) => [s.id, s.value ?? '(default)', s.choices.map((choice) => choice.value).join(', ')];
  print(options, settings, () => {
    if (id !== undefined) return '';
    return settings.length
      ? table([['SETTING', 'VALUE', 'CHOICES'], ...settings.map(row)])
      : 'There is nothing to set.';
  });
}
