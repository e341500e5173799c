import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, Problem } from '../../protocol/errors';
import { filterEnv, type Env } from '../../system/environment';
import { askProgram, versionOf } from '../../system/executable';
import { readText, writeAtomic } from '../../system/files';
import type { Launch } from '../adapter';

/** The first version that has every hook in `EVENTS`. An unknown hook name stops Claude Code at a warning. */
const OLDEST = '2.1.152';
const EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'MessageDisplay',
  'PreToolUse',
  'Stop',
  'StopFailure',
  'SubagentStop',
];
/** The oldest version that is known to have the `Interrupt` hook. Before it, the state file ends such a turn. */
const INTERRUPT_SINCE = '2.1.358';
/** In seconds: about as long as a timer can run. */
const APPROVAL_TIMEOUT = 2_000_000;

/** What a Claude Code that started Baton has exported. */
const PARENT = /^(CLAUDECODE|CLAUDE_PID|CLAUDE_CODE_(CHILD_SESSION|SESSION_ID|ENTRYPOINT|SSE_PORT|MESSAGING_\w+))$/;
/** Flags that choose the conversation, and so hold only for a session's first launch. */
const FIRST_LAUNCH = /^(-[crw]|--(continue|resume|session-id|fork-session|from-pr|teleport|worktree))(=|$)/;

type Settings = { hooks?: Record<string, unknown[]> };

const atLeast = (version: string, least: string) => version.localeCompare(least, 'en', { numeric: true }) >= 0;

/**
 * Hooks that only report append their input to `events`: that takes a few milliseconds where starting Node takes
 * fifty, and the terminal holds streamed text back until the hook has ended. Windows has no `sh` to do it.
 */
function hooksFor({ launcher }: Launch, events: string, version: string): Record<string, unknown[]> {
  const windows = process.platform === 'win32';
  const call = windows
    ? { command: 'cmd.exe', args: ['/d', '/c', launcher, 'hook'] }
    : { command: launcher, args: ['hook'] };
  const append = windows ? call : { command: '/bin/sh', args: ['-c', 'exec cat >>"$0"', events] };
  const hook = (how: object) => [{ hooks: [{ type: 'command', ...how }] }];
  const names = atLeast(version, INTERRUPT_SINCE) ? [...EVENTS, 'Interrupt'] : EVENTS;
  return {
    ...Object.fromEntries(names.map((name) => [name, hook(append)])),
    PermissionRequest: hook({ ...call, timeout: APPROVAL_TIMEOUT }),
  };
}

/** Claude Code reads only one `--settings`, so the user's own is taken out of `args`, to be merged with Baton's. */
function takeSettings(args: string[], cwd: string): [Settings, string[]] {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const index = args.findLastIndex((arg, at) => at < end && /^--settings(=|$)/.test(arg));
  if (index < 0) return [{}, args];
  const inline = args[index]?.slice('--settings='.length);
  const value = inline || (args[index + 1] ?? '');
  try {
    const text = value.trimStart().startsWith('{') ? value : readText(resolve(cwd, value));
    if (text === undefined) throw new Error(`there is no file ${value}`);
    return [JSON.parse(text), takeSettings(args.toSpliced(index, inline ? 1 : 2), cwd)[1]];
  } catch (error) {
    const cause = error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error);
    throw new Problem(`Could not read what --settings names: ${cause}.`);
  }
}

/** The flags in `args` that hold for every launch. A first prompt among them must not be sent again. */
export function lastingArgs(args: string[], help: string): string[] {
  const kept: string[] = [];
  let values = 0;
  let keep = false;
  for (const arg of args) {
    if (arg === '--') break;
    if (arg.startsWith('-')) {
      const usage = help.match(/^ {2}-.*?(?= {2}|$)/gm)?.find((line) => line.split(/[\s,]+/).includes(arg));
      values = arg.includes('=') || (usage && !/[<[]/.test(usage)) ? 0 : usage?.includes('...') ? Infinity : 1;
      keep = !FIRST_LAUNCH.test(arg);
    } else if (values-- <= 0) keep = false;
    if (keep) kept.push(arg);
  }
  return kept;
}

/** Writes this launch's settings, and gives Claude Code's arguments and environment. */
export async function prepare(launch: Launch, events: string): Promise<{ args: string[]; env: Env }> {
  const { executable, conversation } = launch;
  const env: Env = {
    ...filterEnv(launch.env, (name) => !PARENT.test(name)),
    BATON_TOKEN: launch.token,
    // The agent view would fork the conversation into a daemon that outlives the terminal.
    CLAUDE_CODE_DISABLE_AGENT_VIEW: '1',
  };
  const version = (await versionOf(executable, env)) ?? OLDEST;
  if (!atLeast(version, OLDEST)) {
    throw new Problem(`Claude Code ${version} is too old for Baton, which needs ${OLDEST}. Run \`claude update\`.`);
  }
  const [settings, own] = takeSettings(launch.args, launch.cwd);
  const hooks = { ...settings.hooks };
  for (const [name, added] of Object.entries(hooksFor(launch, events, version))) {
    hooks[name] = [...(hooks[name] ?? []), ...added];
  }
  const file = join(launch.scratch, 'settings.json');
  writeAtomic(file, JSON.stringify({ ...settings, hooks }));
  writeAtomic(events, '');
  // There is no transcript before the first prompt, and resuming without one fails.
  const resume = conversation && existsSync(conversation.path) ? ['--resume', conversation.id] : [];
  const args = conversation && own.length ? lastingArgs(own, await askProgram(executable, '--help', env)) : own;
  return { args: [...resume, '--settings', file, ...args], env };
}
