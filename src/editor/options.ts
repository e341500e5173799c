import * as vscode from 'vscode';
import { asRuntime, RUNTIME } from '../client/runtime';
import { PLACES } from '../client/unmerged';
import { when } from '../client/when';
import type { Args } from '../protocol/commands';
import { messageOf, Problem } from '../protocol/errors';
import type { Agent, Session, Setting } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import { askText, pickOne } from './ask';
import type { Host } from './host';
import { inertLine } from './inert';
import { notify } from './notify';

export type Options = Pick<Args<'start'>, 'settings' | 'profile' | 'join' | 'runtime' | 'worktree'>;
type Entry = vscode.QuickPickItem & { change?: () => Promise<unknown> };

const DEFAULT = { value: '', label: 'Default' };

function itemOf({ label, value, choices }: Setting): vscode.QuickPickItem {
  const current = choices.find((choice) => choice.value === value)?.label ?? value;
  return { label: inertLine(label), description: inertLine(current || DEFAULT.label) };
}

/** Undefined if the user backs out. */
async function pickValue({ label: title, value: current, choices, open }: Setting): Promise<string | undefined> {
  const items: (vscode.QuickPickItem & { value?: string })[] = choices.map(({ value, label }) => ({
    value,
    label: inertLine(label),
    description: value === (current ?? '') ? '$(check)' : '',
  }));
  if (open) items.push({ label: 'Other…', alwaysShow: true });
  const chosen = await pickOne(items, { title: inertLine(title) });
  if (!chosen || chosen.value !== undefined) return chosen?.value;
  const typed = await askText({
    title: inertLine(title),
    prompt: 'The name that the agent knows it by.',
  });
  return typed?.trim() || undefined;
}

async function askServer(before: Options['join']): Promise<Options['join']> {
  const box = { title: 'Join a server' };
  const prompt = 'The address of a server that you run on this machine. Leave it empty to start a new one.';
  const url = (await askText({ ...box, prompt, value: before?.url }))?.trim();
  if (!url) return url === undefined ? before : undefined;
  const secret = { ...box, password: true, prompt: 'Its password, if it has one. Baton does not store it.' };
  const password = await askText(secret);
  return password === undefined ? before : { url, password: password || undefined };
}

/**
 * One list of all that can be chosen at the start, to which each choice returns, and so does a server that could not
 * be joined. Undefined if the user backs out.
 */
export async function askOptions<Started>(
  host: Host,
  agent: Agent,
  cwd: string,
  profile: string | undefined,
  start: (options: Options) => Promise<Started>,
): Promise<Started | undefined> {
  const settings = new Map<string, string>();
  let join: Options['join'];
  let runtime: Options['runtime'];
  const offer = await host.client.call('worktreeOffer', { cwd });
  let worktree = offer === 'always' || offer === 'first';
  const ask = () => host.client.call('settings', { agent: agent.id, cwd, profile });
  let offered = ask();

  const settingEntry = (offer: Setting): Entry => {
    const choices = offer.value === null ? [DEFAULT, ...offer.choices] : offer.choices;
    const setting = { ...offer, choices, value: settings.get(offer.id) ?? offer.value };
    const change = async () => {
      const value = await pickValue(setting);
      if (value) settings.set(offer.id, value);
      else if (value === '') settings.delete(offer.id);
    };
    return { ...itemOf(setting), change };
  };
  const profileEntry = (): Entry => {
    const choices = [{ value: '', label: 'None' }, ...agent.profiles.map((value) => ({ value, label: value }))];
    const setting = { id: 'profile', label: 'Profile', value: profile ?? '', choices };
    const change = async () => {
      const value = await pickValue(setting);
      if (value === undefined || value === setting.value) return;
      profile = value || undefined;
      // Another provider has other models.
      settings.delete('model');
      offered = ask();
    };
    return { ...itemOf(setting), change };
  };
  const joinEntry = (): Entry => ({
    label: 'Join a server',
    description: inertLine(join?.url ?? 'No'),
    change: async () => (join = await askServer(join)),
  });
  const runtimeEntry = (): Entry => {
    const setting = { ...RUNTIME, value: runtime ?? '', choices: [DEFAULT, ...RUNTIME.choices] };
    return { ...itemOf(setting), change: async () => (runtime = asRuntime((await pickValue(setting)) ?? runtime)) };
  };
  const placeEntry = (): Entry => ({
    label: 'Works in',
    description: PLACES[worktree ? 'worktree' : 'folder'].label,
    change: async () => (worktree = !worktree),
  });
  const entries = async (): Promise<Entry[]> => [
    { label: '$(play) Start' },
    { label: '', kind: vscode.QuickPickItemKind.Separator },
    ...(agent.profiles.length ? [profileEntry()] : []),
    ...(await offered).map(settingEntry),
    ...(agent.joins ? [joinEntry()] : []),
    ...(offer === 'none' || join ? [] : [placeEntry()]),
    runtimeEntry(),
  ];

  const look = { title: `Start ${inertLine(agent.label)}`, placeHolder: 'These hold for this session only' };
  for (;;) {
    const chosen = await pickOne(entries(), look);
    if (!chosen) return undefined;
    if (chosen.change) {
      await chosen.change();
      continue;
    }
    try {
      return await start({
        settings: Object.fromEntries(settings),
        profile,
        join,
        runtime,
        worktree: worktree && !join,
      });
    } catch (error) {
      if (!join) throw error;
      notify('showErrorMessage', messageOf(error));
    }
  }
}

/** Changes one setting of a running session. */
export async function changeSetting(host: Host, { id: session, name }: Session): Promise<void> {
  const timeline = host.client.timeline(session);
  await when(() => timeline.state.value || !host.session(session));
  const settings = timeline.state.peek()?.settings ?? [];
  timeline.close();
  if (!settings.length) throw new Problem(`${oneLine(name)} has no settings that Baton can change.`);
  const chosen = await pickOne(
    settings.map((setting) => ({ ...itemOf(setting), setting })),
    { title: `Settings of ${inertLine(name)}`, placeHolder: 'These hold for this session only' },
  );
  const value = chosen && (await pickValue(chosen.setting));
  if (!value || value === chosen.setting.value) return;
  await host.client.call('configure', { session, setting: chosen.setting.id, value });
}
