// Frames through a relay, which is a plain NATS server. It brings the NATS client with it, so load it with `import()`.
import { AuthorizationError, nkeyAuthenticator, wsconnect, type NatsConnection } from '@nats-io/nats-core';
import nacl from 'tweetnacl';
import type { Duplex } from '../protocol/duplex';
import { messageOf, Problem } from '../protocol/errors';
import { RELAY_PATH } from './address';
import { unreachable } from './device';
import { randomBytes, toText } from './keys';
import type { Socket } from './websocket';

const CONNECT_WITHIN = 8000;
const PING_EVERY = 10_000;
const NO_RESPONDERS = 503;
const UNTRUSTED = /issuer certificate|first certificate|self.signed/;
const TRUST_IT = 'For a private relay, start Baton again with its root.crt in NODE_EXTRA_CA_CERTS.';

/** Ends a connection. The seal never sends a frame of one byte. */
export const HANG_UP = Uint8Array.of(0);

const encode = (text: string) => new TextEncoder().encode(text);

/** A device writes here, and only machines may read it. `channel` is the device's secret for one connection. */
export const up = (hostKey: string, channel: string): string => `up.${hostKey}.${channel}`;
/** Every device may read here, so the name must not give the channel away: they could then hang it up. */
export const down = (hostKey: string, channel: string): string =>
  `dn.${hostKey}.${toText(nacl.hash(encode(channel)).subarray(0, 12))}`;
/** Where a machine that has just connected hangs up on all whom it had before. */
export const everyone = (hostKey: string): string => `dn.${hostKey}.all`;

/** It never reconnects by itself: frames are lost in between, so whatever ran on it must start again. */
export async function connectRelay(
  WebSocket: new (url: string) => Socket,
  origin: string,
  seed: string,
): Promise<NatsConnection> {
  const url = origin.replace(/^http/, 'ws') + RELAY_PATH;
  // The client calls every fault of the socket "connection refused". A browser's socket does not say what it was.
  let fault: string | undefined;
  const wsFactory = async () => {
    const socket = new WebSocket(url);
    socket.addEventListener('error', (event?: { message?: string }) => (fault ??= event?.message ?? ''));
    return { socket: socket as never, encrypted: url.startsWith('wss') };
  };
  try {
    return await wsconnect({
      servers: url,
      wsFactory,
      authenticator: nkeyAuthenticator(encode(seed)),
      reconnect: false,
      ignoreClusterUpdates: true,
      timeout: CONNECT_WITHIN,
      pingInterval: PING_EVERY,
    });
  } catch (error) {
    if (error instanceof AuthorizationError) {
      const message = 'The relay’s key has changed. Scan its new QR code, or one from any machine on it.';
      throw new Problem(message, 'relay-key');
    }
    const cause = (fault ?? messageOf(error)).trim();
    const fix = UNTRUSTED.test(cause) ? TRUST_IT : 'Check the network, and that it runs.';
    throw new Problem(`The relay at ${origin} cannot be reached${cause && ` (${cause})`}. ${fix}`, 'relay-down');
  }
}

/** A device's unsealed duplex to one machine. It owns `relay`. */
export function relayDuplex(relay: NatsConnection, hostKey: string): Duplex {
  const channel = toText(randomBytes(16));
  const [subject, reply] = [up(hostKey, channel), down(hostKey, channel)];
  let closed = false;
  const duplex: Duplex = {
    // With `reply`, the relay answers at once for a machine that is not there.
    send: (frame) => void (closed || relay.isClosed() || relay.publish(subject, frame, { reply })),
    close() {
      if (closed) return;
      duplex.send(HANG_UP);
      closed = true;
      // The client writes at the end of this turn, and would drop that if it closed now.
      setTimeout(() => void relay.close());
    },
  };
  const lose = (error?: Error) => {
    if (closed) return;
    duplex.close();
    duplex.onclose?.(error);
  };
  for (const source of [reply, everyone(hostKey)]) {
    relay.subscribe(source, {
      callback(error, message) {
        if (error || message.headers?.code === NO_RESPONDERS) lose(unreachable());
        else if (message.data.length === HANG_UP.length) lose();
        else if (!closed) duplex.onframe?.(message.data);
      },
    });
  }
  void relay.closed().then(() => lose());
  return duplex;
}
