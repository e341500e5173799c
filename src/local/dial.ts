import type { Duplex } from '../protocol/duplex';
import { Problem } from '../protocol/errors';
import type { Paths } from '../system/paths';
import { reachHost } from './claim';
import { framed } from './socket';

/** Connects to the running host as its owner, or with `token` as the session that was given it. */
export async function dialHost(paths: Paths, token?: string): Promise<Duplex> {
  const host = await reachHost(paths);
  if (!host) throw new Problem("Baton's host is not running. Start a session, or run `baton start`.", 'no-host');
  const duplex = framed(host[0]);
  duplex.send(Buffer.from(token ?? host[1].token));
  return duplex;
}
