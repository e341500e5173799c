import * as vscode from 'vscode';
import { installApp } from '../local/app';
import { count } from '../protocol/count';
import { isLive } from '../protocol/overview';
import { Agents } from './agents';
import { AgentsView } from './agents-view';
import { ChangesView } from './changes/view';
import { openDesk } from './desk/commands';
import { HistoryView } from './history';
import type { Host } from './host';
import { machineCommands } from './machine-commands';
import { confirm, notify, notifyOfError } from './notify';
import type { Output } from './output';
import { PairingPanel } from './pairing';
import { addMachine } from './relay';
import { resumeAll } from './resume-all';
import type { Target } from './rows';
import { sessionCommands } from './session-commands';
import { installShellCommand } from './shell-command';
import { startSession, type Wish } from './start';
import type { Surfaces } from './surfaces';

/** Fills the place of a terminal that was not started after all: a profile that gives none makes VS Code complain. */
function closingTerminal(): vscode.ExtensionTerminalOptions {
  const closed = new vscode.EventEmitter<void>();
  const pty = { onDidWrite: () => closed, onDidClose: closed.event, open: () => closed.fire(), close: () => {} };
  return { name: 'Baton', pty, isTransient: true };
}

/** Registers the commands, the views that they drive, and the terminal profile. */
export function registerCommands(host: Host, surfaces: Surfaces, output: Output): vscode.Disposable {
  const pairing = new PairingPanel(host);
  const report = (error: unknown) => notifyOfError(error, output.log);
  const agents = new Agents(host, surfaces);
  const agentsView = new AgentsView(host, agents);
  const changes = new ChangesView(host, report);
  const history = new HistoryView(host);
  const desk = openDesk(host, surfaces);
  const onSessions = sessionCommands(host, surfaces, changes);

  async function start(wish: Wish): Promise<void> {
    const session = await startSession(host, agents, wish);
    if (session) surfaces.openStarted(session);
  }

  async function takeUp({ conversation, session }: Target): Promise<void> {
    const id = conversation ?? host.session(session ?? '')?.conversation;
    if (id) await surfaces.continue(id, session);
  }

  const commands: Record<string, (...args: never[]) => unknown> = {
    ...onSessions.commands,
    ...changes.commands,
    ...machineCommands(host),
    ...desk.commands,
    start: (target?: Target) => start({ folder: target?.folder, agent: target?.agent }),
    startWithOptions: (target?: Target) => start({ folder: target?.folder, agent: target?.agent, withOptions: true }),
    showHistory: () => history.show(),
    searchHistory: () => history.search(),
    clearSearch: () => history.show(''),
    openConversation: ({ conversation }: Target) => surfaces.openConversation(history.find(conversation)),
    resume: takeUp,
    resumeAll: () => resumeAll(host),
    continueHere: takeUp,
    checkAgents: () => agentsView.show(),
    agentDetails: (target: Target) => agentsView.showDetails(target),
    install: async ({ agent }: Target) => agents.setUp(await agents.get(agent), 'install'),
    signIn: async ({ agent }: Target) => agents.setUp(await agents.get(agent), 'signIn'),
    enable: async ({ agent }: Target) => agents.enable(await agents.get(agent)),
    async pair(target?: Target) {
      const { sessions } = await host.ensure();
      const shown = target?.session ?? surfaces.current;
      await pairing.show((sessions.find(({ id }) => id === shown) ?? sessions.findLast(isLive))?.id);
    },
    links: async () => (await import('./links')).showLinks(host),
    addMachine: () => addMachine(host.paths.home),
    next: () => surfaces.openNext(),
    async answer(session: string, request: string, option: string) {
      const open = host.session(session)?.requests.some(({ id }) => id === request);
      const outcome = open && (await host.client.post('answer', { session, request, option }));
      if (outcome !== 'delivered') notify('showInformationMessage', 'That request was already answered or withdrawn.');
    },
    async revoke({ device }: { device: string }) {
      await host.ensure();
      await host.client.call('revoke', { device });
      vscode.window.setStatusBarMessage('$(check) The device was revoked.', 5000);
    },
    startHost: () => host.ensure(),
    async restartHost() {
      const live = host.ownSessions.peek().filter(isLive).length;
      const detail = `This stops ${count(live, 'session')}. "Resume all" carries on afterwards.`;
      if (!live || (await confirm("Restart Baton's host?", detail, 'Restart'))) await host.restart();
    },
    installShellCommand() {
      installApp(host.paths, host.dist);
      const { ready, message } = installShellCommand(host.paths.launcher);
      notify(ready ? 'showInformationMessage' : 'showWarningMessage', message);
    },
    async getStarted() {
      // VS Code reads the extensions' walkthroughs on first use, too late for that use: a new profile shows its own.
      // Naming a step that does not exist is a use that changes nothing.
      await vscode.commands.executeCommand('welcome.markStepIncomplete', 'none').then(undefined, () => {});
      await vscode.commands.executeCommand('workbench.action.openWalkthrough', 'baton.baton-agents#start');
    },
    showLog: () => output.open().show(),
  };

  return vscode.Disposable.from(
    agentsView,
    changes,
    history,
    desk,
    onSessions,
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`baton.${name}`, (...args: never[]) =>
        Promise.resolve()
          .then(() => run(...args))
          .then(() => {}, report),
      ),
    ),
    vscode.window.registerTerminalProfileProvider('baton.session', {
      async provideTerminalProfile() {
        const session = await startSession(host, agents).catch(report);
        if (session && !session.can.terminal) surfaces.chats.show(session.id);
        return new vscode.TerminalProfile(
          session?.can.terminal ? surfaces.terminals.forProfile(session.id) : closingTerminal(),
        );
      },
    }),
  );
}
