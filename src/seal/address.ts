import type { Duplex } from '../protocol/duplex';
import { openSocket, type Socket } from './websocket';

export const RELAY_PATH = '/relay';
/** Bytes that a relay holds for one client. It may pack them all into one message. */
export const MAX_PENDING = 8 * 1024 * 1024;

/** Where a machine is. A pairing link holds one, and a stored pairing keeps all three fields. */
export interface Address {
  /** Of the machine's bridge, or of its relay. */
  origin: string;
  /** Public. On a relay it also tells the machines apart. */
  hostKey: string;
  /** The relay's key for devices, if `origin` is a relay. It opens no session. */
  relay?: string;
}

/** Opens the unsealed duplex to a machine, for `dialSealed` or `pairSealed`. It may reject with a `Problem`. */
export async function openAddress(WebSocket: new (url: string) => Socket, address: Address): Promise<Duplex> {
  if (!address.relay) return openSocket(WebSocket, address.origin, address.hostKey);
  const { connectRelay, relayDuplex } = await import('./relay');
  return relayDuplex(await connectRelay(WebSocket, address.origin, address.relay), address.hostKey);
}
