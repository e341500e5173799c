import type { Server, Socket } from 'node:net';
import { dirname } from 'node:path';
import type { Args, Pairing, Result, RouteInfo } from '../protocol/commands';
import { messageOf, Problem } from '../protocol/errors';
import type { Device, Sharing } from '../protocol/overview';
import { makeLink } from '../seal/link';
import { inTurn } from '../system/in-turn';
import type { Paths } from '../system/paths';
import { Devices, type DeviceOptions } from './devices';
import { listenOnLoopback } from './listen';
import { FOR_PEER } from './offers';
import type { Subscribers } from './push/subscribers';
import type { Uplink } from './relay/uplink';
import { loopbackUrl } from './routes/loopback';
import { httpsOrigin } from './routes/url';
import { Sharer, type SharerOptions } from './sharer';
import { Store } from './store';
import type { Web } from './web';

const SWEEP_EVERY = 60 * 60 * 1000;
const RETRY_FIRST = 10_000;
const RETRY_MOST = 10 * 60 * 1000;

const LID =
  'Closing a laptop’s lid puts it to sleep, which stops its agents. Leave it open, and plugged in if you can.';

export interface BridgeOptions extends Omit<DeviceOptions, 'problem'>, SharerOptions {
  paths: Pick<Paths, 'bridge'>;
  /** The built phone app. */
  appFolder: string;
  /** An explicit choice, which is stored from then on. */
  port?: number;
  changed(state: { devices: Device[]; sharing: Sharing | null }): void;
}

/** Never rejects. What keeps the bridge from working goes to `problem`, until a later try or use succeeds. */
export async function startBridge(options: BridgeOptions): Promise<Bridge> {
  const bridge = new Bridge(options);
  await bridge.start();
  return bridge;
}

export class Bridge {
  private loaded: { store: Store; devices: Devices; sharer: Sharer } | undefined;
  private listener: { server: Server; port: number } | undefined;
  private fault: { message: string; wait: number; timer: NodeJS.Timeout; withdraw(): void } | undefined;
  private web: Promise<Web> | undefined;
  private uplink: Promise<Uplink> | undefined;
  private readonly stopping = new AbortController();
  private readonly sweeper = setInterval(() => this.loaded?.devices.sweep(), SWEEP_EVERY).unref();

  readonly subscribers: Subscribers = {
    all: () => this.loaded?.devices.subscribers() ?? [],
    update: (device, values) => this.load().devices.updatePush(device, values),
  };

  constructor(private readonly options: BridgeOptions) {}

  /** The address on loopback. Null while the bridge cannot listen. */
  get url(): string | null {
    return this.listener ? loopbackUrl(this.listener.port) : null;
  }

  private get home(): string {
    return dirname(this.options.paths.bridge);
  }

  /** A route's own check runs programs, so the host does not wait for it. */
  start(): Promise<void> {
    return this.inTurn(() => this.listen()).then(
      () => this.mend(),
      (error) => this.report(messageOf(error)),
    );
  }

  async routes(): Promise<RouteInfo[]> {
    const port = this.listener?.port ?? (await this.inTurn(() => this.listen()));
    if (this.fault) this.mend();
    return this.load().sharer.describe(port);
  }

  /** A loopback link leaves the route in use as it is, and does not count as sharing. */
  pair(args: Args<'pair'>): Promise<Pairing> {
    return this.inTurn(async () => {
      const port = await this.listen();
      const { store, devices, sharer } = this.load();
      const url = args.url === undefined ? undefined : httpsOrigin(args.url);
      const route = args.route ?? (url ? 'url' : args.invite ? 'relay' : (sharer.sharing?.route ?? 'loopback'));
      if (url && route !== 'url') throw new Problem(`The ${route} route takes no address. Leave it out.`, 'bad-url');
      const uplink = route === 'relay' ? await this.loadUplink() : undefined;
      if (args.invite !== undefined) await uplink?.join(args.invite);
      const origin = await sharer.share(route, port, url);
      const relay = await uplink?.deviceKey();
      if (route === (sharer.sharing?.route ?? 'loopback')) this.report();
      const { hostKey } = await this.loadWeb();
      const note = route === 'loopback' || store.state.toldOfLid ? undefined : LID;
      if (note) store.apply({ toldOfLid: true });
      const { secret, code, expiresAt } = devices.offers.make(route, args.peer ? FOR_PEER : undefined);
      return { route, url: makeLink({ origin, hostKey, secret, session: args.session, relay }), code, expiresAt, note };
    });
  }

