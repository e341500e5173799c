// Reading and writing a Unix pseudo-terminal, where node-pty's own ways lose output and waste time.
import fs from 'node:fs';
import type { Socket } from 'node:net';
import { StringDecoder } from 'node:string_decoder';
import type { IPty } from 'node-pty';
import { errorCode } from '../system/files';

/** Bytes of input that may wait for a program that does not read. More is dropped, as a full terminal drops keys. */
const MAX_WAITING = 8 * 1024 * 1024;
/** What a waiting piece costs beside its bytes. */
const OVERHEAD = 256;
const RETRY_MOST = 50;

/** What node-pty's types leave out. */
export interface UnixPty extends IPty {
  fd: number;
  _socket: Socket;
}

/** Node takes a terminal's hang-up for the end of its output, while the kernel may hold more. This reads that too. */
export function readAll({ fd, _socket: socket }: UnixPty, take: (data: string) => void): void {
  // One decoder for both parts, because a character may straddle them.
  const decoder = new StringDecoder();
  socket.setEncoding('latin1');
  socket.on('data', (bytes: string) => take(decoder.write(Buffer.from(bytes, 'latin1'))));
  socket.on('end', () => {
    const buffer = Buffer.alloc(4096);
    try {
      for (let length; (length = fs.readSync(fd, buffer));) take(decoder.write(buffer.subarray(0, length)));
    } catch {
      // Linux reports the real end as an error.
    }
  });
}

/** Writes at once. node-pty sends each key through a thread, and spins and queues without limit on a full terminal. */
export function writerFor({ fd, _socket: socket }: UnixPty): (data: string) => void {
  const queue: Buffer[] = [];
  let waiting = 0;

  function flush(delay: number): void {
    try {
      // Once the terminal has closed, its descriptor may be another file's.
      for (let head; !socket.destroyed && (head = queue[0]); delay = 1) {
        const written = fs.writeSync(fd, head);
        waiting -= written;
        if (written < head.length) queue[0] = head.subarray(written);
        else queue.shift();
      }
    } catch (error) {
      if (errorCode(error) === 'EAGAIN') return void setTimeout(flush, delay, Math.min(delay * 2, RETRY_MOST));
    }
    queue.length = waiting = 0;
  }

  return (data) => {
    if (!data || waiting + queue.length * OVERHEAD > MAX_WAITING) return;
    const bytes = Buffer.from(data);
    waiting += bytes.length;
    if (queue.push(bytes) === 1) flush(1);
  };
}
