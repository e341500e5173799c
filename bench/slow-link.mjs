// A TCP proxy on loopback that behaves like a slow mobile link. It models no loss, slow start or TLS.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';

export const KBIT = 1600;
export const RTT = 150;
const SEGMENT = 1460;
/** Past this much in its queue the link stops reading, so a sender feels it. */
const QUEUE = 64 * 1024;

/** Loopback's socket buffers grow to megabytes, which a slow link's never do. This changes only our own namespace. */
export function capBuffers() {
  if (process.env.BATON_ISOLATED !== '1') throw new Error('Run this with `npm run bench`.');
  execFileSync('ip', ['link', 'set', 'lo', 'mtu', '1500'], { env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` } });
  fs.writeFileSync('/proc/sys/net/ipv4/tcp_wmem', '4096 65536 131072');
  fs.writeFileSync('/proc/sys/net/ipv4/tcp_rmem', '4096 65536 65536');
}

/** All connections share one rate each way, and a new one costs a round trip. `down` counts bytes to the phone. */
export async function slowLink(port) {
  const link = { port: 0, kbit: KBIT, up: 0, down: 0 };
  const busyUntil = { up: 0, down: 0 };
  const sockets = new Set();

  function forward(from, to, direction, notBefore) {
    const queue = [];
    let queued = 0;
    let timer;
    const resume = () => queued < QUEUE && !to.writableNeedDrain && from.resume();
    const schedule = () => {
      if (queue.length) timer ??= setTimeout(deliver, Math.max(0, queue[0].at - performance.now()));
    };
    function deliver() {
      timer = undefined;
      if (to.destroyed) return void from.destroy();
      while (queue.length && queue[0].at <= performance.now()) {
        const { data } = queue.shift();
        if (!data) return void to.end();
        queued -= data.length;
        link[direction] += data.length;
        to.write(data);
      }
      resume();
      schedule();
    }
    from.on('data', (chunk) => {
      const now = performance.now();
      for (let i = 0; i < chunk.length; i += SEGMENT) {
        const data = chunk.subarray(i, i + SEGMENT);
        busyUntil[direction] = Math.max(busyUntil[direction], now) + (data.length * 8) / link.kbit;
        queue.push({ data, at: busyUntil[direction] + RTT / 2 + Math.max(0, notBefore - now) });
      }
      if ((queued += chunk.length) >= QUEUE) from.pause();
      schedule();
    });
    from.on('end', () => {
      queue.push({ at: performance.now() + RTT / 2 });
      schedule();
    });
    from.on('error', () => to.destroy());
    to.on('drain', resume);
    sockets.add(from);
  }

  const options = { allowHalfOpen: true, noDelay: true };
  const server = net.createServer(options, (client) => {
    const upstream = net.connect({ ...options, host: '127.0.0.1', port });
    forward(client, upstream, 'up', performance.now() + RTT);
    forward(upstream, client, 'down', 0);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  link.port = server.address().port;
  link.drop = () => sockets.forEach((socket) => socket.destroy());
  link.close = () => {
    link.drop();
    server.close();
  };
  return link;
}
