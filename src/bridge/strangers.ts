/** A socket, or a channel at the relay. */
export interface Stranger {
  readonly remoteAddress?: string;
  once(event: 'close', listener: () => void): unknown;
  destroy(): Stranger;
}

export const MAX_STRANGERS = 128;
export const HANDSHAKE_WITHIN = 10_000;
/** Handshakes cost time on the host's one thread, so only this many begin in each period of milliseconds. */
export const HANDSHAKES = { count: 10, period: 100 };

/** The connections that have not proved a paired key. A newcomer always gets a place, so none can lock a phone out. */
export class Strangers {
  private readonly sockets = new Set<Stranger>();
  private readonly waiting = new Map<Stranger, () => void>();
  private period = { end: 0, left: 0 };
  private timer: NodeJS.Timeout | undefined;

  add(socket: Stranger): void {
    if (this.sockets.size >= MAX_STRANGERS) this.evict();
    this.sockets.add(socket);
    socket.once('close', () => (this.sockets.delete(socket), this.waiting.delete(socket)));
  }

  /** Past the rate a handshake waits and is not refused, since only its end tells a paired phone from a stranger. */
  inTurn(socket: Stranger, begin: () => void): void {
    this.waiting.set(socket, begin);
    this.release();
  }

  has(socket: Stranger): boolean {
    return this.sockets.has(socket);
  }

  admit(socket: Stranger): void {
    this.sockets.delete(socket);
  }

  close(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  private release(): void {
    clearTimeout(this.timer);
    const now = performance.now();
    if (now >= this.period.end) this.period = { end: now + HANDSHAKES.period, left: HANDSHAKES.count };
    for (const [socket, begin] of this.waiting) {
      if (!this.period.left) return void (this.timer = setTimeout(() => this.release(), this.period.end - now).unref());
      this.period.left--;
      this.waiting.delete(socket);
      begin();
    }
  }

  /** Drops the oldest connection of the address that has the most. */
  private evict(): void {
    const groups = new Map<string | undefined, Stranger[]>();
    for (const socket of this.sockets) {
      groups.set(socket.remoteAddress, [...(groups.get(socket.remoteAddress) ?? []), socket]);
    }
    const [oldest] = [...groups.values()].reduce((most, group) => (group.length > most.length ? group : most));
    if (oldest) this.sockets.delete(oldest.destroy());
  }
}
