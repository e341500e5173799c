import { join } from 'node:path';
import type { Env } from '../../system/environment';
import { changeJson } from '../../system/files';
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
  const setGroup = (hooks?: object) => changeJson(named, (groups) => ({ ...groups, [GROUP]: hooks }));
  setGroup(HOOKS);
  count(1);
  return () => {
    try {
      if (!count(-1)) setGroup(undefined);
    } catch {
      // Hooks that stay behind do nothing.
    }
  };
}
