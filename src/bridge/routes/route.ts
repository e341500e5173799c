import type { Socket } from 'node:net';
import type { RouteInfo } from '../../protocol/commands';
import type { Sharing } from '../../protocol/overview';
import type { Env } from '../../system/environment';
import type { Uplink } from '../relay/uplink';

export interface RouteContext {
  /** The bridge's port on loopback. */
  port: number;
  /** The port with which a route was last opened, to which a proxy may still point. */
  formerPort: number | undefined;
  /** The address that the user gave, now or last time. */
  url: string | undefined;
  /** The environment in which a route's program is found and run. */
  env(): Promise<Env>;
  /** `BATON_HOME`. */
  home: string;
  /** Loads the connection to the relay. */
  uplink(): Promise<Uplink>;
  /** Aborts when the host stops. */
  signal: AbortSignal;
}

interface Opening extends RouteContext {
  /** How this route stood before, if it is being opened again. */
  resumed?: Sharing;
  /** Takes a connection that the route accepted itself. A proxy to `port` has no use for it. */
  serve(socket: Socket): void;
  /** Says that the route is over, and why. `advice` is shown to the user, for an end that nobody expected. */
  end(cause: string, advice?: string): void;
}

export interface OpenRoute {
  /** The origin at which phones load the app. */
  url: string;
  closesAt: number | null;
  /** Frees what this process holds for it. */
  close?(): void;
}

type Description = Omit<RouteInfo, 'route'>;

/** One way for phones to reach the bridge. A new one is a file here, a row in the index and one in `ROUTE_NAMES`. */
export interface RouteKind {
  /** Only a route that lasts until it is stopped keeps its pairings when it closes. It may be opened repeatedly. */
  lasts: 'until stopped' | 'for a while' | 'with the host';
  /** Undefined for a route that is not offered on this machine. */
  describe(context: RouteContext): Description | Promise<Description | undefined>;
  /** Rejects with a `Problem`. Loopback has none, since it is always open and shares nothing. */
  open?(opening: Opening): Promise<OpenRoute>;
  /** Takes back what `open` set up outside this process. */
  undo?(context: RouteContext): Promise<void>;
}
