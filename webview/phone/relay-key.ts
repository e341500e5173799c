// A relay's key for devices can change. One link then renews it for every machine on that relay.
import { Problem } from '../../src/protocol/errors';
import { KEY_MARK } from '../../src/seal/link';
import { connectRelay } from '../../src/seal/relay';
import { machines, saveMachine, type Machine } from './machines';
import { readSecret, writeSecret } from './worker/shared';

/** Returns the machines on the relay at `origin`, last used first. */
export function spreadKey(origin: string, relay: string): Machine[] {
  const on = machines.value.filter((each) => each.relay && each.origin === origin).map((each) => ({ ...each, relay }));
  for (const machine of on) {
    saveMachine(machine);
    // The worker's copy, with which a notification answers. The next start writes it too.
    readSecret(machine.hostKey)
      .then((kept) => kept && writeSecret(machine.hostKey, machine))
      .catch(() => {});
  }
  return on;
}

/** Takes the link of `baton relay rekey`, once the relay has accepted its key. */
export async function takeKey(link: string): Promise<Machine> {
  const [origin = '', relay = ''] = link.trim().split(`/${KEY_MARK}`);
  if (!machines.value.some((each) => each.relay && each.origin === origin)) {
    throw new Problem('This code is for a device that is paired already. Scan the one from `baton pair`.', 'bad-link');
  }
  await (await connectRelay(WebSocket, origin, relay)).close();
  return spreadKey(origin, relay)[0] as Machine;
}
