import type { Route } from '../../protocol/overview';
import { lan } from './lan';
import { loopback } from './loopback';
import type { RouteKind } from './route';
import { ownUrl } from './url';

/** Best first. */
export const ROUTES: Record<Route, RouteKind> = { url: ownUrl, lan, loopback };

export const ROUTE_NAMES = Object.keys(ROUTES) as Route[];
