import type { Duplex } from '../protocol/duplex';
import { openSocket, type Socket } from './websocket';

/** Where a machine is. A pairing link holds one, and a stored pairing keeps all three fields. */
export interface Address {
  /** Of the machine's bridge, or of its relay. */
  origin: string;
  /** Public. On a relay it also tells the machines apart. */
  hostKey: string;
  /** The relay's key for devices, if `origin` is a relay. It opens no session. */
  relay?: string;
}

/** Opens the unsealed duplex to a machine, for `dialSealed` or `pairSealed`, which report a failure to connect. */
export async function openAddress(WebSocket: new (url: string) => Socket, address: Address): Promise<Duplex> {
  return openSocket(WebSocket, address.origin);
}
