import type { Args, Diagnosis } from '../protocol/commands';
import { messageOf, Problem } from '../protocol/errors';
import type { Agent, Setting } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import { versionOf } from '../runtime/run';
import { readConfig, type Config } from '../system/config';
import { loginEnv, mergeEnv, withoutParent, type Env } from '../system/environment';
import { findExecutable, searchPath } from '../system/executable';
import type { AgentEntry, HookChange, Setup } from './adapter';
import { CATALOG, loadShell, ownAgent } from './catalog';

/** Reads use a login environment this old at most. A launch always gets a new one. */
const ENV_KEPT = 60_000;

export type Task = Args<'setUp'>['task'];

const commandLine = (words: string[]) => words.map((word) => (/[\s|]/.test(word) ? `'${word}'` : word)).join(' ');

/** An agent that is off is never run. */
const isOn = (entry: AgentEntry, config: Config) => config.agents[entry.id]?.enabled ?? !entry.notice;

/** The catalog and the user's own agents, with what the config and the login shell give each. */
export class Agents {
  entries = CATALOG;
  private kept: { at: number; env: Promise<Env> } | undefined;

  constructor(private readonly configFile: string) {}

  /** Reads the config again, and gives the agents as clients see them. */
  refresh(): Agent[] {
    const config = readConfig(this.configFile);
    const own = Object.entries(config.agents).flatMap(([id, { kind, label }]) =>
      kind && !CATALOG.some((row) => row.id === id) ? [ownAgent(id, kind, label && oneLine(label))] : [],
    );
    // The shell and the demo stay last.
    this.entries = CATALOG.toSpliced(-2, 0, ...own);
    return this.list(config);
  }

  list(config?: Config): Agent[] {
    return this.entries.map(({ id, label, description, chat, notice, install, signIn, joins = false, command }) => ({
      id,
      label,
      description,
      chat,
      notice,
      joins,
      enabled: config?.agents[id]?.enabled ?? !notice,
      install: install && commandLine(install),
      signIn: signIn && commandLine([command?.({}) ?? id, ...signIn]),
      profiles: Object.keys(config?.profiles ?? {}).filter((name) => config?.profiles[name]?.agent === id),
    }));
  }

  find(id: string): AgentEntry | undefined {
    return this.entries.find((row) => row.id === id.toLowerCase());
  }

  get(id: string): AgentEntry {
    const entry = this.find(id);
    if (entry) return entry;
    throw new Problem(`There is no agent "${id}". The agents are ${this.entries.map((row) => row.id).join(', ')}.`);
  }

  /** The row that runs one of the maker's commands as a terminal program. */
  forTask(entry: AgentEntry, task: Task): AgentEntry {
    const label = `${entry.label}'s ${task === 'install' ? 'installer' : 'sign-in'}`;
    if (!entry[task]) throw new Problem(`Baton knows no command for ${label}. If it needs one, run that yourself.`);
    return { ...entry, label, chat: false, can: {}, load: loadShell };
  }

  /** All that a launch needs, or a `Problem` that says what is missing. */
  async setup(id: string, { profile, task, env }: { profile?: string; task?: Task; env?: Env } = {}): Promise<Setup> {
    const entry = this.get(id);
    const config = readConfig(this.configFile);
    if (!isOn(entry, config)) {
      const enable = `Switch it on in the Agents view, or with \`baton config agents.${entry.id}.enabled true\`.`;
      throw new Problem(`${entry.label} is off. ${entry.notice ? `${entry.notice} ` : ''}${enable}`, 'disabled');
    }
    const setup = locate(entry, config, env ?? (entry.command ? await this.shellEnv(0) : {}), profile);
    if (task !== 'install') return { ...found(entry, config, setup), ...(task && { args: entry.signIn ?? [] }) };
    const [program = '', ...args] = entry.install ?? [];
    const executable = findExecutable(program, setup.env);
    if (executable) return { ...setup, executable, args };
    throw new Problem(`Installing ${entry.label} needs ${program}, which is not on your PATH. Install that first.`);
  }

