import { spawn } from 'node-pty';
import { batchLine, isBatchFile } from './batch';
import { endTree, systemProgram } from './processes';
import type { Screen } from './screen';
import { readAll, type UnixPty, writerFor } from './unix';

export interface Launch {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface Program {
  readonly pid: number;
  write(data: string): void;
  /** Settles once its last output is on the screen. */
  exited: Promise<{ code: number; signal?: number; error?: string }>;
  /** Hangs up, then kills: the program and all that it started. */
  stop(): Promise<void>;
}

const WINDOWS = process.platform === 'win32';

/** Runs a program on a pseudo-terminal of the host's own, as `screen`'s program until it exits. */
export function spawnPty({ file, args, cwd, env }: Launch, screen: Screen): Program {
  // The program talks to the screen's emulator, whatever terminal its environment came from.
  const options = { ...screen.size, cwd, env: { ...env, COLORTERM: 'truecolor' }, name: 'xterm-256color' };
  const pty = isBatchFile(file)
    ? spawn(systemProgram('cmd.exe'), batchLine(file, args, cwd), options)
    : spawn(file, args, options);
  let running = true;
  let stopping: Promise<void> | undefined;

  const program: NonNullable<Screen['program']> = {
    write: WINDOWS ? (data) => running && pty.write(data) : writerFor(pty as UnixPty),
    resize({ cols, rows }) {
      try {
        pty.resize(cols, rows);
      } catch {
        // The terminal closes a moment before the exit is reported.
      }
    },
  };
  screen.program = program;
  if (WINDOWS) pty.onData((data) => screen.write(data));
  else readAll(pty as UnixPty, (data) => screen.write(data));
  const exited: Program['exited'] = new Promise((resolve) => {
    pty.onExit(({ exitCode, signal }) => {
      running = false;
      if (screen.program === program) screen.program = undefined;
      resolve(signal ? { code: 128 + signal, signal } : { code: exitCode });
    });
  });

  async function stop(): Promise<void> {
    // After the exit, the id may be another process's.
    if (!running) return;
    if (pty.pid) await endTree(pty.pid);
    if (WINDOWS && running) pty.kill();
    await exited;
  }

  return {
    // ConPTY names the process a moment after the start.
    get pid() {
      return pty.pid;
    },
    write: program.write,
    exited,
    stop: () => (stopping ??= stop()),
  };
}
