import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import which from 'which';
import type { Env } from './environment';

/** Where `command` is looked for: the absolute folders on the PATH, so that no workspace can supply it. */
export function searchPath(env: Env): string[] {
  const path = Object.entries(env).find(([name]) => name.toUpperCase() === 'PATH')?.[1] ?? '';
  return [...new Set([...path.split(delimiter).filter(isAbsolute), join(homedir(), '.local', 'bin')])];
}

export function findExecutable(command: string, env: Env): string | null {
  return which.sync(command.replace(/^~(?=[\\/])/, homedir), { path: searchPath(env).join(delimiter), nothrow: true });
}

export const atLeast = (version: string, least: string) => version.localeCompare(least, 'en', { numeric: true }) >= 0;