  /** For reading an agent's store, which the variables that the host was started with may have moved too. */
  async storeSetup(entry: AgentEntry, profile?: string, callerEnv?: Env): Promise<Setup> {
    const own = withoutParent(process.env);
    const login = callerEnv ?? (entry.command ? await this.shellEnv(ENV_KEPT).catch(() => ({})) : {});
    const config = readConfig(this.configFile);
    const known = profile !== undefined && Object.hasOwn(config.profiles, profile) ? profile : undefined;
    const setup = locate(entry, config, { ...own, ...login }, known);
    return setup.executable ? setup : { ...setup, executable: locate(entry, config, own, known).executable };
  }

  async settings({ agent, cwd, profile }: Args<'settings'>): Promise<Setting[]> {
    const entry = this.get(agent);
    const adapter = await entry.load();
    const config = readConfig(this.configFile);
    if (!adapter.settings || !isOn(entry, config)) return [];
    return adapter.settings(found(entry, config, await this.storeSetup(entry, profile)), cwd);
  }

  /** Installs or removes the hooks for agents that are started by hand, and gives the files that hold them. */
  async changeHooks({ env, ...change }: HookChange): Promise<string[]> {
    const files = this.entries.map(async (entry) => {
      const { outside } = await entry.load();
      return outside
        ? [outside.changeHooks({ ...change, env: (await this.storeSetup(entry, undefined, env)).env })]
        : [];
    });
    return (await Promise.all(files)).flat();
  }

  diagnose({ agent, quick }: Args<'doctor'>): Promise<Diagnosis[]> {
    const config = readConfig(this.configFile);
    const shellEnv = this.shellEnv(quick ? ENV_KEPT : 0);
    const diagnose = async (entry: AgentEntry): Promise<Diagnosis> => {
      const result: Diagnosis = { id: entry.id, status: 'ready', path: null, version: null };
      try {
        const setup = found(entry, config, locate(entry, config, entry.command ? await shellEnv : {}));
        result.path = setup.executable || null;
        if (quick || !isOn(entry, config)) return result;
        if (entry.versioned) result.version = await versionOf(setup.executable, setup.env);
        return { ...result, ...(await (await entry.load()).diagnose?.(setup)) };
      } catch (error) {
        const missing = error instanceof Problem && error.code === 'missing_binary';
        return { ...result, status: missing ? 'missing_binary' : 'launch_error', error: messageOf(error) };
      }
    };
    return Promise.all((agent ? [this.get(agent)] : this.entries).map(diagnose));
  }

  private shellEnv(maxAge: number): Promise<Env> {
    if (!this.kept || Date.now() - this.kept.at >= maxAge) this.kept = { at: Date.now(), env: loginEnv() };
    this.kept.env.catch(() => (this.kept = undefined));
    return this.kept.env;
  }
}

function locate(entry: AgentEntry, config: Config, shellEnv: Env, profileName?: string): Setup {
  const own = config.agents[entry.id];
  const profile = profileName === undefined ? undefined : config.profiles[profileName];
  if (profileName !== undefined && profile?.agent !== entry.id) {
    throw new Problem(`${entry.label} has no profile "${oneLine(profileName)}". See \`baton config profiles\`.`);
  }
  const env = mergeEnv([withoutParent(shellEnv), config.env, own?.env, profile?.env]);
  const executable = entry.command && findExecutable(own?.command ?? entry.command(env), env);
  return { executable: executable ?? '', args: [...(own?.args ?? []), ...(profile?.args ?? [])], env };
}

function found(entry: AgentEntry, config: Config, setup: Setup): Setup {
  if (setup.executable || !entry.command) return setup;
  const command = config.agents[entry.id]?.command ?? entry.command(setup.env);
  const where = /[\\/]/.test(command) ? '' : ` in ${searchPath(setup.env).join(', ')}`;
  const install = entry.install ? `Install it with \`${commandLine(entry.install)}\`` : 'Install it';
  const next = `${install}, or say where it is with \`baton config agents.${entry.id}.command PATH\`.`;
  throw new Problem(`${entry.label} was not found. ${next} Baton looked for "${command}"${where}.`, 'missing_binary');
}
