import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentEntry, Driver, Launch, Report, Setup } from '../agents/adapter';
import type { Size } from '../protocol/commands';
import { messageOf } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { oneLine } from '../protocol/text';
import type { Program } from '../runtime/pty';
import type { Screen } from '../runtime/screen';
import { makePrivateFolder } from '../system/files';
import type { Paths } from '../system/paths';
import type { Ending, RecordFile } from './record';

const DEFAULT_SIZE: Size = { cols: 120, rows: 40 };

/** What a launch is told beyond the session's record. */
export type Extras = Partial<Pick<Launch, 'elsewhere' | 'join'>>;

/** A session's terminal, and its agent's processes while they run. */
export class Runner {
  driver: Driver | undefined;
  /** Proves the `session` role, for as long as a launch runs. */
  token: string | undefined;
  private terminal: Promise<Screen> | undefined;
  private stopReason: string | undefined;
  private over: Promise<void> | undefined;

  constructor(
    private readonly paths: Paths,
    private readonly record: RecordFile,
    /** `asked` tells a stop from an agent that ended by itself. */
    private readonly ended: (ending: Ending, asked: boolean) => void,
  ) {}

  screen(size = DEFAULT_SIZE): Promise<Screen> {
    return (this.terminal ??= import('../runtime/screen').then(({ Screen }) => new Screen(size)));
  }

  /** A failure ends the launch, and throws. */
  async start(agent: AgentEntry, setup: Setup, report: Report, extras: Extras): Promise<Driver> {
    const { paths, record } = this;
    const { cwd, args, conversation, launch, settings, surface } = record.value;
    const scratch = join(paths.run, 'launches', launch);
    const programs: Pick<Program, 'stop'>[] = [];
    const track = <P extends Pick<Program, 'stop'>>(program: P) => (programs.push(program), program);
    const finish = async (ending: Ending) => {
      await Promise.allSettled(programs.map((program) => program.stop()));
      rmSync(scratch, { recursive: true, force: true });
      this.driver = this.token = undefined;
      this.ended(ending, this.stopReason !== undefined);
    };
    this.stopReason = undefined;
    try {
      const [screen, adapter, { spawnPty }, { spawnServer }, { spawnPipe }] = await Promise.all([
        this.screen(),
        agent.load(),
        import('../runtime/pty'),
        import('../runtime/server'),
        import('../runtime/pipe'),
      ]);
      const file = setup.executable;
      makePrivateFolder(scratch);
      const driver = await adapter.start({
        executable: file,
        args: [...setup.args, ...args],
        env: { ...setup.env, BATON_HOME: paths.home },
        cwd,
        conversation,
        settings,
        surface,
        elsewhere: false,
        outside: record.value.outside ?? false,
        ...extras,
        scratch,
        storage: record.folder,
        launcher: paths.launcher,
        token: (this.token = randomId(32)),
        screen,
        report,
        spawn: (all, env) => track(spawnPty({ file, args: all, cwd, env }, screen)),
        pipe: (all, env) => track(spawnPipe({ file, args: all, cwd, env })),
        serve: (all, env) => track(spawnServer({ file, args: all, cwd, env })),
      });
      this.over = driver.program.exited.then((exit) =>
        finish(this.stopReason ? { status: 'exited', reason: this.stopReason } : endingOf(agent, exit, screen)),
      );
      return (this.driver = driver);
    } catch (error) {
      await finish({ status: 'failed', reason: messageOf(error) });
      throw error;
    }
  }

  async stop(reason: string): Promise<void> {
    this.stopReason = reason;
    await this.driver?.program.stop();
    await this.over;
  }

  async dispose(): Promise<void> {
    (await this.terminal)?.dispose();
  }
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
