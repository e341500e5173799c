import type { Socket } from 'node:net';
import type { RouteInfo } from '../protocol/commands';
import { messageOf } from '../protocol/errors';
import { ROUTE_NAMES, type Route, type Sharing } from '../protocol/overview';
import type { Env } from '../system/environment';
import type { Log } from '../system/log';
import type { Devices } from './devices';
import { ROUTES } from './routes';
import { loopbackUrl } from './routes/loopback';
import type { OpenRoute, RouteContext } from './routes/route';
import type { Store } from './store';

export interface SharerOptions {
  log: Log;
  /** The environment in which the routes' programs are found and run. */
  env(): Promise<Env>;
  /** Shows a fault, and returns the way to withdraw it. */
  problem(message: string): () => void;
}

interface Parts extends SharerOptions, Pick<RouteContext, 'home' | 'uplink'> {
  store: Store;
  devices: Devices;
  signal: AbortSignal;
  serve(socket: Socket): void;
  changed(): void;
}

/** Keeps the one route that is shared. Its callers take turns, and name the bridge's port on loopback. */
export class Sharer {
  private opened: OpenRoute | undefined;
  /** Withdraws what was last said about a route that has closed. */
  private withdraw = () => {};

  constructor(private readonly parts: Parts) {}

  get sharing(): Sharing | null {
    return this.opened ? this.parts.store.state.sharing : null;
  }

  async describe(port: number): Promise<RouteInfo[]> {
    const context = this.context(port);
    const describe = async (route: Route) => {
      const info = await ROUTES[route].describe(context);
      return info ? [{ route, ...info }] : [];
    };
    return (await Promise.all(ROUTE_NAMES.map(describe))).flat();
  }

  /** Takes up the route that was in use when the host last stopped. A lasting one is kept even if it is down now. */
  async resume(port: number): Promise<void> {
    const { sharing } = this.parts.store.state;
    if (!sharing) return;
    const { lasts } = ROUTES[sharing.route];
    if (lasts === 'with the host') return this.end('Baton stopped');
    try {
      this.opened = lasts === 'until stopped' ? { ...sharing } : await this.open(sharing.route, port);
    } catch (error) {
      this.end(messageOf(error));
    }
  }

  /** Checks the route in use, and repairs it where it can. */
  async verify(port: number): Promise<void> {
    if (this.sharing) await this.share(this.sharing.route, port);
  }

  /** Resolves to the route's origin. The route in use gives way only once the new one is open. */
  async share(route: Route, port: number, url?: string): Promise<string> {
    const { store, log, changed } = this.parts;
    const before = this.sharing;
    if (before?.route === route && ROUTES[route].lasts !== 'until stopped') return before.url;
    const opened = await this.open(route, port, url);
    if (!opened) return loopbackUrl(port);
    const same = before?.route === route && before.url === opened.url;
    if (same && port === store.state.sharedPort) return opened.url;
    const context = this.context(port, url);
    try {
      if (!same) this.end('another route was chosen');
      store.grant({
        url: context.url,
        sharedPort: port,
        sharing: { route, url: opened.url, closesAt: opened.closesAt },
      });
    } catch (error) {
      opened.close?.();
      throw error;
    }
    this.opened = opened;
    this.withdraw();
    log(`Opened the ${route} route.`);
    changed();
    if (before && before.route !== route) await ROUTES[before.route].undo?.(context).catch((error) => this.say(error));
    return opened.url;
  }

  async stop(): Promise<void> {
    const { sharing, port } = this.parts.store.state;
    this.withdraw();
    this.end('sharing was stopped');
    if (sharing && port) await ROUTES[sharing.route].undo?.(this.context(port));
  }

  /** For when the host stops. */
  close(): void {
    if (this.sharing && ROUTES[this.sharing.route].lasts === 'with the host') this.ended('Baton stopped');
    this.opened?.close?.();
  }

  private context(port: number, url = this.parts.store.state.url): RouteContext {
    const { store, signal, home, uplink } = this.parts;
    let env: Promise<Env> | undefined;
    return {
      port,
      formerPort: store.state.sharedPort,
      url,
      signal,
      home,
      uplink,
      env: () => (env ??= this.parts.env()),
    };
  }

  private async open(route: Route, port: number, url?: string): Promise<OpenRoute | undefined> {
    const { store, serve } = this.parts;
    const resumed = store.state.sharing?.route === route ? store.state.sharing : undefined;
    const end = (cause: string, advice?: string) => this.ended(cause, advice);
    return ROUTES[route].open?.({ ...this.context(port, url), resumed, serve, end });
  }

  /** `end`, where no command waits for it. */
  private ended(cause: string, advice?: string): void {
    try {
      this.end(cause);
      if (advice) this.say(advice);
    } catch (error) {
      this.say(error);
    }
  }

  private end(cause: string): void {
    const { store, devices, log, changed } = this.parts;
    const { sharing } = store.state;
    if (!sharing) return;
    log(`Closed the ${sharing.route} route: ${cause}.`);
    try {
      // Before it closes, so that its phones still hear why.
      devices.leave(sharing.route, ROUTES[sharing.route].lasts === 'until stopped' ? undefined : cause);
    } finally {
      this.opened?.close?.();
      this.opened = undefined;
      changed();
      store.apply({ sharing: null });
    }
  }

  private say(fault: unknown): void {
    this.withdraw();
    this.withdraw = this.parts.problem(messageOf(fault));
  }
}
