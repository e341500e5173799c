import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Adapter, AgentEntry, Driver, Report } from '../agents/adapter';
import { resolveAgent } from '../agents/catalog';
import { oneLine } from '../protocol/text';
import type { Screen } from '../runtime/screen';
import { readConfig } from '../system/config';
import { loginEnv, type Env } from '../system/environment';
import { makePrivateFolder } from '../system/files';
import type { Paths } from '../system/paths';
import { realFolder } from './projects';
import type { RecordFile, SessionRecord } from './record';

export type Setup = ReturnType<typeof resolveAgent>;

/** Finds all that a launch needs, or throws what is missing, before anything is changed. */
export async function prepareRun(paths: Paths, agent: AgentEntry, cwd: string, callerEnv?: Env): Promise<Setup> {
  realFolder(cwd);
  const config = readConfig(paths.config);
  return resolveAgent(agent, config, callerEnv ?? (agent.command ? await loginEnv() : {}));
}

interface RunOptions {
  paths: Paths;
  adapter: Adapter;
  setup: Setup;
  record: RecordFile;
  token: string;
  screen: Screen;
  report: Report;
}

/** Starts the agent's process. */
export async function startRun({ paths, adapter, setup, record, token, screen, report }: RunOptions): Promise<Driver> {
  const { spawnPty } = await import('../runtime/pty');
  const { cwd, args, conversation, launch } = record.value;
  const scratch = join(paths.run, 'launches', launch);
  const cleanUp = () => rmSync(scratch, { recursive: true, force: true });
  makePrivateFolder(scratch);
  try {
    const driver = await adapter.start({
      executable: setup.executable,
      args: [...setup.args, ...args],
      env: { ...setup.env, BATON_HOME: paths.home },
      cwd,
      conversation,
      scratch,
      storage: record.folder,
      launcher: paths.launcher,
      token,
      screen,
      report,
      spawn: (fullArgs, env) => spawnPty({ file: setup.executable, args: fullArgs, cwd, env }, screen),
    });
    void driver.program.exited.then(cleanUp);
    return driver;
  } catch (error) {
    cleanUp();
    throw error;
  }
}

type Ending = Omit<NonNullable<SessionRecord['ended']>, 'at'>;

/** Says how an agent ended by itself. The last lines of its terminal usually name the cause of a failure. */
export function endingOf(agent: AgentEntry, exit: { code: number; signal?: number }, screen: Screen): Ending {
  if (exit.code === 0) return { status: 'exited', reason: `${agent.label} ended.` };
  // A shell passes on the code of whatever it ran last.
  if (!agent.chat && !exit.signal) return { status: 'exited', reason: `${agent.label} ended with code ${exit.code}.` };
  const lastLines = oneLine(screen.rows().filter(Boolean).slice(-3).join(' '), 300);
  const how = exit.signal
    ? `was killed by signal ${exit.signal}.`
    : `ended with code ${exit.code}${lastLines && `: "${lastLines}"`}.`;
  return { status: 'failed', reason: `${agent.label} ${how} Its terminal may say more. Resume to try again.` };
}
