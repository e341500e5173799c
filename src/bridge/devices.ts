import type { Result } from '../protocol/commands';
import type { Duplex } from '../protocol/duplex';
import { messageOf, Problem, Refusal } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { MAX_NAME } from '../protocol/limits';
import type { Device, Route } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import { REVOKED } from '../seal/greeting';
import type { Caller } from '../seal/host';
import type { Log } from '../system/log';
import { Offers } from './offers';
import { describePush, type StoredPush, type Subscriber } from './push/subscribers';
import type { Store, StoredDevice } from './store';

const DAY = 24 * 60 * 60 * 1000;
export const MAX_DEVICES = 100;
/** For each device. Beyond it the oldest goes, which is most likely a dead one. */
export const MAX_CONNECTIONS = 16;
/** How stale the stored `lastSeen` may be, so that a flapping link does not keep the disk busy. */
const SAVE_SEEN_EVERY = 60_000;

const PAIR_AGAIN = 'To pair it, run "Baton: Continue on phone" or `baton pair` on the computer.';

export interface DeviceOptions {
  log: Log;
  /** Days without a connection after which a device must pair again. */
  expiryDays(): number;
  /** Takes the connection of a paired device. It must set the duplex's handlers before it returns. */
  accept(duplex: Duplex, device: Pick<Device, 'id' | 'name' | 'peer'>): void;
  problem(message: string): void;
}

interface Connection {
  device: string;
  route: Route;
  end(refusal?: Refusal): void;
}

/** Decides who gets in, and keeps the paired devices with their open connections. */
export class Devices {
  readonly offers = new Offers();
  private readonly connections = new Set<Connection>();
  private savedAt = 0;

  constructor(
    private readonly store: Store,
    private readonly options: DeviceOptions,
    private readonly changed: () => void,
  ) {}

  list(): Device[] {
    return this.store.state.devices.map(({ key: _key, push, ...device }) => ({
      ...device,
      ...(push && { push: describePush(push) }),
      online: this.connectionsOf(device.id).length > 0,
    }));
  }

  subscribers(): Subscriber[] {
    const { devices } = this.store.state;
    return devices
      .filter(({ peer }) => !peer)
      .map(({ id, name, route, push = {} }) => ({ id, name, push, shared: this.isOpen(route) }));
  }

  updatePush(id: string, values: StoredPush): void {
    const device = this.get(id);
    const push = { ...device.push, ...values };
    // The app hands its subscription over at every start.
    if (JSON.stringify(push) === JSON.stringify(device.push)) return;
    device.push = push;
    this.changed();
    this.store.apply({});
  }

  invite(id: string): Result<'invite'> {
    const { code, secret, expiresAt } = this.offers.make(this.get(id).route, id);
    return { code, secret, expiresAt };
  }

  /** Hands a caller that came by the route `via` to the host, or turns it away and throws the cause. */
  admit(caller: Caller, via: Route): void {
    let device: StoredDevice;
    try {
      device = this.identify(caller, via);
    } catch (error) {
      if (error instanceof Refusal) caller.refuse(error);
      else caller.duplex.close();
      throw error;
    }
    caller.welcome(device.id);
    this.connect(caller, device, via === 'loopback' ? device.route : via);
  }

  /** Takes a device's id, or `all`, which withdraws the open offers too. */
  revoke(id: string): void {
    if (id === 'all') this.offers.withdraw();
    else this.get(id);
    this.remove((device) => id === 'all' || device.id === id, 'it was revoked');
  }

  /** Cuts off a route that has closed. With `cause`, its pairings end as well. */
  leave(route: Route, cause?: string): void {
    this.offers.withdraw(route);
    try {
      if (cause) this.remove((device) => device.route === route, `its temporary route closed (${cause})`);
    } finally {
      for (const connection of this.connections) if (connection.route === route) connection.end();
    }
  }

  /** Counts open connections as use, and removes the devices that have been away too long. */
  sweep(): void {
    for (const { device } of this.connections) this.seen(device);
    this.expire();
  }

  close(): void {
    this.savedAt = 0;
    for (const connection of this.connections) connection.end();
  }

  private get(id: string): StoredDevice {
    const device = this.store.state.devices.find((other) => other.id === id);
    if (!device) throw new Problem(`No paired device has the id ${id}. \`baton devices\` lists them.`, 'not-found');
    return device;
  }

