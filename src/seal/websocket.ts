import type { Duplex } from '../protocol/duplex';

/** Where a bridge takes sealed connections, and where it serves its public key to a page that pairs by code. */
export const SOCKET_PATH = '/socket';
export const KEY_PATH = '/host-key';

const CONNECTING = 0;
const OPEN = 1;

/** What a browser's WebSocket and the `ws` package's have in common. */
export interface Socket {
  binaryType: string;
  readonly readyState: number;
  send(data: Uint8Array<ArrayBuffer>): void;
  close(): void;
  addEventListener(type: 'message', listener: (event: { data: unknown }) => void): void;
  addEventListener(type: 'open' | 'close' | 'error', listener: () => void): void;
}

/** Opens the unsealed duplex to the bridge at `origin`, for `dialSealed` or `pairSealed`. A page from elsewhere must name its key. */
export function openSocket(WebSocket: new (url: string) => Socket, origin: string, hostKey?: string): Duplex {
  return socketDuplex(new WebSocket(origin.replace(/^http/, 'ws') + SOCKET_PATH + (hostKey ? `?${hostKey}` : '')));
}

/** Frames may be sent while the socket still connects. */
export function socketDuplex(socket: Socket): Duplex {
  let closed = false;
  const duplex: Duplex = {
    send(frame) {
      if (socket.readyState === CONNECTING) socket.addEventListener('open', () => duplex.send(frame));
      else if (socket.readyState === OPEN) socket.send(frame as Uint8Array<ArrayBuffer>);
    },
    close() {
      if (closed) return;
      closed = true;
      socket.close();
    },
  };
  const lost = () => {
    if (closed) return;
    duplex.close();
    duplex.onclose?.();
  };
  socket.binaryType = 'arraybuffer';
  socket.addEventListener('message', ({ data }) => {
    if (!closed && typeof data !== 'string') duplex.onframe?.(new Uint8Array(data as ArrayBuffer));
  });
  socket.addEventListener('error', lost);
  socket.addEventListener('close', lost);
  return duplex;
}
