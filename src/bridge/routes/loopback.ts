import { LOOPBACK } from '../listen';
import type { RouteKind } from './route';

export const loopbackUrl = (port: number): string => `http://${LOOPBACK}:${port}`;

export const loopback: RouteKind = {
  lasts: 'until stopped',
  describe: ({ port }) => ({
    label: 'This computer',
    description: 'A browser on this computer, or a device to which you forward the port. A phone cannot scan it.',
    trusts: 'The programs and users on this computer.',
    awayFromHome: false,
    push: false,
    stableAddress: true,
    url: loopbackUrl(port),
  }),
};
