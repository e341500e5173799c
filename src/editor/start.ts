import { basename } from 'node:path';
import * as vscode from 'vscode';
import { when } from '../client/when';
import type { Diagnosis } from '../protocol/commands';
import { randomId } from '../protocol/ids';
import type { Agent, Session } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import type { Host } from './host';
import { inert } from './inert';
import { defaultFolder } from './projects';

type Choice = vscode.QuickPickItem & { agent: string };

const FAULTS = { ready: '', missing_binary: '$(warning) Not installed', launch_error: '$(warning) Does not start' };

function choiceOf({ id, label, description }: Agent, diagnosis?: Diagnosis): Choice {
  const state = diagnosis && (FAULTS[diagnosis.status] || inert(oneLine(diagnosis.version ?? '')));
  return { agent: id, label, description: state, detail: inert(oneLine(diagnosis?.error ?? description, 400)) };
}

/** The pick opens at once. The agents follow when the host is up, and their state when it has looked for them. */
function pickAgent(host: Host, folder: string): Promise<string | undefined> {
  const pick = vscode.window.createQuickPick<Choice>();
  pick.placeholder = `Choose an agent to start in ${oneLine(basename(folder))}`;
  pick.busy = true;
  const fill = async () => {
    const { agents } = await host.ensure();
    pick.items = agents.map((agent) => choiceOf(agent));
    const found = await host.client.call('doctor', {}).catch(() => undefined);
    const active = pick.activeItems[0]?.agent;
    pick.items = agents.map((agent) =>
      choiceOf(
        agent,
        found?.agents.find(({ id }) => id === agent.id),
      ),
    );
    if (active) pick.activeItems = pick.items.filter(({ agent }) => agent === active);
    pick.busy = false;
  };
  return new Promise<string | undefined>((resolve, reject) => {
    pick.onDidAccept(() => pick.selectedItems[0] && resolve(pick.selectedItems[0].agent));
    pick.onDidHide(() => resolve(undefined));
    pick.show();
    fill().catch(reject);
  }).finally(() => pick.dispose());
}

/** Asks for an agent and starts it, in a known project or else in this window's folder. */
export async function startSession(host: Host, project?: string): Promise<Session | undefined> {
  const cwd = project ?? defaultFolder();
  const agent = await pickAgent(host, cwd);
  if (!agent) return undefined;
  if (!project) await host.client.call('addProject', { path: cwd });
  const { id } = await host.client.call('start', { id: randomId(), agent, cwd });
  return when(() => host.session(id));
}