  private isOpen(route: Route): boolean {
    return route === 'loopback' || route === this.store.state.sharing?.route;
  }

  private identify({ key, introduction }: Caller, via: Route): StoredDevice {
    this.expire();
    const { devices } = this.store.state;
    const { secret, code, name, peer } = introduction;
    const known = devices.find((device) => device.key === key);
    if (!known && name === undefined) {
      throw new Refusal(`This device is not paired: it was revoked, or it expired. ${PAIR_AGAIN}`, REVOKED);
    }
    const offer = known && (secret ?? code) === undefined ? undefined : this.offers.find(introduction);
    if (!offer || offer instanceof Refusal) {
      if (!known) throw offer;
      // A proxy that the user left running still reaches the loopback port after sharing has stopped.
      if (this.isOpen(known.route)) return known;
      throw new Problem('Its route is closed.', 'route-closed');
    }

    const others = devices.filter((device) => device !== known);
    if (others.length >= MAX_DEVICES) {
      throw new Refusal(`${MAX_DEVICES} devices are paired. Revoke one on the computer, then try again.`, 'too-many');
    }
    const now = Date.now();
    const fresh = {
      id: randomId(4),
      key,
      name: oneLine(name ?? '', MAX_NAME) || 'Device',
      pairedAt: now,
      ...(peer && { peer }),
    };
    const device = { ...(known ?? fresh), route: via === 'loopback' ? offer.route : via, lastSeen: now };
    try {
      this.store.grant({ devices: [...others, device] });
    } catch (error) {
      throw new Refusal(messageOf(error), 'storage');
    }
    offer.used = true;
    this.options.log(`Paired device ${device.id} by the ${device.route} route.`);
    return device;
  }

  private connect(caller: Caller, { id, name, peer }: StoredDevice, route: Route): void {
    const sealed = caller.duplex;
    const release = (refusal?: Refusal) => {
      if (!this.connections.delete(connection)) return false;
      if (refusal) caller.refuse(refusal);
      else sealed.close();
      this.seen(id);
      return true;
    };
    const duplex: Duplex = { send: (frame) => sealed.send(frame), close: () => void release() };
    const connection: Connection = { device: id, route, end: (refusal) => release(refusal) && duplex.onclose?.() };
    sealed.onframe = (frame) => duplex.onframe?.(frame);
    sealed.onclose = (error) => release() && duplex.onclose?.(error);
    this.connectionsOf(id).at(-MAX_CONNECTIONS)?.end();
    this.connections.add(connection);
    this.seen(id);
    this.options.accept(duplex, { id, name, peer });
  }

  private connectionsOf(id: string): Connection[] {
    return [...this.connections].filter(({ device }) => device === id);
  }

  private seen(id: string): void {
    const device = this.store.state.devices.find((other) => other.id === id);
    if (!device) return;
    device.lastSeen = Date.now();
    if (Math.abs(device.lastSeen - this.savedAt) >= SAVE_SEEN_EVERY) {
      this.savedAt = device.lastSeen;
      this.reporting(() => this.store.apply({}));
    }
    this.changed();
  }

  private expire(): void {
    const oldest = Date.now() - this.options.expiryDays() * DAY;
    const unused = ({ id, lastSeen }: StoredDevice) => lastSeen < oldest && !this.connectionsOf(id).length;
    this.reporting(() => this.remove(unused, 'it was unused for too long'));
  }

  private remove(matches: (device: StoredDevice) => boolean, cause: string): void {
    const { devices } = this.store.state;
    const gone = devices.filter(matches);
    if (!gone.length) return;
    try {
      this.store.apply({ devices: devices.filter((device) => !gone.includes(device)) });
    } finally {
      const refusal = new Refusal(`This device is no longer paired: ${cause}. ${PAIR_AGAIN}`, REVOKED);
      for (const { id } of gone) {
        this.offers.withdrawFrom(id);
        this.options.log(`Removed device ${id}: ${cause}.`);
        for (const connection of this.connectionsOf(id)) connection.end(refusal);
      }
      this.changed();
    }
  }

  /** For a write that no command waits for. A full disk must not lock a paired device out. */
  private reporting(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.options.problem(messageOf(error));
    }
  }
}
