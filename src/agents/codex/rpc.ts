import { once } from 'node:events';
import { connect } from 'node:net';
import { WebSocket } from 'ws';
import { BUILD } from '../../protocol/build';
import { Problem } from '../../protocol/errors';
import { objectIn } from './tools';
import { errorText } from './translate';

const PATIENCE = 60_000;
const UNIX = 'unix://';

/** Where an app server listens, as `--remote` takes it. */
export interface Address {
  url: string;
  token?: string;
}

export type RequestId = string | number;

interface Message {
  id?: RequestId;
  method?: string;
  params?: object;
  result?: unknown;
  error?: { message: string };
}

/** The server has answered, with an error. So it did not do what was asked. */
export class Refused extends Problem {}

export const unixAddress = (path: string): Address => ({ url: UNIX + path });

/** A connection to Codex's app server. It can run any command, so no client's message is ever passed on to it. */
export class Rpc {
  /** Gets notifications, and with an `id` requests. An error in reply would refuse one for Codex's own UI too. */
  onMessage: (method: string, params: object, id?: RequestId) => void = () => {};
  readonly closed: Promise<void>;
  private readonly calls = new Map<RequestId, (reply?: Message) => void>();
  private count = 0;

  private constructor(private readonly socket: WebSocket) {
    socket.on('error', () => {});
    socket.on('message', (data) => this.receive(objectIn(String(data))));
    this.closed = new Promise((resolve) => socket.on('close', () => resolve()));
    void this.closed.then(() => this.calls.forEach((settle) => settle()));
  }

  static async open({ url, token }: Address): Promise<Rpc> {
    const options = { perMessageDeflate: false, handshakeTimeout: 5000, maxPayload: 0 };
    // A URL could not hold every path.
    const socket = url.startsWith(UNIX)
      ? new WebSocket('ws://localhost', { ...options, createConnection: () => connect(url.slice(UNIX.length)) })
      : new WebSocket(url, { ...options, headers: { authorization: `Bearer ${token}` } });
    const rpc = new Rpc(socket);
    try {
      await once(socket, 'open');
      const clientInfo = { name: 'baton', title: 'Baton', version: BUILD.version };
      await rpc.call('initialize', { clientInfo, capabilities: { experimentalApi: true } });
    } catch (error) {
      rpc.close();
      throw error;
    }
    rpc.write({ method: 'initialized' });
    return rpc;
  }

  call<Result>(method: string, params: object): Promise<Result> {
    const id = ++this.count;
    return new Promise((resolve, reject) => {
      const settle = (reply?: Message) => {
        clearTimeout(timer);
        this.calls.delete(id);
        if (!reply) reject(new Problem("Codex's server did not answer. Restart the session."));
        else if (reply.error) reject(new Refused(`Codex refused: ${errorText(reply.error.message)}`));
        else resolve(reply.result as Result);
      };
      const timer = setTimeout(settle, this.socket.readyState === WebSocket.OPEN ? PATIENCE : 0).unref();
      this.calls.set(id, settle);
      this.write({ id, method, params });
    });
  }

  reply(id: RequestId, result: object): void {
    this.write({ id, result });
  }

  close(): void {
    this.socket.terminate();
  }

  private write(message: Message): void {
    this.socket.send(JSON.stringify(message), () => {});
  }

  /** The server's own ids start at 0 and overlap ours, so only `method` tells a request from a reply. */
  private receive(message: Message): void {
    const { id, method, params } = message;
    if (method === undefined) return id === undefined ? undefined : this.calls.get(id)?.(message);
    try {
      this.onMessage(method, params ?? {}, id);
    } catch {
      // A message of an unknown shape is left to Codex's own UI.
    }
  }
}
