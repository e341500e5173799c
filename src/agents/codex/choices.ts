import type { Diagnosis } from '../../protocol/commands';
import { Problem } from '../../protocol/errors';
import type { Setting } from '../../protocol/overview';
import { plain } from '../../protocol/text';
import { runProgram } from '../../runtime/run';
import type { Setup } from '../adapter';
import { named } from '../details';
import { objectIn } from './tools';

export interface Model {
  model: string;
  displayName: string;
  supportedReasoningEfforts: { reasoningEffort: string }[];
}

export interface ThreadSettings {
  model: string;
  effort: string | null;
  approvalPolicy: unknown;
  sandboxPolicy: { type: string };
  collaborationMode?: { mode: string } | null;
}

const EFFORTS = ['low', 'medium', 'high', 'xhigh'];
const FULL_ACCESS = 'danger-full-access';
const MODES = [
  { value: 'read-only', label: 'Read only', type: 'readOnly', approvalPolicy: 'on-request' },
  { value: 'workspace-write', label: 'Edit the workspace', type: 'workspaceWrite', approvalPolicy: 'on-request' },
  { value: FULL_ACCESS, label: 'Full access', type: 'dangerFullAccess', approvalPolicy: 'never' },
];

export function settingsOf(models: Model[], now?: ThreadSettings): Setting[] {
  const mode = MODES.find(({ type }) => type === now?.sandboxPolicy.type)?.value ?? null;
  const efforts = models.find(({ model }) => model === now?.model)?.supportedReasoningEfforts;
  const choices = {
    model: models.map(({ model, displayName }) => ({ value: model, label: displayName })),
    effort: (efforts?.map(({ reasoningEffort }) => reasoningEffort) ?? EFFORTS).map(named),
    // Leaving the sandbox is for the user's own arguments, or Codex's own UI, to choose.
    mode: MODES.flatMap(({ value, label }) => (value !== FULL_ACCESS || value === mode ? { value, label } : [])),
  };
  const plan = now?.collaborationMode?.mode === 'plan' ? 'on' : 'off';
  return [
    { id: 'model', label: 'Model', value: now?.model ?? null, choices: choices.model, open: true },
    { id: 'effort', label: 'Effort', value: now?.effort ?? null, choices: choices.effort },
    { id: 'mode', label: 'Permission mode', value: mode, choices: choices.mode },
    { id: 'plan', label: 'Plan mode', value: plan, choices: ['off', 'on'].map(named) },
  ];
}

/** The parameters of `thread/settings/update`, which saves nothing beyond the thread. */
export function updateFor(wanted: Record<string, string | undefined>, now: ThreadSettings): object {
  const { model = now.model, effort = now.effort, plan } = wanted;
  const mode = MODES.find(({ value }) => value === wanted['mode']);
  if (wanted['mode'] && !mode) throw new Problem(`Permission mode can be ${MODES.map((m) => m.value).join(', ')}.`);
  const settings = { model, reasoning_effort: effort, developer_instructions: null };
  return {
    model,
    effort,
    ...(mode && { approvalPolicy: mode.approvalPolicy }),
    // The same type again would lose the folders and the network access that the user has added.
    ...(mode && mode.type !== now.sandboxPolicy.type && { sandboxPolicy: { type: mode.type } }),
    ...(plan && { collaborationMode: { mode: plan === 'on' ? 'plan' : 'default', settings } }),
  };
}

/** Before a server runs. Without a list, a model can still be named by hand. */
export async function offeredSettings({ executable, env }: Setup): Promise<Setting[]> {
  const { stdout } = await runProgram(executable, ['debug', 'models'], { env });
  const { models = [] } = objectIn(stdout) as { models?: { slug: string; display_name: string; visibility: string }[] };
  const listed = models.filter(({ visibility }) => visibility === 'list');
  return settingsOf(listed.map((m) => ({ model: m.slug, displayName: m.display_name, supportedReasoningEfforts: [] })));
}

export async function diagnose({ executable, env }: Setup): Promise<Pick<Diagnosis, 'summary' | 'signedIn'>> {
  const { stdout } = await runProgram(executable, ['doctor', '--summary', '--no-color', '--ascii'], { env });
  // Unlike `codex login status`, this knows that a provider of the user's own needs no sign-in.
  const auth = /^ *\[(..)\] auth /m.exec(stdout)?.[1];
  return { summary: plain(stdout).trim() || undefined, signedIn: auth ? auth !== 'XX' : undefined };
}
