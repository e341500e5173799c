import type { Route } from '../../protocol/overview';
import { lan } from './lan';
import { loopback } from './loopback';
import { relay } from './relay';
import type { RouteKind } from './route';
import { tailscale } from './tailscale';
import { tunnel } from './tunnel';
import { ownUrl } from './url';

export const ROUTES: Record<Route, RouteKind> = { tailscale, relay, url: ownUrl, tunnel, lan, loopback };
