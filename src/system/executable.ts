import { homedir } from 'node:os';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import which from 'which';
import type { Env } from './environment';

/** Where `command` is looked for: the absolute folders on the PATH, so that no workspace can supply it. */
export function searchPath(env: Env): string[] {
  const path = Object.entries(env).find(([name]) => name.toUpperCase() === 'PATH')?.[1] ?? '';
  return [...new Set([...path.split(delimiter).filter(isAbsolute), join(homedir(), '.local', 'bin')])];
}

export function findExecutable(command: string, env: Env): string | null {
  const named = command.replace(/^~(?=[\\/])/, homedir);
  // Given a bare name, `which` looks in the working folder first on Windows.
  for (const file of basename(named) === named ? searchPath(env).map((folder) => join(folder, named)) : [named]) {
    const found = which.sync(file, { nothrow: true });
    if (found) return found;
  }
  return null;
}

export const atLeast = (version: string, least: string) => version.localeCompare(least, 'en', { numeric: true }) >= 0;
