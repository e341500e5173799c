import type { RouteInfo } from '../protocol/commands';

/** Whether a route can be used as it is, with nothing to install or to enter. */
export const isReady = ({ route, unavailable, url }: RouteInfo): boolean => !unavailable && (route !== 'url' || !!url);
