import { homedir } from 'node:os';
import type { Diagnosis } from '../../protocol/commands';
import type { Setting } from '../../protocol/overview';
import { oneLine, plain } from '../../protocol/text';
import type { Details } from '../../protocol/timeline';
import { runProgram } from '../../runtime/run';
import type { Setup } from '../adapter';
import { named } from '../details';

/** What Claude Code offers, as it tells a program that embeds it. */
export interface Offer {
  commands: Details['commands'];
  models: { value: string; displayName: string; resolvedModel?: string; supportedEffortLevels?: string[] }[];
}

export const NO_OFFER: Offer = { commands: [], models: [] };

/** In the order in which Shift+Tab goes through them. `shown` is what the footer then says. */
export const MODES = [
  { value: 'default', label: 'Manual', shown: 'manual mode on' },
  { value: 'acceptEdits', label: 'Accept edits', shown: 'accept edits on' },
  { value: 'plan', label: 'Plan', shown: 'plan mode on' },
  { value: 'auto', label: 'Auto', shown: 'auto mode on' },
  { value: 'bypassPermissions', label: 'Bypass permissions', shown: 'bypass permissions on' },
];

const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];
const ASK = `${JSON.stringify({ type: 'control_request', request_id: '1', request: { subtype: 'initialize' } })}\n`;
/** It sends nothing to a model, runs no hook or MCP server, and stores no conversation. */
const QUIET = `-p --input-format stream-json --output-format stream-json --verbose
  --no-session-persistence --strict-mcp-config --settings {"disableAllHooks":true}`.split(/\s+/);

/** Claude Code asks no question of trust here, so a project's own files are read only for a `trusted` folder. */
export async function askOffer({ executable, env }: Setup, trusted?: string): Promise<Offer> {
  const args = trusted ? QUIET : [...QUIET, '--setting-sources', 'user'];
  try {
    const { stdout } = await runProgram(executable, args, { env, cwd: trusted ?? homedir(), input: ASK });
    const line = stdout.split('\n').find((each) => each.includes('"control_response"')) ?? '';
    const { commands, models } = (JSON.parse(line) as { response: { response: Offer } }).response.response;
    const shown = commands.filter(({ name }) => !name.startsWith('_'));
    return { models, commands: shown.map(({ name, description }) => ({ name, description: oneLine(description) })) };
  } catch {
    // A model can still be named by hand.
    return NO_OFFER;
  }
}

export function settingsOf({ models }: Offer, values: Record<string, string | undefined>): Setting[] {
  const setting = (id: string, label: string, choices: Setting['choices']) => ({
    id,
    label,
    choices,
    value: values[id] ?? null,
  });
  // Bypassing is for the user's own arguments to choose.
  const modes = MODES.filter(({ value }) => value !== 'bypassPermissions' || value === values['mode']);
  return [
    {
      ...setting(
        'model',
        'Model',
        models.map(({ value, displayName }) => ({ value, label: displayName })),
      ),
      open: true,
    },
    setting('effort', 'Effort', (models[0]?.supportedEffortLevels ?? EFFORTS).map(named)),
    setting(
      'mode',
      'Permission mode',
      modes.map(({ value, label }) => ({ value, label })),
    ),
    { ...setting('remote', 'Remote Control', ['off', 'on'].map(named)), value: values['remote'] ?? 'off' },
  ];
}

/** The flags for a session's settings, which save nothing. */
export function flagsFor({ model, effort, mode, plan, remote }: Record<string, string | undefined>): string[] {
  const flags = { '--model': model, '--effort': effort, '--permission-mode': plan === 'on' ? 'plan' : mode };
  const valued = Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : []));
  return [...(remote === 'on' ? ['--remote-control'] : []), ...valued];
}

export async function diagnose({ executable, env }: Setup): Promise<Pick<Diagnosis, 'summary' | 'signedIn'>> {
  const [report, status] = await Promise.all([
    runProgram(executable, ['doctor'], { env }),
    runProgram(executable, ['auth', 'status'], { env }),
  ]);
  const signedIn = /"loggedIn":\s*(true|false)/.exec(status.stdout)?.[1];
  return { summary: plain(report.stdout).trim() || undefined, signedIn: signedIn ? signedIn === 'true' : undefined };
}
