import { text } from 'node:stream/consumers';
import type { Route } from '../protocol/overview';
import { connect, find } from './connection';
import { type Format, Misuse, print, table } from './output';

/** Without `invitation`, it makes one. */
export async function link(invitation: string | undefined, options: Format & { route?: Route; url?: string }) {
  const { route, url } = options;
  if (invitation !== undefined && (route ?? url)) throw new Misuse('--route and --url are for making an invitation.');
  const host = await connect();
  if (invitation !== undefined) {
    const made = await host.call('link', { url: invitation === '-' ? await text(process.stdin) : invitation });
    return print(options, made, () => `Linked with ${made.name}. Its agents are NAME@${made.name} here.`);
  }
  const { code: _, note: __, ...pairing } = await host.call('pair', { route, url, peer: true });
  print(options, pairing, () =>
    [
      'Run this on the other machine within five minutes. It works once, and grants messages only.',
      `\n  baton link '${pairing.url}'`,
      ...(pairing.route === 'loopback' ? ['\nThis address works only on this machine. Choose a --route.'] : []),
    ].join('\n'),
  );
}

export async function links(options: Format): Promise<void> {
  const all = (await (await connect()).state()).links ?? [];
  const rows = all.map(({ id, name, online, trouble, agents, waiting }) => {
    return [id, name, trouble ?? (online ? 'online' : 'offline'), String(waiting), agents.join(', ')];
  });
  print(options, all, () =>
    rows.length
      ? table([['ID', 'NAME', 'STATE', 'WAITING', 'AGENTS'], ...rows])
      : 'No links. Make one with `baton link`.',
  );
}

export async function unlink(key: string, options: Format): Promise<void> {
  const host = await connect();
  const found = find((await host.state()).links ?? [], key, 'linked machine', 'baton links');
  await host.call('unlink', { link: found.id });
  print(options, found, () => `Unlinked ${found.name}.`);
}
