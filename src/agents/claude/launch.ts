import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, Problem } from '../../protocol/errors';
import { filterEnv, type Env } from '../../system/environment';
import { askProgram, versionOf } from '../../runtime/run';
import { atLeast } from '../../system/executable';
import { readText, writeAtomic } from '../../system/files';
import type { Launch } from '../adapter';
import { flagsFor } from './choices';
import { homeOf } from './home';
import { runningIn } from './state-file';
import { OLDEST, withBaton, type Settings } from './hooks';

/** What a Claude Code that started Baton has exported. */
const PARENT = /^(CLAUDECODE|CLAUDE_PID|CLAUDE_CODE_(CHILD_SESSION|SESSION_ID|ENTRYPOINT|SSE_PORT|MESSAGING_\w+))$/;
/** Flags that choose the conversation, and so hold only for a session's first launch. */
const FIRST_LAUNCH = /^(-[crw]|--(continue|resume|session-id|fork-session|from-pr|teleport|worktree))(=|$)/;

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

/** Baton asks the user about messages itself. Both flags take a list, so another flag must follow them. */
function mcpFlags({ mcp, scratch }: Launch): string[] {
  if (!mcp) return [];
  const file = join(scratch, 'mcp.json');
  const baton = { type: 'http', url: mcp.url, headers: { Authorization: `Bearer ${mcp.token}` } };
  writeAtomic(file, JSON.stringify({ mcpServers: { baton } }));
  return ['--mcp-config', file, '--allowedTools', 'mcp__baton'];
}

/** Writes this launch's settings, and gives Claude Code's arguments and environment. */
export async function prepare(launch: Launch, events: string): Promise<{ args: string[]; env: Env }> {
  const { executable, conversation } = launch;
  const env: Env = {
    ...filterEnv(launch.env, (name) => !PARENT.test(name)),
    // The agent view would fork the conversation into a daemon that outlives the terminal.
    CLAUDE_CODE_DISABLE_AGENT_VIEW: '1',
  };
  const version = (await versionOf(executable, env)) ?? OLDEST;
  if (!atLeast(version, OLDEST)) {
    throw new Problem(`Claude Code ${version} is too old for Baton, which needs ${OLDEST}. Run \`claude update\`.`);
  }
  const [settings, own] = takeSettings(launch.args, launch.cwd);
  const file = join(launch.scratch, 'settings.json');
  writeAtomic(file, JSON.stringify(withBaton(settings, launch, events, version)));
  writeAtomic(events, '');
  // There is no transcript before the first prompt, and resuming without one fails.
  const resume = conversation && existsSync(conversation.path) ? ['--resume', conversation.id] : [];
  // Two agents must not write to one conversation.
  const taken =
    conversation && runningIn(homeOf(conversation.path)).some(({ sessionId }) => sessionId === conversation.id);
  if (resume.length && taken) resume.push('--fork-session');
  const args = conversation && own.length ? lastingArgs(own, await askProgram(executable, '--help', env)) : own;
  // The last of a flag counts, so the session's own choices follow the user's flags, and a prompt after `--` follows all.
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return {
    args: [...resume, ...mcpFlags(launch), '--settings', file, ...args.toSpliced(end, 0, ...flagsFor(launch.settings))],
    env,
  };
}
