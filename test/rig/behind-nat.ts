// Puts a sandbox in a network namespace of its own, from which it can dial the relay's port and which nothing can dial.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import { promisify } from 'node:util';
import { ip } from './network';
import { CLI } from './sandbox';

/** Holds the namespace for as long as its input is open, and offers the scripted model on its loopback. */
const HOLDER = `const [port, file] = process.argv.slice(1);
  process.stdin.resume().on('end', process.exit);
  net.createServer((near) => stream.pipeline(near, net.connect(file), near, () => {}))
    .listen(+port, '127.0.0.1', () => console.log('ready'));`;

/** `env` is added to that of its host, which starts at once. From then on `box.baton` reaches that host. */
export async function behindNat(box, number, relayPort, env) {
  const [gateway, address] = [1, 2].map((end) => `10.77.${number}.${end}`);
  const [port, file] = [new URL(box.model.url).port, path.join(box.root, 'model.sock')];
  const model = net.createServer((near) => {
    const far = net.connect(Number(port), '127.0.0.1');
    near
      .on('error', () => far.destroy())
      .pipe(far.on('error', () => near.destroy()))
      .pipe(near);
  });
  model.listen(file);
  const system = { env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` } };
  const script = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh', process.execPath, '-e', HOLDER, port, file];
  const holder = spawn('unshare', ['--net', ...script], system);
  await once(holder.stdout, 'data');
  const enter = [`--net=/proc/${holder.pid}/ns/net`];
  const inside = (command) => execFileSync('nsenter', [...enter, ...command.split(' ')], system).toString();

  ip(`link add nat${number} type veth peer name eth0 netns ${holder.pid}`);
  ip(`address add ${gateway}/24 dev nat${number}`);
  ip(`link set nat${number} up`);
  inside(`ip address add ${address}/24 dev eth0`);
  inside('ip link set eth0 up');
  inside(`ip route add default via ${gateway}`);
  const rules = [
    `pref 1 to ${address} ipproto tcp sport ${relayPort} lookup main`,
    `pref 2 to ${address} ipproto tcp prohibit`,
  ];
  for (const rule of rules) ip(`rule add ${rule}`);
  await promisify(execFile)('nsenter', [...enter, process.execPath, CLI, 'start'], { env: { ...box.env, ...env } });

  return {
    address,
    /** The addresses on which anything in the namespace listens. */
    listening: () => [...new Set(inside('ss -ltnH').match(/\S+(?=:\d+ )/g))],
    close() {
      for (const rule of rules) ip(`rule delete ${rule}`);
      holder.stdin.end();
      model.close();
    },
  };
}
