import { basename } from 'node:path';
import * as vscode from 'vscode';
import { when } from '../client/when';
import type { Diagnosis } from '../protocol/commands';
import { randomId } from '../protocol/ids';
import type { Agent, Session } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import { stateOf, type Agents } from './agents';
import type { Host } from './host';
import { inertLine } from './inert';
import { askOptions, type Options } from './options';
import { defaultFolder } from './projects';
import type { Target } from './rows';
import { askWorktree } from './worktrees';

export interface Wish extends Target {
  profile?: string;
  withOptions?: boolean;
}

type Choice = vscode.QuickPickItem & { wish?: Wish };

const OPTIONS = { iconPath: new vscode.ThemeIcon('settings-gear'), tooltip: 'Start with options' };
const heading = (label: string): Choice => ({ label, kind: vscode.QuickPickItemKind.Separator });

function choicesOf(agents: Agent[], diagnoses: Record<string, Diagnosis>): Choice[] {
  const usable = ({ id, enabled }: Agent) => enabled && diagnoses[id]?.status !== 'missing_binary';
  const choiceOf = (agent: Agent, profile?: string): Choice => {
    const { word, ready } = stateOf(agent, diagnoses[agent.id]);
    const next = agent.enabled ? agent.install && 'Install…' : 'Enable…';
    const state = usable(agent) ? `$(warning) ${word}` : [word, next].filter(Boolean).join(' · ');
    return {
      wish: { agent: agent.id, profile },
      label: inertLine(profile ? `${agent.label} (${profile})` : agent.label),
      description: ready ? inertLine(profile ? 'Your profile' : agent.description) : state,
      buttons: usable(agent) && agent.chat ? [OPTIONS] : [],
    };
  };
  // With no agent installed, Enter starts the demo.
  const installed = agents.filter(usable).sort((a, b) => Number(a.id === 'shell') - Number(b.id === 'shell'));
  const others = agents.filter((agent) => !usable(agent)).map((agent) => choiceOf(agent));
  return [
    heading('Installed'),
    ...installed.flatMap((agent) => [undefined, ...agent.profiles].map((name) => choiceOf(agent, name))),
    ...(others.length ? [heading('More agents'), ...others] : []),
  ];
}

/** The pick opens at once, and is filled once, so that no row moves under the pointer. */
function pickAgent(host: Host, agents: Agents, folder: string): Promise<Wish | undefined> {
  const pick = vscode.window.createQuickPick<Choice>();
  pick.placeholder = `Choose an agent to start in ${oneLine(basename(folder))}`;
  pick.busy = pick.ignoreFocusOut = true;
  const fill = async () => {
    await host.ensure();
    await agents.locate();
    pick.items = choicesOf(host.overview.peek()?.agents ?? [], agents.diagnoses.peek());
    pick.busy = false;
  };
  return new Promise<Wish | undefined>((resolve, reject) => {
    pick.onDidAccept(() => pick.selectedItems[0] && resolve(pick.selectedItems[0].wish));
    pick.onDidTriggerItemButton(({ item }) => resolve({ ...item.wish, withOptions: true }));
    pick.onDidHide(() => resolve(undefined));
    pick.show();
    fill().catch(reject);
  }).finally(() => pick.dispose());
}

/** Asks for what `given` leaves open and starts the agent, in a known project or else in this window's folder. */
export async function startSession(host: Host, agents: Agents, given: Wish = {}): Promise<Session | undefined> {
  const cwd = given.folder ?? defaultFolder();
  const wish = given.agent ? given : await pickAgent(host, agents, cwd);
  if (!wish) return undefined;
  const agent = await agents.get(wish.agent);
  if (!(await agents.prepare(agent))) return undefined;
  const { profile } = wish;
  const start = async (options: Options) => {
    if (!given.folder) await host.client.call('addProject', { path: cwd });
    const id = randomId();
    if (options.join) host.joining.add(id);
    await host.client.call('start', { id, agent: agent.id, cwd, ...options }).finally(() => host.joining.delete(id));
    return when(() => host.session(id));
  };
  if (given.withOptions || wish.withOptions) return askOptions(host, agent, cwd, profile, start);
  const worktree = agent.chat ? await askWorktree(host, cwd) : undefined;
  return worktree === null ? undefined : start({ profile, worktree });
}
