import type { Socket } from 'node:net';

export const MAX_STRANGERS = 128;

/** The connections that have not proved a paired key. A newcomer always gets a place, so none can lock a phone out. */
export class Strangers {
  private readonly sockets = new Set<Socket>();

  add(socket: Socket): void {
    if (this.sockets.size >= MAX_STRANGERS) this.evict();
    this.sockets.add(socket);
    socket.once('close', () => this.sockets.delete(socket));
  }

  has(socket: Socket): boolean {
    return this.sockets.has(socket);
  }

  admit(socket: Socket): void {
    this.sockets.delete(socket);
  }

  close(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Drops the oldest connection of the address that has the most. */
  private evict(): void {
    const groups = new Map<string | undefined, Socket[]>();
    for (const socket of this.sockets) {
      groups.set(socket.remoteAddress, [...(groups.get(socket.remoteAddress) ?? []), socket]);
    }
    const [oldest] = [...groups.values()].reduce((most, group) => (group.length > most.length ? group : most));
    if (oldest) this.sockets.delete(oldest.destroy());
  }
}
