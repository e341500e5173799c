import { existsSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Problem } from '../../protocol/errors';
import type { Env } from '../../system/environment';
import { readText, writeAtomic } from '../../system/files';
import { geminiHome } from './store';

/** Names the `baton` command. Only an `agy` that Baton started has it. */
export const LAUNCHER = 'BATON_AGY_LAUNCHER';
const GROUP = 'baton-session';

/** Every `agy` runs this, so it needs nothing of Baton's, and prints the neutral answer whatever happens. */
const command =
  process.platform === 'win32'
    ? `cmd.exe /d /c "(if defined ${LAUNCHER} call "%${LAUNCHER}%" hook >nul 2>&1) & echo {}"`
    : `/bin/sh -c 'if [ -n "$${LAUNCHER}" ]; then "$${LAUNCHER}" hook; else cat; fi >/dev/null 2>&1; echo {}'`;
const handlers = [{ type: 'command', command, timeout: 30 }];
/** Not `PreToolUse`: it has no neutral answer, and its "allow" grants nothing. */
const HOOKS = { PreInvocation: handlers, Stop: handlers };

/** How many sessions need the hooks, by file. */
const users = new Map<string, number>();

/** Merges Baton's hooks into the user's file. They go again once each caller has called the returned function. */
export function lendHooks(env: Env): () => void {
  const named = join(geminiHome(env), 'config', 'hooks.json');
  const count = (change: number) => users.set(named, (users.get(named) ?? 0) + change).get(named);
  setGroup(named, HOOKS);
  count(1);
  return () => {
    try {
      if (!count(-1)) setGroup(named, undefined);
    } catch {
      // Hooks that stay behind do nothing.
    }
  };
}

function setGroup(named: string, hooks: object | undefined): void {
  // It may be a link into the user's dotfiles.
  const file = existsSync(named) ? realpathSync(named) : named;
  const groups = parse(readText(file)?.trim() || '{}');
  if (!groups) throw new Problem(`${file} is not a JSON object, so it was left as it is. Repair it and try again.`);
  if (isDeepStrictEqual(groups[GROUP], hooks)) return;
  const text = `${JSON.stringify({ ...groups, [GROUP]: hooks }, null, 2)}\n`;
  writeAtomic(file, text, statSync(file, { throwIfNoEntry: false })?.mode);
}

function parse(text: string): Record<string, unknown> | undefined {
  try {
    return text.startsWith('{') ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
