import { signal } from '@preact/signals-core';
import * as vscode from 'vscode';
import type { Diagnosis } from '../protocol/commands';
import { messageOf } from '../protocol/errors';
import { isLive, type Agent } from '../protocol/overview';
import { oneLine, plain } from '../protocol/text';
import { stateOf, type Agents } from './agents';
import type { Host } from './host';
import { inert } from './inert';
import { observe } from './observe';
import { flagsOf, line, RowsView, type Row, type Target } from './rows';

function factsOf({ enabled, notice }: Agent, { path, error, summary }: Partial<Diagnosis> = {}) {
  return [
    { icon: 'law', text: !enabled && notice },
    { icon: 'info', text: error },
    { icon: 'file-binary', text: path },
    { icon: 'checklist', text: summary },
  ].flatMap(({ icon, text }) => (text ? { icon, text: plain(text) } : []));
}

/** A row shows few words, which must not go to the command that failed. */
const gist = (text: string) =>
  oneLine(
    text
      .replace(/^`.*?` failed: /, '')
      .trim()
      .replace(/\s*\n\s*/g, ' · '),
  );

function rowOf(agent: Agent, diagnosis: Diagnosis | undefined): Row {
  const { id, enabled } = agent;
  const { word, icon, color } = stateOf(agent, diagnosis);
  const status = enabled && diagnosis?.status;
  const broken = status === 'launch_error';
  return {
    // VS Code keeps a row folded by its id.
    id: `${id} ${broken}`,
    agent: id,
    label: oneLine(agent.label),
    description: line(word, oneLine(diagnosis?.version ?? '')),
    tooltip: oneLine(agent.description, 400),
    icon,
    color,
    flags: flagsOf({
      off: !enabled,
      ready: status === 'ready',
      install: status && status !== 'ready' && agent.install,
      signIn: status === 'ready' && agent.signIn,
      signedOut: !diagnosis?.signedIn,
    }),
    collapsed: !broken,
    children: factsOf(agent, diagnosis).map(({ icon, text }) => {
      return {
        id: `${id} ${icon}`,
        agent: id,
        label: gist(text),
        tooltip: text,
        icon,
        click: 'baton.agentDetails',
      };
    }),
  };
}

/** Each agent's state. Until the user opens or refreshes the view, it only looks for executables. */
export class AgentsView implements vscode.Disposable {
  private readonly asked = signal(0);
  private readonly rows: RowsView;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly host: Host,
    private readonly agents: Agents,
  ) {
    const rows = (this.rows = new RowsView('baton.agents', () =>
      (host.overview.value?.agents ?? []).map((agent) => rowOf(agent, agents.diagnoses.value[agent.id])),
    ));
    // An installer or a sign-in runs as a shell's session, also when a phone or the command line started it.
    const ended = () => host.sessions.value.flatMap((each) => (each.agent === 'shell' && !isLive(each) ? each.id : []));
    this.subscriptions = vscode.Disposable.from(
      rows,
      observe(
        () =>
          rows.visible.value &&
          host.online.value && [rows.wanted.value, this.asked.value, host.overview.value?.agents, ended()],
        (due) => due && void vscode.window.withProgress({ location: { viewId: 'baton.agents' } }, () => this.read()),
      ),
    );
  }

  async show(): Promise<void> {
    await this.host.ensure();
    if (this.rows.wanted.peek()) this.asked.value++;
    this.rows.wanted.value = true;
    await vscode.commands.executeCommand('baton.agents.focus');
  }

  /** A row has room for the start of a long text only. */
  async showDetails({ agent: id }: Target): Promise<void> {
    const agent = await this.agents.get(id);
    const diagnosis = this.agents.diagnoses.peek()[agent.id];
    const { label, description } = rowOf(agent, diagnosis);
    const detail = factsOf(agent, diagnosis)
      .map(({ text }) => text)
      .join('\n\n');
    const copy = await vscode.window.showInformationMessage(
      inert(`${label}: ${description}`),
      { modal: true, detail },
      'Copy',
    );
    if (copy) await vscode.env.clipboard.writeText(detail);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async read(): Promise<void> {
    const { view, wanted } = this.rows;
    view.message = undefined;
    try {
      await this.agents.locate();
      if (wanted.peek()) await this.agents.check();
    } catch (error) {
      if (this.host.online.peek()) view.message = inert(messageOf(error));
    }
  }
}
