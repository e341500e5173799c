import { join } from 'node:path';
import { atLeast } from '../../system/executable';
import { changeJson } from '../../system/files';
import type { HookChange, Launch } from '../adapter';
import { homeFor, readJson } from './home';
import { AFTER_CALL, flagIn } from './interjections';

/** The first version that has every hook in `EVENTS`. An unknown hook name stops Claude Code at a warning. */
export const OLDEST = '2.1.152';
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

const WINDOWS = process.platform === 'win32';

interface Hook {
  type: string;
  command?: string;
  args?: string[];
  timeout?: number;
}

export interface Settings {
  hooks?: Record<string, { hooks?: Hook[] }[]>;
  statusLine?: { type?: string; command?: string };
}

const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** Git Bash or else PowerShell runs this line. They share no quoting, and Git Bash turns cmd.exe's `/c` into a path. */
export function windowsStatusLine(launcher: string): string {
  if (/^[\w:\\.-]+$/.test(launcher)) return `${launcher.replaceAll('\\', '/')} hook`;
  const script = Buffer.from(`& '${launcher.replace(/['‘’]/g, '$&$&')}' hook`, 'utf16le');
  return `powershell.exe -NoProfile -NonInteractive -EncodedCommand ${script.toString('base64')}`;
}

function batonHook(launcher: string, ...more: string[]): Hook {
  const [command, ...args] = [...(WINDOWS ? ['cmd.exe', '/d', '/c', 'call'] : []), launcher, 'hook', ...more];
  return { type: 'command', command, args, timeout: APPROVAL_TIMEOUT };
}

/**
 * Adds Baton's hooks and status line to the settings that the user passed. What only reports is appended to `events`:
 * that takes a few milliseconds where starting Node takes fifty, and the terminal holds streamed text back until the
 * hook has ended. Windows has no `sh` to do it.
 */
export function withBaton(settings: Settings, launch: Launch, events: string, version: string): Settings {
  const ask = batonHook(launch.launcher);
  const append = { type: 'command', command: '/bin/sh', args: ['-c', 'exec cat >>"$0"', events] };
  const hooks = { ...settings.hooks };
  for (const name of [...EVENTS, ...(atLeast(version, INTERRUPT_SINCE) ? ['Interrupt'] : []), 'PermissionRequest']) {
    hooks[name] = [...(hooks[name] ?? []), { hooks: [WINDOWS || name === 'PermissionRequest' ? ask : append] }];
  }
  const ifFlagged = [
    '-c',
    '[ -e "$0" ] && exec "$1" hook; exec cat >/dev/null',
    flagIn(launch.scratch),
    launch.launcher,
  ];
  for (const name of launch.mcp ? AFTER_CALL : []) {
    hooks[name] = [...(hooks[name] ?? []), { hooks: [WINDOWS ? ask : { ...append, args: ifFlagged }] }];
  }
  // There is one status line, so the user's own gets its input from Baton's.
  const files = ['settings.local.json', 'settings.json'].map((name) => join(launch.cwd, '.claude', name));
  const stored = [...files, join(homeFor(launch.env), 'settings.json')].map((file) => readJson<Settings>(file));
  const own = [settings, ...stored].find((each) => each?.statusLine?.command)?.statusLine;
  const piped = own ? `tee -a ${quote(events)} | {\n${own.command}\n}` : `cat >>${quote(events)}`;
  const command = WINDOWS ? (own?.command ?? windowsStatusLine(launch.launcher)) : piped;
  return { ...settings, hooks, statusLine: { ...own, type: 'command', command } };
}

/** Adds or removes the one hook through which a Claude Code that was started by hand asks Baton. */
export function changeHooks({ install, project, launcher, env }: HookChange): string {
  const named = project ? join(project, '.claude', 'settings.local.json') : join(homeFor(env), 'settings.json');
  return changeJson<Settings>(named, (settings, invalid) => {
    const { PermissionRequest: groups = [], ...others } = settings.hooks ?? {};
    if (!Array.isArray(groups)) throw invalid();
    const isBatons = ({ args }: Hook) => args?.slice(-3).join(' ') === 'hook --outside claude';
    const kept = groups.flatMap((group) => {
      if (!group.hooks?.some(isBatons)) return [group];
      const hooks = group.hooks.filter((hook) => !isBatons(hook));
      return hooks.length ? [{ ...group, hooks }] : [];
    });
    if (install) kept.push({ hooks: [batonHook(launcher, '--outside', 'claude')] });
    if (JSON.stringify(kept) === JSON.stringify(groups)) return settings;
    const hooks = kept.length ? { ...settings.hooks, PermissionRequest: kept } : others;
    return { ...settings, hooks: Object.keys(hooks).length ? hooks : undefined };
  });
}
