import * as v from 'valibot';
import { pushSubscription } from '../../protocol/commands';
import { Problem } from '../../protocol/errors';
import type { DevicePush } from '../../protocol/overview';

/** It is stored with its device, and so goes when that is revoked. */
export const STORED_PUSH = v.object({
  subscription: v.optional(pushSubscription),
  /** The push service has ended the last subscription. */
  lapsed: v.optional(v.boolean()),
  previews: v.optional(v.boolean()),
  muted: v.optional(v.array(v.string())),
});

export type StoredPush = v.InferOutput<typeof STORED_PUSH>;

export interface Subscriber {
  id: string;
  name: string;
  /** False while the route that it paired by is closed. */
  shared: boolean;
  push: StoredPush;
}

/** The paired devices, as push needs them. */
export interface Subscribers {
  all(): Subscriber[];
  update(device: string, values: StoredPush): void;
}

/** What clients may see: no address and no key. */
export function describePush({ subscription, lapsed, previews = false, muted = [] }: StoredPush): DevicePush {
  return { state: subscription ? 'on' : lapsed ? 'lapsed' : 'off', previews, muted };
}

const APPLE = /\.push\.apple\.com$/;
const SERVICES = [
  APPLE,
  /^(fcm\.googleapis|jmt17\.google)\.com$/,
  /\.push\.services\.mozilla\.com$/,
  /\.notify\.windows\.com$/,
];

/** Apple ends a subscription whose pushes show nothing, and shows each one anew. */
export const alertsEveryPush = (endpoint: string): boolean => APPLE.test(new URL(endpoint).host);

/** A device chooses its endpoint, so the host posts only to push services that it or its owner knows. */
export function checkEndpoint(endpoint: string, extraHosts: string[]): string {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (url?.protocol !== 'https:' || url.username || url.password) {
    throw new Problem('This browser gave a push address that is not plain HTTPS. Try another browser.', 'bad-endpoint');
  }
  if (SERVICES.some((service) => service.test(url.host)) || extraHosts.includes(url.host)) return url.href;
  throw new Problem(
    `${url.host} is not a push service that Baton knows. If you trust it, add it to pushHosts with \`baton config\` on the computer.`,
    'bad-endpoint',
  );
}
