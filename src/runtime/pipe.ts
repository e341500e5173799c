import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { batchLine, isBatchFile } from './batch';
import { endTree, systemProgram } from './processes';
import type { Launch, Program } from './pty';

const WINDOWS = process.platform === 'win32';
const COMPLAINTS_KEPT = 2000;
/** A process that has slipped out of the tree may hold the pipes open, so their end is awaited only this long. */
const DRAIN = 500;

export interface Piped extends Pick<Program, 'exited' | 'stop'> {
  input: Writable;
  output: Readable;
  /** The end of its error output. */
  complaints(): string;
}

/** Runs a program on the host's own pipes. What it started ends with it, and its input ends with the host. */
export function spawnPipe({ file, args, cwd, env }: Launch): Piped {
  // Detached, it leads a session, by which its orphans are found.
  const options = { cwd, env, detached: !WINDOWS, windowsHide: true };
  const child = isBatchFile(file)
    ? spawn(systemProgram('cmd.exe'), [batchLine(file, args, cwd)], { ...options, windowsVerbatimArguments: true })
    : spawn(file, args, options);
  let complaints = '';
  let ending: Promise<void> | undefined;
  const end = async () => child.pid && (await (ending ??= endTree(child.pid)));
  const pipes = [child.stdin, child.stdout, child.stderr];

  // The exit tells of a broken pipe, and better.
  for (const pipe of pipes) pipe.on('error', () => {});
  child.stderr.setEncoding('utf8').on('data', (text) => (complaints = (complaints + text).slice(-COMPLAINTS_KEPT)));
  child.on('error', ({ message }) => (complaints = message));
  child.on('exit', async () => {
    // Windows finds a tree only through its living root.
    if (!WINDOWS) await end().catch(() => {});
    setTimeout(() => pipes.forEach((pipe) => pipe.destroy()), DRAIN).unref();
  });
  const exited: Program['exited'] = new Promise((resolve) => {
    child.on('close', async (code, name) => {
      await ending?.catch(() => {});
      const signal = name && constants.signals[name];
      resolve(signal ? { code: 128 + signal, signal } : { code: code ?? 1 });
    });
  });

  return {
    input: child.stdin,
    output: child.stdout,
    complaints: () => complaints,
    exited,
    async stop() {
      if (child.exitCode === null && child.signalCode === null) await end();
      await exited;
    },
  };
}
