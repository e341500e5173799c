import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { Problem } from '../protocol/errors';
import { parseLink } from '../seal/link';
import { readText } from '../system/files';
import { askText, pickOne } from './ask';
import type { Host } from './host';
import { inert } from './inert';
import { confirm, notify } from './notify';
import type { Target } from './rows';

/** Its sessions would show twice. */
async function isOwn({ paths }: Host, hostKey: string): Promise<boolean> {
  if (!existsSync(paths.bridge)) return false;
  const { publicKeyOf } = await import('../seal/host');
  return publicKeyOf(JSON.parse(readText(paths.bridge) ?? '').key) === hostKey;
}

/** The commands that pair this editor with another machine, and unpair it. */
export function machineCommands(host: Host) {
  const { machines } = host;
  return {
    async pairMachine() {
      const text = await askText({
        title: 'Pair with another machine',
        prompt: 'Run `baton pair` on that machine, and paste its link.',
        password: true,
      });
      if (text === undefined) return;
      if (!text.includes('://'))
        throw new Problem('That is not a pairing link. Paste the one that `baton pair` prints.');
      const link = parseLink(text);
      if (await isOwn(host, link.hostKey)) throw new Problem('That link is for this machine. Get one on the other.');
      const progress = { location: vscode.ProgressLocation.Notification, title: 'Pairing…' };
      await vscode.window.withProgress(progress, () => machines.pair(link));
      await vscode.commands.executeCommand('baton.sessions.focus');
    },

    async unpairMachine(target?: Target) {
      const items = machines.all.peek().map((machine) => ({ label: inert(machine.known.peek().name), machine }));
      if (!items.length) throw new Problem('This editor is paired with no other machine.');
      const chosen =
        items.find(({ machine }) => machine.pairing.hostKey === target?.machine) ??
        (await pickOne(items, { placeHolder: 'Choose a machine' }));
      if (!chosen) return;
      const { machine } = chosen;
      const [{ name }, { device }] = [machine.known.peek(), machine.pairing];
      if (!(await confirm(`Unpair from ${name}?`, 'Its sessions keep running.', 'Unpair'))) return;
      machine.leaving = true;
      const reachable = machine.overview.peek();
      // Its answer is the refusal that ends the connection.
      await machine.client.call('revoke', { device }).catch(() => {});
      machines.forget(machine);
      if (reachable) return;
      notify('showInformationMessage', `The key is deleted here. ${name} lists it until \`baton revoke ${device}\`.`);
    },
  };
}
