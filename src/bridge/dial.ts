// It brings `ws` with it, so load this file with `import()`.
import WebSocket from 'ws';
import type { Duplex } from '../protocol/duplex';
import { MAX_FRAME } from '../protocol/limits';
import { openAddress, type Address } from '../seal/address';

class Bounded extends WebSocket {
  constructor(url: string) {
    super(url, { maxPayload: 2 * MAX_FRAME, perMessageDeflate: false });
  }
}

/** Opens the unsealed duplex to another machine: `dialSealed(await dialMachine(address), keys)`. */
export function dialMachine(address: Address): Promise<Duplex> {
  return openAddress(Bounded, address);
}
