// It brings `ws` with it, so load this file with `import()`.
import WebSocket from 'ws';
import type { Duplex } from '../protocol/duplex';
import { MAX_PENDING, openAddress, type Address } from '../seal/address';
import { batonHome } from '../system/paths';
import { readMember } from './relay/member';

export class BoundedSocket extends WebSocket {
  constructor(url: string) {
    super(url, { maxPayload: MAX_PENDING, perMessageDeflate: false });
  }
}

/** Opens the unsealed duplex to another machine: `dialSealed(await dialMachine(address), keys)`. */
export async function dialMachine(address: Address): Promise<Duplex> {
  const member = address.relay ? readMember(batonHome()) : undefined;
  if (member?.origin !== address.origin) return openAddress(BoundedSocket, address);
  // On its own relay a machine uses the machines' key, which outlasts a change of the devices'.
  const { machineSeed } = await import('./relay/keys');
  return openAddress(BoundedSocket, { ...address, relay: machineSeed(member.secret) });
}
