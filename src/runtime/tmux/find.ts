import { Problem } from '../../protocol/errors';
import type { Runtime } from '../../protocol/overview';
import type { Env } from '../../system/environment';
import { atLeast, findExecutable } from '../../system/executable';
import { runProgram } from '../run';

const OLDEST = '3.3';

const versions = new Map<string, Promise<string>>();

export async function findTmux(env: Env): Promise<{ path: string; version: string; usable: boolean } | undefined> {
  const path = process.platform === 'win32' ? null : findExecutable('tmux', env);
  if (!path) return undefined;
  const asked = versions.get(path) ?? runProgram(path, ['-V'], { env }).then(({ stdout }) => stdout);
  versions.set(path, asked);
  const version = /\d+\.\d+\w?/.exec(await asked)?.[0] ?? '';
  const usable = atLeast(version, OLDEST);
  // The user may update it, and a busy machine may have missed the answer.
  if (!usable) versions.delete(path);
  return { path, version, usable };
}

/** The tmux to run a launch in, or undefined for a direct PTY. */
export async function tmuxFor(runtime: Runtime, env: Env): Promise<string | undefined> {
  const tmux = runtime === 'pty' ? undefined : await findTmux(env);
  if (tmux?.usable) return tmux.path;
  if (runtime !== 'tmux') return undefined;
  const cause = tmux ? `${tmux.path} is version ${tmux.version}` : 'none is on your PATH';
  throw new Problem(`This needs tmux ${OLDEST} or later, and ${cause}. Install it, or choose the runtime "pty".`);
}
