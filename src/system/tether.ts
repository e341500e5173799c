import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { homedir } from 'node:os';
import type { Env } from './environment';

/** The shell becomes the program, and leaves behind a reader that ends the whole group when our pipe closes. */
const WATCH = 'exec 3<&0; (read line <&3; kill -TERM 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

export interface Tethered {
  child: ChildProcessWithoutNullStreams;
  stop(): void;
}

/** Starts a program that ends with this process, even if that is killed. On Windows, Node's job object sees to it. */
export function spawnTethered(file: string, args: string[], env: Env): Tethered {
  const options = { env, cwd: homedir(), windowsHide: true };
  if (process.platform === 'win32') {
    const child = spawn(file, args, options);
    return { child, stop: () => void child.kill() };
  }
  const child = spawn('/bin/sh', ['-c', WATCH, 'baton', file, ...args], { ...options, detached: true });
  return { child, stop: () => void child.stdin.destroy() };
}
