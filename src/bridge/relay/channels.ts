import { EventEmitter } from 'node:events';
import type { NatsConnection } from '@nats-io/nats-core';
import type { Duplex } from '../../protocol/duplex';
import { MAX_FRAME } from '../../protocol/limits';
import { down, everyone, HANG_UP, up } from '../../seal/relay';
import { HANDSHAKE_WITHIN, type Stranger } from '../strangers';

/** A client pings more often than this. */
const SILENT_FOR = 40_000;
/**
 * Bytes sent since a device was last heard. One that reads returns credit long before. The relay would hold the whole
 * machine back for a backlog of some megabytes, so a device that has stalled is dropped first.
 */
export const MAX_UNHEARD = 1024 * 1024;

/** One device's connection, as the machine sees it. */
export class RelayChannel extends EventEmitter implements Duplex, Stranger {
  readonly remoteAddress = 'a caller at the relay';
  onframe?: (frame: Uint8Array) => void;
  onclose?: (error?: Error) => void;
  private timer = setTimeout(() => this.destroy(), HANDSHAKE_WITHIN).unref();
  private admitted = false;
  /** Bytes that it may still send before it is known. */
  private allowance = MAX_FRAME;
  private unheard = 0;
  private closed = false;

  constructor(private readonly publish: (frame: Uint8Array) => void) {
    super();
  }

  admit(): void {
    clearTimeout(this.timer);
    this.admitted = true;
    this.timer = setTimeout(() => this.destroy(), SILENT_FOR).unref();
  }

  receive(frame: Uint8Array): void {
    if (!this.admitted) this.allowance -= frame.length;
    if (frame.length === HANG_UP.length || this.allowance < 0) return void this.destroy();
    this.unheard = 0;
    if (this.admitted) this.timer.refresh();
    this.onframe?.(frame);
  }

  send(frame: Uint8Array): void {
    if (this.closed) return;
    if ((this.unheard += frame.length) > MAX_UNHEARD) queueMicrotask(() => this.destroy());
    else this.publish(frame);
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    clearTimeout(this.timer);
    this.publish(HANG_UP);
    this.emit('close');
  }

  destroy(): this {
    if (this.closed) return this;
    this.close();
    this.onclose?.();
    return this;
  }
}

/** Hands each new channel to `greet` with its first frame, and ends them all when `relay` closes. */
export function serveChannels(
  relay: NatsConnection,
  hostKey: string,
  greet: (channel: RelayChannel, first: Uint8Array) => void,
): void {
  const channels = new Map<string, RelayChannel>();
  relay.subscribe(up(hostKey, '*'), {
    callback(error, { subject, data }) {
      if (error) return void relay.close();
      const known = channels.get(subject);
      if (known) return known.receive(data);
      if (data.length === HANG_UP.length) return;
      // Never the sender's own `reply`, which the relay does not check.
      const reply = down(hostKey, subject.slice(up(hostKey, '').length));
      const channel = new RelayChannel((frame) => relay.isClosed() || relay.publish(reply, frame));
      channels.set(
        subject,
        channel.once('close', () => channels.delete(subject)),
      );
      greet(channel, data);
    },
  });
  relay.publish(everyone(hostKey), HANG_UP);
  void relay.closed().then(() => channels.forEach((channel) => channel.destroy()));
}
