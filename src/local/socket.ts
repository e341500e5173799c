import type { Socket } from 'node:net';
import type { Duplex } from '../protocol/duplex';
import { MAX_FRAME } from '../protocol/limits';
import { errorCode } from '../system/files';

const PREFIX = 4;
/** The other side closed with frames still on their way to it, as a command does once it has its answer. */
const PEER_LEFT = new Set<unknown>(['EPIPE', 'ECONNRESET']);

/** Frames on a stream socket, each after its length. Reading starts on the next turn of the event loop. */
export function framed(socket: Socket): Duplex {
  let buffer: Buffer = Buffer.alloc(0);
  let open = true;
  let failure: Error | undefined;
  const duplex: Duplex = {
    send(frame) {
      if (!open) return;
      const bytes = Buffer.allocUnsafe(PREFIX + frame.length);
      bytes.writeUInt32BE(frame.length);
      bytes.set(frame, PREFIX);
      socket.write(bytes);
    },
    close() {
      open = false;
      socket.destroySoon();
    },
  };
  const read = (chunk: Buffer) => {
    buffer = buffer.length ? Buffer.concat([buffer, chunk]) : chunk;
    while (open && buffer.length >= PREFIX) {
      const end = PREFIX + buffer.readUInt32BE();
      if (end > PREFIX + MAX_FRAME) return void socket.destroy(new Error('An oversized frame came.'));
      if (buffer.length < end) return;
      // A plain view: a webview does not receive a Buffer as bytes.
      const frame = new Uint8Array(buffer.buffer, buffer.byteOffset + PREFIX, end - PREFIX);
      buffer = buffer.subarray(end);
      duplex.onframe?.(frame);
    }
  };
  socket.on('error', (error) => (failure = PEER_LEFT.has(errorCode(error)) ? undefined : error));
  socket.on('close', () => {
    if (!open) return;
    open = false;
    duplex.onclose?.(failure);
  });
  setImmediate(() => socket.on('data', read));
  return duplex;
}