  stopSharing(): Promise<void> {
    return this.inTurn(() => this.load().sharer.stop()).finally(() => this.fault && this.mend());
  }

  /** Takes a device's id, or `all`. */
  revoke(device: string): void {
    this.load().devices.revoke(device);
  }

  invite(device: string): Result<'invite'> {
    return this.load().devices.invite(device);
  }

  async close(): Promise<void> {
    this.stopping.abort();
    this.report();
    clearInterval(this.sweeper);
    await inTurn(this, () => {});
    this.listener?.server.close();
    this.listener = undefined;
    this.loaded?.sharer.close();
    this.loaded?.devices.close();
    (await this.web)?.close();
    (await this.uplink)?.stop();
  }

  /** Opening and closing listeners takes time, and two windows may ask at once. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.stopping.signal.aborted) return Promise.reject(new Problem('Baton is stopping. Start it again.'));
    return inTurn(this, work);
  }

  private load() {
    if (!this.loaded) {
      const store = new Store(this.options.paths.bridge);
      const changed = () => this.publish();
      const serve = (socket: Socket) => this.serve(socket);
      const devices = new Devices(store, this.options, changed);
      const parts = { store, devices, changed, serve, home: this.home, uplink: () => this.loadUplink() };
      const sharer = new Sharer({ ...this.options, ...parts, signal: this.stopping.signal });
      this.loaded = { store, devices, sharer };
      devices.sweep();
      this.publish();
    }
    return this.loaded;
  }

  private publish(): void {
    const { devices, sharer } = this.load();
    this.options.changed({ devices: devices.list(), sharing: sharer.sharing });
  }

  /** Listens on loopback unless it does already, and opens the route that was in use when the host last stopped. */
  private async listen(): Promise<number> {
    if (this.listener) return this.listener.port;
    const { store, sharer } = this.load();
    const listener = await listenOnLoopback(this.options.port ?? store.state.port, (socket) => this.serve(socket));
    const { port } = listener;
    try {
      if (port !== store.state.port) store.grant({ port });
    } catch (error) {
      listener.server.close();
      throw error;
    }
    this.listener = listener;
    await sharer.resume(port);
    this.publish();
    return port;
  }

  /** Listens and checks the route in use, and so withdraws a fault that has passed. */
  private mend(): void {
    this.inTurn(async () => {
      const port = await this.listen();
      await this.load().sharer.verify(port);
    }).then(
      () => this.report(),
      (error) => this.report(messageOf(error)),
    );
  }

  /** Shows what keeps phones out, if anything does, and tries again later. */
  private report(message?: string): void {
    const { fault } = this;
    clearTimeout(fault?.timer);
    if (this.stopping.signal.aborted) return;
    const known = fault?.message === message ? fault : undefined;
    if (!known) fault?.withdraw();
    if (!message) return void (this.fault = undefined);
    const wait = known ? Math.min(known.wait * 2, RETRY_MOST) : RETRY_FIRST;
    const timer = setTimeout(() => this.mend(), wait).unref();
    this.fault = { message, wait, timer, withdraw: known?.withdraw ?? this.options.problem(message) };
  }

  private serve(socket: Socket): void {
    // A reset may come before HTTP has taken the socket over, or after it has let go.
    socket.on('error', () => {});
    void this.loadWeb().then((web) => (this.stopping.signal.aborted ? socket.destroy() : web.serve(socket)));
  }

  private loadUplink(): Promise<Uplink> {
    return (this.uplink ??= Promise.all([import('./relay/uplink'), this.loadWeb()]).then(
      ([{ Uplink }, web]) => new Uplink({ home: this.home, web, log: this.options.log, changed: () => this.mend() }),
    ));
  }

  /** A host that no browser visits never pays for HTTP, `ws` or the ciphers. */
  private loadWeb(): Promise<Web> {
    const { store, devices } = this.load();
    return (this.web ??= import('./web').then(
      ({ Web }) =>
        new Web({
          appFolder: this.options.appFolder,
          key: store.state.key,
          log: this.options.log,
          sharing: () => store.state.sharing,
          admit: (caller, via) => devices.admit(caller, via),
        }),
    ));
  }
}
