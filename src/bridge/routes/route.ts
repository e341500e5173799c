import type { Socket } from 'node:net';
import type { RouteInfo } from '../../protocol/commands';
import type { Sharing } from '../../protocol/overview';

export interface RouteContext {
  /** The bridge's port on loopback. */
  port: number;
  /** The address that the user gave, now or last time. */
  url: string | undefined;
}

export interface Opening extends RouteContext {
  /** How this route stood when the host last stopped, if it is being opened again. */
  resumed?: Sharing;
  /** Takes a connection that the route accepted itself. A proxy to `port` has no use for it. */
  serve(socket: Socket): void;
  /** Says that the route is over, and why. */
  end(cause: string): void;
}

export interface OpenRoute {
  /** The origin at which phones load the app. */
  url: string;
  /** With a time here, the route's pairings end when it does. */
  closesAt: number | null;
  close(): void;
}

/** One way for phones to reach the bridge. A new one is a file here, a row in the index and a name in `Route`. */
export interface RouteKind {
  describe(context: RouteContext): Omit<RouteInfo, 'route'> | Promise<Omit<RouteInfo, 'route'>>;
  /** Rejects with a `Problem`. Loopback has none, since it is always open and shares nothing. */
  open?(opening: Opening): Promise<OpenRoute>;
}
