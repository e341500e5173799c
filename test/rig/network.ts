// A private network that leads nowhere, inside the namespace that scripts/isolate.mjs made for the tests.
import { execFileSync } from 'node:child_process';

export function ip(command: string) {
  if (process.env.BATON_ISOLATED !== '1') throw new Error('It needs the network namespace of `npm test` on Linux.');
  execFileSync('ip', command.split(' '), { env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` } });
}

/** Gives this computer `address` on a new interface, and returns what takes it away. */
export function joinNetwork(name: string, address: string): () => void {
  ip(`link add ${name} type veth peer name ${name}p`);
  ip(`address add ${address}/24 dev ${name}`);
  for (const end of [name, `${name}p`]) ip(`link set ${end} addrgenmode none`);
  for (const end of [name, `${name}p`]) ip(`link set ${end} up`);
  let joined = true;
  return () => {
    if (joined) ip(`link delete ${name}`);
    joined = false;
  };
}
