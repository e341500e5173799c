import * as vscode from 'vscode';
import { isReady } from '../client/routes';
import { count } from '../protocol/count';
import type { Route } from '../protocol/overview';
import { askText, pickOne } from './ask';
import type { Host } from './host';
import { inert, inertLine } from './inert';
import { confirm, notify } from './notify';

async function invite({ client, overview }: Host): Promise<void> {
  let route: Route | undefined = overview.peek()?.sharing?.route;
  if (!route) {
    const usable = (await client.call('routes', {})).filter(isReady);
    const items = usable.map(({ route, label, description }) => ({ route, label, detail: description }));
    route = (await pickOne(items, { title: 'How does the other machine reach this one?' }))?.route;
  }
  if (!route) return;
  await vscode.env.clipboard.writeText((await client.call('pair', { route, peer: true })).url);
  const next = 'Within five minutes, give it to "Baton: Link machines for messages" on the other machine.';
  notify('showInformationMessage', `The invitation is on the clipboard. ${next}`);
}

async function accept({ client }: Host): Promise<void> {
  const prompt = 'Paste the invitation from the other machine.';
  const url = await askText({ title: 'Use an invitation', prompt });
  if (!url) return;
  const { name } = await client.call('link', { url });
  notify('showInformationMessage', `Linked with ${name}. Agents on both machines can now message each other.`);
}

/** Lists the linked machines, each to unlink, under the two ways to make a link. */
export async function showLinks(host: Host): Promise<void> {
  const { links = [] } = await host.ensure();
  const unlink = async (link: string, name: string) => {
    const detail = 'Messages that wait for it are returned to their senders.';
    if (await confirm(`Unlink ${name}?`, detail, 'Unlink')) await host.client.call('unlink', { link });
  };
  const items: (vscode.QuickPickItem & { run?(): Promise<void> })[] = [
    { label: '$(add) Invite another machine', run: () => invite(host) },
    { label: '$(link) Use an invitation', run: () => accept(host) },
    { label: 'Linked', kind: vscode.QuickPickItemKind.Separator },
    ...links.map(({ id, name, online, trouble, agents, waiting }) => ({
      label: `$(debug-disconnect) Unlink ${inertLine(name)}`,
      description: `${online ? 'Online' : 'Offline'}${waiting ? `, ${count(waiting, 'message waits', 'messages wait')}` : ''}`,
      detail: inert(trouble ?? agents.join(', ')),
      run: () => unlink(id, name),
    })),
  ];
  const placeHolder = 'A link lets agents on two machines message each other, and no more';
  await (await pickOne(items, { title: 'Link machines for messages', placeHolder }))?.run?.();
}
