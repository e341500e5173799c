import { createServer, type Server, type Socket } from 'node:net';
import { messageOf, Problem } from '../protocol/errors';
import { errorCode } from '../system/files';

export const LOOPBACK = '127.0.0.1';

/** Below the ports that systems hand to outgoing connections, any of which could hold ours at the next start. */
const FIRST_PORT = 20_000;
const PORTS = 12_000;
const TRIES = 20;

export function listen(address: string, port: number, serve: (socket: Socket) => void): Promise<Server> {
  return new Promise<Server>((resolve, reject) => {
    const server = createServer({ noDelay: true }, serve);
    server.on('error', reject).listen({ host: address, port, exclusive: true }, () => resolve(server));
  }).catch((error) => {
    const cause =
      errorCode(error) === 'EADDRINUSE'
        ? `Port ${port} on ${address} is in use by another program. Close that program and try again, or`
        : `Baton could not listen on port ${port} of ${address} (${messageOf(error)}). Try again, or`;
    const fix = 'choose another port with `baton start --port N`, or `baton restart --port N` while Baton runs.';
    throw new Problem(`${cause} ${fix}`, 'port');
  });
}

/** Listens on loopback, on `wanted` or else on a free port. */
export async function listenOnLoopback(wanted: number | undefined, serve: (socket: Socket) => void) {
  for (let tries = 1; ; tries++) {
    const port = wanted || FIRST_PORT + Math.floor(Math.random() * PORTS);
    try {
      return { port, server: await listen(LOOPBACK, port, serve) };
    } catch (error) {
      if (wanted || tries === TRIES) throw error;
    }
  }
}
