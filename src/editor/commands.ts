import * as vscode from 'vscode';
import { installApp } from '../local/app';
import { isLive } from '../protocol/overview';
import type { Host } from './host';
import { notify, notifyOfError } from './notify';
import type { Output } from './output';
import { PairingPanel } from './pairing';
import { sessionCommands } from './session-commands';
import { installShellCommand } from './shell-command';
import { startSession } from './start';
import { count } from './status';
import type { Surfaces } from './surfaces';
import type { Target } from './tree';

/** Fills the place of a terminal that was not started after all: a profile that gives none makes VS Code complain. */
function closingTerminal(): vscode.ExtensionTerminalOptions {
  const closed = new vscode.EventEmitter<void>();
  const pty = { onDidWrite: () => closed, onDidClose: closed.event, open: () => closed.fire(), close: () => {} };
  return { name: 'Baton', pty, isTransient: true };
}

/** Registers the commands and the terminal profile. */
export function registerCommands(host: Host, surfaces: Surfaces, output: Output): vscode.Disposable {
  const pairing = new PairingPanel(host);
  const report = (error: unknown) => notifyOfError(error, output.log);

  const commands: Record<string, (...args: never[]) => unknown> = {
    ...sessionCommands(host, surfaces),
    async start(target?: Target) {
      const session = await startSession(host, target?.folder);
      if (session) surfaces.openStarted(session);
    },
    async pair(target?: Target) {
      const { sessions } = await host.ensure();
      pairing.show(target?.session ?? surfaces.current ?? sessions.findLast(isLive)?.id);
    },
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
      const live = host.sessions.peek().filter(isLive).length;
      const detail = `This stops ${count(live, 'session', 'sessions')}. Restart each afterwards to carry on.`;
      const ask = () => vscode.window.showWarningMessage("Restart Baton's host?", { modal: true, detail }, 'Restart');
      if (!live || (await ask())) await host.restart();
    },
    installShellCommand() {
      installApp(host.paths, host.dist);
      const { ready, message } = installShellCommand(host.paths.launcher);
      notify(ready ? 'showInformationMessage' : 'showWarningMessage', message);
    },
    showLog: () => output.open().show(),
  };

  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`baton.${name}`, (...args: never[]) =>
        Promise.resolve()
          .then(() => run(...args))
          .then(() => {}, report),
      ),
    ),
    vscode.window.registerTerminalProfileProvider('baton.session', {
      async provideTerminalProfile() {
        const session = await startSession(host).catch(report);
        return new vscode.TerminalProfile(session ? surfaces.terminals.forProfile(session.id) : closingTerminal());
      },
    }),
  );
}
