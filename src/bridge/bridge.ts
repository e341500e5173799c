import type { Server, Socket } from 'node:net';
import type { Args, Pairing, RouteInfo } from '../protocol/commands';
import { messageOf, Problem } from '../protocol/errors';
import type { Device, Route, Sharing } from '../protocol/overview';
import { makeLink } from '../seal/link';
import type { Paths } from '../system/paths';
import { Devices, type DeviceOptions } from './devices';
import { listenOnLoopback } from './listen';
import { ROUTE_NAMES, ROUTES } from './routes';
import { loopbackUrl } from './routes/loopback';
import type { OpenRoute } from './routes/route';
import { httpsOrigin } from './routes/url';
import { Store } from './store';
import type { Web } from './web';

const SWEEP_EVERY = 60 * 60 * 1000;

export interface BridgeOptions extends DeviceOptions {
  paths: Pick<Paths, 'bridge'>;
  /** The built phone app. */
  appFolder: string;
  /** An explicit choice, which is stored from then on. */
  port?: number;
  changed(state: { devices: Device[]; sharing: Sharing | null }): void;
}

export interface Bridge {
  /** The address on loopback. Null while the bridge cannot listen. */
  readonly url: string | null;
  routes(): Promise<RouteInfo[]>;
  /** A loopback link leaves the route in use as it is, and does not count as sharing. */
  pair(args: Args<'pair'>): Promise<Pairing>;
  stopSharing(): Promise<void>;
  /** Takes a device's id, or `all`. */
  revoke(device: string): void;
  close(): Promise<void>;
}

/** Never rejects. What keeps the bridge from starting goes to `problem`, and each later use tries again. */
export async function startBridge(options: BridgeOptions): Promise<Bridge> {
  const bridge = new HostBridge(options);
  await bridge.start().catch((error) => options.problem(messageOf(error)));
  return bridge;
}

class HostBridge implements Bridge {
  private loaded: { store: Store; devices: Devices } | undefined;
  private listener: { server: Server; port: number } | undefined;
  private shared: OpenRoute | undefined;
  private web: Promise<Web> | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private closed = false;
  private readonly sweeper = setInterval(() => this.loaded?.devices.sweep(), SWEEP_EVERY).unref();

  constructor(private readonly options: BridgeOptions) {}

  get url(): string | null {
    return this.listener ? loopbackUrl(this.listener.port) : null;
  }

  start(): Promise<number> {
    return this.inTurn(() => this.listen());
  }

  async routes(): Promise<RouteInfo[]> {
    const context = { port: await this.start(), url: this.load().store.state.url };
    return Promise.all(ROUTE_NAMES.map(async (route) => ({ route, ...(await ROUTES[route].describe(context)) })));
  }

  pair(args: Args<'pair'>): Promise<Pairing> {
    return this.inTurn(async () => {
      const port = await this.listen();
      const { store, devices } = this.load();
      const url = args.url === undefined ? undefined : httpsOrigin(args.url);
      const route = args.route ?? (url ? 'url' : (store.state.sharing?.route ?? 'loopback'));
      if (url && route !== 'url') throw new Problem(`The ${route} route takes no address. Leave it out.`, 'bad-url');
      const { sharing } = store.state;
      const inUse = sharing?.route === route && (url ?? sharing.url) === sharing.url;
      const origin = inUse ? sharing.url : await this.share(route, port, url ?? store.state.url);
      const { hostKey } = await this.loadWeb();
      const { secret, code, expiresAt } = devices.offers.make(route);
      return { route, url: makeLink({ origin, hostKey, secret, session: args.session }), code, expiresAt };
    });
  }

  stopSharing(): Promise<void> {
    return this.inTurn(async () => this.unshare('sharing was stopped'));
  }

  revoke(device: string): void {
    this.load().devices.revoke(device);
  }

  async close(): Promise<void> {
    this.closed = true;
    clearInterval(this.sweeper);
    await this.queue;
    this.listener?.server.close();
    this.listener = undefined;
    this.shared?.close();
    this.loaded?.devices.close();
    (await this.web)?.close();
  }

  /** Opening and closing listeners takes time, and two windows may ask at once. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.closed) return Promise.reject(new Problem('Baton is stopping. Start it again.'));
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  private load() {
    if (!this.loaded) {
      const store = new Store(this.options.paths.bridge);
      this.loaded = { store, devices: new Devices(store, this.options, () => this.publish()) };
      this.loaded.devices.sweep();
      this.publish();
    }
    return this.loaded;
  }

  private publish(): void {
    const { store, devices } = this.load();
    this.options.changed({ devices: devices.list(), sharing: this.shared ? store.state.sharing : null });
  }

  /** Listens on loopback unless it does already, and opens the route that was in use when the host last stopped. */
  private async listen(): Promise<number> {
    if (this.listener) return this.listener.port;
    const { store } = this.load();
    const listener = await listenOnLoopback(this.options.port ?? store.state.port, (socket) => this.serve(socket));
    const { port } = listener;
    try {
      if (port !== store.state.port) store.grant({ port });
    } catch (error) {
      listener.server.close();
      throw error;
    }
    this.listener = listener;
    const { sharing, url } = store.state;
    try {
      if (sharing) this.shared = await this.open(sharing.route, port, url, sharing);
    } catch (error) {
      this.unshare(messageOf(error));
    }
    this.publish();
    return port;
  }

  private async open(route: Route, port: number, url?: string, resumed?: Sharing): Promise<OpenRoute | undefined> {
    const serve = (socket: Socket) => this.serve(socket);
    const end = (cause: string) => {
      try {
        this.unshare(cause);
      } catch (error) {
        this.options.problem(messageOf(error));
      }
    };
    return ROUTES[route].open?.({ port, url, resumed, serve, end });
  }

  /** Resolves to the route's origin. The route in use gives way only once the new one is open. */
  private async share(route: Route, port: number, url?: string): Promise<string> {
    const opened = await this.open(route, port, url);
    if (!opened) return loopbackUrl(port);
    try {
      this.unshare('another route was chosen');
      this.load().store.grant({ url, sharing: { route, url: opened.url, closesAt: opened.closesAt } });
    } catch (error) {
      opened.close();
      throw error;
    }
    this.shared = opened;
    this.options.log(`Opened the ${route} route.`);
    this.publish();
    return opened.url;
  }

  private unshare(cause: string): void {
    const { store, devices } = this.load();
    const { sharing } = store.state;
    if (!sharing) return;
    this.shared?.close();
    this.shared = undefined;
    this.options.log(`Closed the ${sharing.route} route: ${cause}.`);
    try {
      devices.leave(sharing.route, sharing.closesAt === null ? undefined : cause);
    } finally {
      this.publish();
      store.apply({ sharing: null });
    }
  }

  private serve(socket: Socket): void {
    // A reset may come before HTTP has taken the socket over, or after it has let go.
    socket.on('error', () => {});
    void this.loadWeb().then((web) => (this.closed ? socket.destroy() : web.serve(socket)));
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
