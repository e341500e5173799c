import { join } from 'node:path';
import type { Adapter, AgentEntry, Driver, Launch, Report, Setup } from '../agents/adapter';
import type { Size } from '../protocol/commands';
import { messageOf } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { oneLine } from '../protocol/text';
import type { Screen } from '../runtime/screen';
import { tmuxFor } from '../runtime/tmux/find';
import { readConfig } from '../system/config';
import type { Paths } from '../system/paths';
import { Programs } from './programs';
import type { Ending, RecordFile } from './record';

const DEFAULT_SIZE: Size = { cols: 120, rows: 40 };

export const CUT_OFF: Ending = {
  status: 'exited',
  reason: "This session was cut off when Baton's host or the machine stopped. Resume it to carry on.",
  cutOff: true,
};

/** What a launch is told beyond the session's record. */
export type Extras = Partial<Pick<Launch, 'elsewhere' | 'join'>>;

/** A session's terminal, and its agent's processes while they run. */
export class Runner {
  driver: Driver | undefined;
  /** Proves the `session` role, for as long as a launch runs. */
  token: string | undefined;
  private terminal: Promise<Screen> | undefined;
  private programs: Programs | undefined;
  /** How it ends, once a stop was asked for. */
  private stopped: Ending | undefined;
  private over: Promise<void> | undefined;

  constructor(
    private readonly paths: Paths,
    private readonly record: RecordFile,
    /** `asked` tells a stop from an agent that ended by itself. */
    private readonly ended: (ending: Ending, asked: boolean) => void,
    private readonly mcpFor: (token: string) => Promise<Launch['mcp']> | undefined,
  ) {}

  screen(size = DEFAULT_SIZE): Promise<Screen> {
    return (this.terminal ??= import('../runtime/screen').then(({ Screen }) => new Screen(size)));
  }

  /** It runs in tmux, and so outlives the host. */
  get durable(): boolean {
    return this.programs?.note !== undefined;
  }

  /** A failure ends the launch, and throws. */
  start(agent: AgentEntry, setup: Setup, report: Report, extras: Extras): Promise<Driver | undefined> {
    const programs = this.open();
    const token = (this.token = randomId(32));
    return this.run(agent, programs, async (adapter) => {
      const runtime = this.record.value.runtime ?? readConfig(this.paths.config).runtime;
      const tmux = adapter.adopt && !this.record.value.outside ? await tmuxFor(runtime, setup.env) : undefined;
      if (tmux) programs.note = { tmux, token, executable: setup.executable, programs: [] };
      return adapter.start(await this.launch(programs, setup, report, extras));
    });
  }

  /** Whether an earlier host left this launch in tmux. From here on its hooks are known. */
  recall(): boolean {
    this.token = this.open().recall().note?.token;
    return this.token !== undefined;
  }

  /** Takes that launch over. If nothing of it runs any more, it ends as cut off. */
  adopt(agent: AgentEntry, report: Report, extras: Extras): Promise<Driver | undefined> {
    const programs = this.programs ?? this.open();
    return this.run(agent, programs, async (adapter) => {
      const running = await programs.adopt(await this.screen());
      const setup = running && { executable: programs.note?.executable ?? '', args: [], env: running.env };
      return setup && adapter.adopt?.(await this.launch(programs, setup, report, extras), running);
    });
  }

  async stop(reason: string, cutOff?: boolean): Promise<void> {
    this.stopped = { status: 'exited', reason, cutOff };
    await this.driver?.program.stop();
    await this.over;
  }

  async dispose(): Promise<void> {
    (await this.terminal)?.dispose();
  }

  private open(): Programs {
    return (this.programs = new Programs(join(this.paths.run, 'launches', this.record.value.launch)));
  }

  private async launch(programs: Programs, setup: Setup, report: Report, extras: Extras): Promise<Launch> {
    const { paths, record, token = '' } = this;
    const { agent, cwd, args, conversation, settings, surface, outside = false } = record.value;
    // The user's own shell keeps the owner's `baton`.
    const role = agent === 'shell' ? undefined : { BATON_AGENT: agent, BATON_TOKEN: token };
    const screen = await this.screen();
    const mcp = await this.mcpFor(token);
    const stored = { cwd, conversation, settings, surface, outside, storage: record.folder };
    return {
      ...stored,
      executable: setup.executable,
      args: [...setup.args, ...args],
      env: { ...setup.env, ...(mcp && pastProxy(setup.env)), ...role, BATON_HOME: paths.home },
      mcp,
      elsewhere: false,
      ...extras,
      scratch: programs.scratch,
      launcher: paths.launcher,
      screen,
      report,
      ...(await programs.starters(setup.executable, cwd, screen)),
    };
  }

  private async run(agent: AgentEntry, programs: Programs, drive: (adapter: Adapter) => Promise<Driver | undefined>) {
    const finish = async (ending: Ending) => {
      await programs.end();
      this.driver = this.token = this.programs = undefined;
      this.ended(ending, this.stopped !== undefined);
    };
    this.stopped = undefined;
    try {
      const [screen, adapter] = await Promise.all([this.screen(), agent.load()]);
      this.driver = await drive(adapter);
      const exited = this.driver?.program.exited;
      if (exited) this.over = exited.then((exit) => finish(this.stopped ?? endingOf(agent, exit, screen)));
      else await finish(CUT_OFF);
      return this.driver;
    } catch (error) {
      await finish({ status: 'failed', reason: messageOf(error) });
      throw error;
    }
  }
}

/** A proxy could not reach Baton's MCP server, and must not see its token. */
function pastProxy(env: Setup['env']): Setup['env'] {
  const direct = [env['no_proxy'] ?? env['NO_PROXY'], '127.0.0.1'].filter(Boolean).join();
  const proxied = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name)) && !direct.startsWith('*,');
  return proxied ? { NO_PROXY: direct, no_proxy: direct } : {};
}

/** Says how an agent ended by itself. The last lines of its terminal usually name the cause of a failure. */
function endingOf(agent: AgentEntry, exit: Awaited<Driver['program']['exited']>, screen: Screen): Ending {
  const { label } = agent;
  if (exit.error) return { status: 'failed', reason: exit.error };
  if (exit.code === 0) return { status: 'exited', reason: `${label} ended.` };
  // A shell passes on the code of whatever it ran last.
  if (agent.id === 'shell' && !exit.signal)
    return { status: 'exited', reason: `${label} ended with code ${exit.code}.` };
  const lastLines = oneLine(screen.rows().filter(Boolean).slice(-3).join(' '), 300);
  const how = exit.signal
    ? `was killed by signal ${exit.signal}.`
    : `ended with code ${exit.code}${lastLines && `: "${lastLines}"`}.`;
  return { status: 'failed', reason: `${label} ${how} Its terminal may say more. Resume to try again.` };
}
