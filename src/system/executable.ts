import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import { Problem } from '../protocol/errors';
import { oneLine } from '../protocol/text';
import type { Env } from './environment';

/** Where `command` is looked for: the absolute folders on the PATH, so that no workspace can supply it. */
export function searchPath(env: Env): string[] {
  const path = Object.entries(env).find(([name]) => name.toUpperCase() === 'PATH')?.[1] ?? '';
  return [...new Set([...path.split(delimiter).filter(isAbsolute), join(homedir(), '.local', 'bin')])];
}

export function findExecutable(command: string, env: Env): string | null {
  return which.sync(command.replace(/^~(?=[\\/])/, homedir), { path: searchPath(env).join(delimiter), nothrow: true });
}

/** What a program prints for one fixed flag, such as `--version`. */
export async function askProgram(file: string, flag: string, env: Env): Promise<string> {
  // Only a shell can run a Windows `.cmd` shim.
  const shell = /\.(cmd|bat)$/i.test(file);
  try {
    const options = { env, shell, cwd: homedir(), timeout: 20_000, windowsHide: true };
    return (await promisify(execFile)(shell ? `"${file}"` : file, [flag], options)).stdout;
  } catch (error) {
    const { stderr, code, signal } = error as { stderr?: string; code?: string | number; signal?: string };
    const cause = oneLine(stderr || `it ended with ${signal ?? `code ${code}`}`, 300);
    throw new Problem(`\`${file} ${flag}\` failed: ${cause}. Check that it runs in your terminal.`, 'launch_error');
  }
}

/** A program's version, such as `2.1.358`, or null if it prints none. */
export async function versionOf(file: string, env: Env): Promise<string | null> {
  return /\d+\.\d+\.\d+/.exec(await askProgram(file, '--version', env))?.[0] ?? null;
}

export const atLeast = (version: string, least: string) => version.localeCompare(least, 'en', { numeric: true }) >= 0;
