// HTTP, WebSocket and the seal. This file and all that it imports load on the first connection or pairing.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { WebSocketServer, type WebSocket } from 'ws';
import { messageOf, Problem } from '../protocol/errors';
import { MAX_FRAME } from '../protocol/limits';
import type { Route, Sharing } from '../protocol/overview';
import { SEAL_OVERHEAD } from '../seal/frames';
import { answerSealed, publicKeyOf, type Caller } from '../seal/host';
import { KEY_PATH, SOCKET_PATH, socketDuplex } from '../seal/websocket';
import type { Log } from '../system/log';
import { reply, serveAppFile } from './app-files';
import { LOOPBACK } from './listen';
import type { RelayChannel } from './relay/channels';
import { HANDSHAKE_WITHIN, Strangers, type Stranger } from './strangers';

const HTTP_IDLE = 30_000;
const PING_EVERY = 20_000;
const REFUSALS_LOGGED_PER_MINUTE = 30;

/** The spellings of loopback. With any port, since a forwarded one may differ from ours. */
const LOCAL_HOST = /^(127\.0\.0\.1|localhost|\[::1\]|\[::ffff:7f00:1\])(:\d+)?$/;
const FOREIGN =
  '<meta name="viewport" content="width=device-width">' +
  'Baton is not shared at this address. Run "Baton: Continue on phone" on the computer, and choose it.';

export interface WebOptions {
  appFolder: string;
  /** The host's secret key. */
  key: string;
  log: Log;
  sharing(): Sharing | null;
  /** Throws when it has turned the caller away. */
  admit(caller: Caller, via: Route): void;
}

/** Serves the phone app and takes sealed connections, on sockets that any listener accepted. */
export class Web {
  private publicKey: string | undefined;
  private readonly strangers = new Strangers();
  private readonly http = createServer((request, response) => this.request(request, response));
  private readonly sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    path: SOCKET_PATH,
    maxPayload: MAX_FRAME + SEAL_OVERHEAD,
  });
  private refusals = { minute: 0, count: 0 };

  constructor(private readonly options: WebOptions) {
    this.http.timeout = HTTP_IDLE;
    this.http.on('upgrade', (request, _socket, head) => this.upgrade(request, head));
  }

  /** Slow to work out, and no page has to wait for it. */
  get hostKey(): string {
    return (this.publicKey ??= publicKeyOf(this.options.key));
  }

  serve(socket: Socket): void {
    if (socket.destroyed) return;
    this.strangers.add(socket);
    this.http.emit('connection', socket);
  }

  /** Takes a new channel at the relay, under the same limits and the same seal as a socket. */
  greetRelayed(channel: RelayChannel, first: Uint8Array): void {
    const introduced = (caller: Caller) => {
      if (this.options.sharing()?.route !== 'relay') caller.duplex.close();
      else if (this.admit(caller, 'relay', channel)) channel.admit();
    };
    this.strangers.add(channel);
    this.strangers.inTurn(channel, () => {
      answerSealed(channel, this.options.key, introduced, (cause) => this.refused(channel, cause));
      channel.receive(first);
    });
  }

  /** Ends the connections that belong to no device. */
  close(): void {
    this.strangers.close();
  }

  /**
   * The route by which a request came, or undefined if its Host or Origin is foreign. That keeps other sites' pages
   * out, and gives no access by itself.
   */
  private routeOf({ headers, socket, url }: IncomingMessage): Route | undefined {
    const { host = '' } = headers;
    // Another machine's app has this key from a pairing link. No other site's page can read it.
    const origin =
      url?.startsWith(SOCKET_PATH) && url === `${SOCKET_PATH}?${this.hostKey}` ? undefined : headers.origin;
    const sharing = this.options.sharing();
    const name = host.toLowerCase();
    const local = socket.localAddress === LOOPBACK && LOCAL_HOST.test(name);
    if (sharing && sharing.route !== 'relay') {
      // A proxy may pass the Host on, with or without its port, or replace it with the loopback address.
      const shared = new URL(sharing.url);
      const named = name.replace(/:\d+$/, '') === shared.hostname;
      if (origin === sharing.url ? named || local : named && !local && !origin) return sharing.route;
    }
    if (local && (!origin || origin === `http://${name}`)) return 'loopback';
    this.refused(socket, 'its Host or Origin is foreign');
    return undefined;
  }

  private request(request: IncomingMessage, response: ServerResponse): void {
    const [path = ''] = (request.url ?? '').split('?');
    if (!this.routeOf(request)) reply(response, 403, FOREIGN, { 'Content-Type': 'text/html; charset=utf-8' });
    else if (request.method !== 'GET' && request.method !== 'HEAD') reply(response, 405, '', { Allow: 'GET, HEAD' });
    else if (path === '/healthz') reply(response, 200, 'ok\n');
    else if (path === KEY_PATH) reply(response, 200, this.hostKey);
    else void serveAppFile(this.options.appFolder, path, request, response);
  }

  private upgrade(request: IncomingMessage, head: Buffer): void {
    const { socket } = request;
    const begin = () => this.sockets.handleUpgrade(request, socket, head, (ws) => this.greet(ws, request));
    if (this.routeOf(request)) this.strangers.inTurn(socket, begin);
    else socket.end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n', () => socket.destroy());
  }

  private greet(ws: WebSocket, request: IncomingMessage): void {
    const { socket } = request;
    const drop = (cause: string) => {
      if (!this.strangers.has(socket) || socket.destroyed) return;
      if (ws.readyState === ws.OPEN) this.refused(socket, cause);
      socket.destroy();
    };
    const deadline = setTimeout(() => drop('its handshake took too long'), HANDSHAKE_WITHIN);
    const allowance = socket.bytesRead + MAX_FRAME;
    socket.on('data', () => socket.bytesRead > allowance && drop('it sent too much before it was known'));
    socket.once('close', () => clearTimeout(deadline));
    ws.on('error', (error) => this.refused(socket, error.message));

    const introduced = (caller: Caller) => {
      // Asked again, since the route may have closed during the handshake.
      const via = this.routeOf(request);
      if (!via) return caller.duplex.close();
      if (this.admit(caller, via, socket)) keepAlive(ws, socket);
    };
    answerSealed(socketDuplex(ws), this.options.key, introduced, (cause) => this.refused(socket, cause));
  }

  private admit(caller: Caller, via: Route, stranger: Stranger): boolean {
    try {
      this.options.admit(caller, via);
    } catch (error) {
      caller.duplex.close();
      this.refused(stranger, error instanceof Problem ? error.code : messageOf(error));
      return false;
    }
    this.strangers.admit(stranger);
    return true;
  }

  /** A flood of refusals must not push everything else out of the log. */
  private refused({ remoteAddress }: Stranger, cause: string): void {
    const minute = Math.floor(Date.now() / 60_000);
    if (minute !== this.refusals.minute) this.refusals = { minute, count: 0 };
    const left = REFUSALS_LOGGED_PER_MINUTE - ++this.refusals.count;
    if (left < 0) return;
    this.options.log(`Refused ${remoteAddress}: ${cause}.${left ? '' : ' No more are logged this minute.'}`);
  }
}

/** A phone that sleeps or leaves the network sends no close, and would stay listed as online. */
function keepAlive(ws: WebSocket, socket: Socket): void {
  let heard = -1;
  const timer = setInterval(() => {
    if (socket.bytesRead === heard) return ws.terminate();
    heard = socket.bytesRead;
    ws.ping();
  }, PING_EVERY).unref();
  socket.once('close', () => clearInterval(timer));
}
