import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { Problem } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import type { Piped } from '../../runtime/pipe';
import type { Program } from '../../runtime/pty';
import type { Env } from '../../system/environment';
import type { Exit, Launch } from '../adapter';
import { Changes } from '../changes';
import type { AcpRow } from './row';

const SOCKET_CHECK = 25;
const SOCKET_PATIENCE = 60_000;

/** `opencode acp` also serves its whole HTTP API, and any command may be a wrapper around it. */
export const guarded = (env: Env): Env => ({
  ...env,
  OPENCODE_SERVER_PASSWORD: env['OPENCODE_SERVER_PASSWORD'] || randomBytes(24).toString('hex'),
});

/** ACP's way to end an agent is to close its input. After a signal alone, Kimi stays until it is killed. */
export function hangUp(piped: Piped): Promise<void> {
  // Windows finds a process's children only while it lives.
  if (process.platform !== 'win32') piped.input.end();
  return piped.stop();
}

export function failureOf(label: string, { code, signal }: Exit, said: string): string {
  const text = stripVTControlCharacters(said).trim();
  // A Node program that crashes ends with its stack and its version, and names the cause before them.
  const thrown = /\nNode\.js v\S+$/.test(text) ? text.match(/^\w*Error\b.*/gm)?.at(-1) : undefined;
  const last = oneLine(thrown ?? text.split('\n').slice(-3).join(' '), 300);
  const how = signal ? `was killed by signal ${signal}` : `ended with code ${code}${last && `: "${last}"`}`;
  return `${label} ${how}. Resume to try again.`;
}

/** An agent's processes. When one ends, the launch does, and the session ends the rest. */
export class Processes {
  readonly exited: Promise<Exit>;
  private finish!: (exit: Exit) => void;
  private over = false;
  private readonly programs = new Set<Pick<Program, 'stop'>>();
  private readonly socket: string;
  private readonly shared;

  constructor(
    private readonly launch: Launch,
    private readonly row: AcpRow,
  ) {
    this.socket = join(launch.scratch, 'agent.sock');
    this.shared = row.shared?.(this.socket);
    this.exited = new Promise((resolve) => (this.finish = (exit) => ((this.over = true), resolve(exit))));
  }

  /** Starts the one that speaks ACP, after the server that it needs. */
  async connect(): Promise<Piped> {
    const { launch, shared, row } = this;
    if (shared && !this.over) {
      const server = launch.serve([...launch.args, ...shared.server], launch.env);
      this.watch(server, () => server.screen.rows().join('\n'));
      // Without the socket, the others would each start a server that outlives the session.
      for (
        const deadline = Date.now() + SOCKET_PATIENCE;
        !this.over && !existsSync(this.socket);
        await sleep(SOCKET_CHECK)
      ) {
        if (Date.now() > deadline) throw new Problem(`${row.label}'s server did not start. Resume to try again.`);
      }
    }
    if (this.over) throw new Problem('Stopped.');
    const piped = launch.pipe([...launch.args, ...(shared?.acp ?? row.args)], guarded(launch.env));
    this.watch({ exited: piped.exited, stop: () => hangUp(piped) }, piped.complaints);
    return piped;
  }

  /** Opens the agent's own UI on the conversation, where it can join. */
  join(conversation: string): void {
    const { launch, shared } = this;
    if (!shared || this.over) return;
    const program = launch.spawn([...launch.args, ...shared.terminal(conversation)], launch.env);
    this.watch(program, () => launch.screen.rows().join('\n'));
  }

  /** Ends the agent, shows its sign-in command, and runs that on Enter. Resolves once the command has ended. */
  async signIn(command: string[], offered: () => void): Promise<void> {
    const { screen, spawn, env } = this.launch;
    const replaced = [...this.programs];
    this.programs.clear();
    await Promise.all(replaced.map((program) => program.stop()));
    if (this.over) return;
    rmSync(this.socket, { force: true });
    const changes = new Changes();
    let agreed = false;
    screen.program = { write: (keys) => ((agreed ||= keys.includes('\r')), changes.notify()), resize() {} };
    screen.write(`${this.row.label} is not signed in.\r\nPress Enter to run: ${command.join(' ')}\r\n\r\n`);
    offered();
    const ended = new AbortController();
    void this.exited.then(() => ended.abort());
    await changes.until(() => agreed, ended.signal);
    if (!agreed || this.over) return;
    const program = spawn(command.slice(1), env);
    this.programs.add(program);
    await program.exited;
    this.programs.delete(program);
  }

  fail(error: string): void {
    this.finish({ code: 1, error });
  }

  async stop(): Promise<void> {
    this.over = true;
    await Promise.all([...this.programs].map((program) => program.stop()));
    this.finish({ code: 0 });
  }

  private watch(program: Pick<Program, 'exited' | 'stop'>, said: () => string): void {
    this.programs.add(program);
    void program.exited.then((exit) => {
      if (!this.programs.has(program)) return;
      this.finish(exit.code ? { ...exit, error: failureOf(this.row.label, exit, said()) } : exit);
    });
  }
}
