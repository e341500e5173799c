import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { BUILD } from '../protocol/build';
import type { Duplex } from '../protocol/duplex';
import { randomId } from '../protocol/ids';
import { makePrivateFolder, unwritable } from '../system/files';
import type { Paths } from '../system/paths';
import { takeClaim } from './claim';
import { framed } from './socket';

/** macOS and Linux cut a socket's path a few bytes past this. */
const MAX_SOCKET_PATH = 100;
const TOKEN_WITHIN = 10_000;

/** Gets each connection whose first frame was `token`. */
type Accept = (duplex: Duplex, token: string, owner: boolean) => void;

export interface Listener {
  /** Connections wait until this is called. */
  serve(accept: Accept): void;
  close(): void;
}

function socketPlace(paths: Paths): { path: string; folder?: string } {
  if (process.platform === 'win32') return { path: `\\\\.\\pipe\\baton-${randomId(16)}` };
  const path = join(paths.run, `${randomId(4)}.sock`);
  if (Buffer.byteLength(path) < MAX_SOCKET_PATH) return { path };
  const folder = mkdtempSync('/tmp/baton-');
  return { path: join(folder, 'host.sock'), folder };
}

/** Becomes this home's one host, or returns undefined because there is one already. */
export async function listenAsHost(paths: Paths): Promise<Listener | undefined> {
  try {
    makePrivateFolder(paths.run);
    chmodSync(paths.home, 0o700);
  } catch (error) {
    throw unwritable(paths.home, error);
  }
  const { path, folder } = socketPlace(paths);
  const ownerToken = randomId(32);
  const sockets = new Set<Socket>();
  let serve: (accept: Accept) => void = () => {};
  const serving = new Promise<Accept>((resolve) => (serve = resolve));

  const server = createServer(async (socket) => {
    sockets.add(socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy()));
    const accept = await serving;
    const duplex = framed(socket);
    const timer = setTimeout(() => socket.destroy(), TOKEN_WITHIN).unref();
    duplex.onframe = (frame) => {
      clearTimeout(timer);
      const token = Buffer.from(frame).toString();
      accept(duplex, token, token === ownerToken);
    };
  });
  await once(server.listen(path), 'listening');
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroySoon();
    if (folder) rmSync(folder, { recursive: true, force: true });
  };
  let held = false;
  try {
    held = await takeClaim(paths, { socket: path, token: ownerToken, buildTime: BUILD.time });
    return held ? { serve, close } : undefined;
  } finally {
    if (!held) close();
  }
}
