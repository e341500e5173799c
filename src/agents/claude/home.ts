import { join, resolve } from 'node:path';
import { homeIn, type Env } from '../../system/environment';
import { readText } from '../../system/files';

/** Claude Code's own folder. */
export const homeFor = (env: Env): string => env['CLAUDE_CONFIG_DIR'] || join(homeIn(env), '.claude');

/** The same, from a transcript in it. */
export const homeOf = (transcript: string): string => resolve(transcript, '../../..');

/** One of its JSON files, unless that is missing or is being rewritten. */
export function readJson<T extends object>(path: string): Partial<T> | undefined {
  try {
    return JSON.parse(readText(path) ?? '') ?? undefined;
  } catch {
    return undefined;
  }
}
