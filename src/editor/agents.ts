import { signal } from '@preact/signals-core';
import { when } from '../client/when';
import type { Args, Diagnosis } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { isLive, type Agent } from '../protocol/overview';
import { oneLine, reveal } from '../protocol/text';
import type { Host } from './host';
import { confirm, notify } from './notify';
import type { Surfaces } from './surfaces';

/** Without `ran`, only the executable was looked for. */
export type Finding = Diagnosis & { ran?: true };

/** What is known of the agents on this machine, and the steps that make one ready. */
export class Agents {
  readonly diagnoses = signal<Record<string, Finding>>({});

  constructor(
    private readonly host: Host,
    private readonly surfaces: Surfaces,
  ) {}

  /** Looks for the executables, and runs none. What an earlier check said of the same file is kept. */
  async locate(): Promise<void> {
    const { agents } = await this.host.client.call('doctor', { quick: true });
    const known = this.diagnoses.peek();
    const merged = (found: Diagnosis) =>
      !found.error && known[found.id]?.path === found.path ? known[found.id] : null;
    this.diagnoses.value = Object.fromEntries(agents.map((found) => [found.id, merged(found) ?? found]));
  }

  /** Runs one agent, or each that is installed, for its version and its own check. */
  async check(agent?: string): Promise<void> {
    const { agents } = await this.host.client.call('doctor', { agent });
    const found = agents.map((each): [string, Finding] => [each.id, { ...each, ran: true }]);
    this.diagnoses.value = { ...this.diagnoses.peek(), ...Object.fromEntries(found) };
  }

  async get(id: string | undefined): Promise<Agent> {
    const agent = (await this.host.ensure()).agents.find((each) => each.id === id);
    if (!agent) throw new Problem('That agent has been removed.');
    return agent;
  }

  /** Whether the agent is on, once the user has read its notice. */
  async enable({ id, label, enabled, notice }: Agent): Promise<boolean> {
    if (enabled) return true;
    if (!(await confirm(`Enable ${oneLine(label)}?`, notice, notice ? 'Accept and enable' : 'Enable'))) return false;
    await this.host.client.call('config', { key: `agents.${id}.enabled`, value: true });
    return true;
  }

  /** Whether the agent can start now. A missing one leads to its installer. */
  async prepare(agent: Agent): Promise<boolean> {
    if (!(await this.enable(agent))) return false;
    if (this.diagnoses.peek()[agent.id]?.status !== 'missing_binary' || !agent.install) return true;
    await this.setUp(agent, 'install');
    return false;
  }

  /** Shows the maker's command, and runs it in a terminal session. */
  async setUp(agent: Agent, task: Args<'setUp'>['task']): Promise<void> {
    const [label, verb] = [oneLine(agent.label), task === 'install' ? 'Install' : 'Sign in'];
    const question = task === 'install' ? `Install ${label}?` : `Sign in to ${label}?`;
    const detail = `Baton runs the maker's own command in a terminal:\n\n${reveal(agent[task] ?? '')}`;
    if (!(await this.enable(agent)) || !(await confirm(question, detail, verb))) return;
    const { id } = await this.host.client.call('setUp', { id: randomId(), agent: agent.id, task });
    await when(() => this.host.session(id));
    this.surfaces.terminals.show(id);
    // A host that goes away meanwhile is reported elsewhere.
    if (task === 'install') this.reportInstall(agent, id).catch(() => {});
  }

  private async reportInstall({ id, label }: Agent, session: string): Promise<void> {
    const status = () => this.host.session(session)?.status ?? 'failed';
    await when(() => !isLive({ status: status() }));
    if (status() === 'failed') return;
    await this.check(id);
    const error = this.diagnoses.peek()[id]?.error;
    const start = { title: 'Start session', command: 'baton.start', argument: { agent: id } };
    if (error) notify('showWarningMessage', error);
    else notify('showInformationMessage', `${oneLine(label)} is installed.`, start);
  }
}

/** How an agent's state is named and drawn. */
export function stateOf({ enabled }: Agent, diagnosis: Finding | undefined) {
  const { status, signedIn, ran } = diagnosis ?? {};
  if (!enabled) return { word: 'Off', icon: 'circle-slash', color: 'disabledForeground' };
  if (!status) return { word: 'Checking…', icon: 'loading~spin' };
  if (status === 'missing_binary') return { word: 'Not installed', icon: 'circle-large-outline' };
  if (status === 'launch_error') return { word: 'Does not start', icon: 'error', color: 'list.errorForeground' };
  if (signedIn === false) return { word: 'Signed out', icon: 'warning', color: 'list.warningForeground' };
  return { word: ran ? 'Ready' : 'Installed', icon: 'pass', color: 'testing.iconPassed', ready: true };
}
