// The lock that admits one host per home. A host listens first, and then creates the file `host-N.json` with the next
// free number. The highest number counts, and its host is alive exactly while its socket answers. So no process id
// is trusted, and a stale lock is never removed before a new one exists.
import { linkSync, readdirSync, rmSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { errorCode, readText, writeAtomic } from '../system/files';
import type { Paths } from '../system/paths';

export interface Claim {
  socket: string;
  /** Proves the `owner` role. */
  token: string;
  buildTime: number;
}

const fileOf = (paths: Paths, number: number) => join(paths.run, `host-${number}.json`);

function numbers(paths: Paths): number[] {
  try {
    return readdirSync(paths.run).flatMap((name) => /^host-(\d+)\.json$/.exec(name)?.slice(1).map(Number) ?? []);
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return [];
    throw error;
  }
}

const highest = (paths: Paths) => Math.max(0, ...numbers(paths));

function readClaim(paths: Paths, number: number): Claim | undefined {
  try {
    return JSON.parse(readText(fileOf(paths, number)) ?? '');
  } catch {
    return undefined;
  }
}

/** Connects to the host that holds the lock, if it is alive. */
export function reachHost(paths: Paths, number = highest(paths)): Promise<[Socket, Claim] | undefined> {
  const claim = readClaim(paths, number);
  if (!claim?.socket) return Promise.resolve(undefined);
  return new Promise((resolve, reject) => {
    const socket = connect(claim.socket, () => resolve([socket, claim]));
    socket.once('error', (error) => (errorCode(error) === 'EAGAIN' ? reject(error) : resolve(undefined)));
  });
}

/** Takes the lock, or returns false because a live host has it. */
export async function takeClaim(paths: Paths, claim: Claim): Promise<boolean> {
  const draft = join(paths.run, `claim-${process.pid}-${claim.token.slice(0, 4)}`);
  writeAtomic(draft, JSON.stringify(claim));
  try {
    for (;;) {
      const last = highest(paths);
      const holder = await reachHost(paths, last);
      holder?.[0].destroy();
      if (holder) return false;
      try {
        linkSync(draft, fileOf(paths, last + 1));
      } catch (error) {
        if (errorCode(error) === 'EEXIST') continue;
        throw error;
      }
      if (highest(paths) !== last + 1) continue;
      for (const number of numbers(paths)) if (number <= last) forget(paths, number);
      return true;
    }
  } finally {
    rmSync(draft, { force: true });
  }
}

function forget(paths: Paths, number: number): void {
  const socket = readClaim(paths, number)?.socket;
  if (socket?.startsWith(paths.run)) rmSync(socket, { force: true });
  rmSync(fileOf(paths, number), { force: true });
}
