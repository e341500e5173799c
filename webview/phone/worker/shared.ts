// What the page and the service worker both use.
import type { Notice } from '../../../src/protocol/push';

/** A worker cannot read `localStorage`, so its keys are kept here. No request is ever answered from it. */
const SECRETS = 'secrets';

export async function readSecret<T>(name: string): Promise<T | undefined> {
  return (await caches.match(`/secret/${name}`, { cacheName: SECRETS }))?.json();
}

export async function writeSecret(name: string, value: unknown): Promise<void> {
  await (await caches.open(SECRETS)).put(`/secret/${name}`, new Response(JSON.stringify(value)));
}

/** Erases the keys of the machines that are no longer paired. */
export async function keepSecretsOf(hostKeys: string[]): Promise<void> {
  const secrets = await caches.open(SECRETS);
  for (const request of await secrets.keys()) {
    const [hostKey] = /(?<=\/)[\w-]{43}$/.exec(request.url) ?? [];
    if (hostKey && !hostKeys.includes(hostKey)) await secrets.delete(request);
  }
}

/** How many sessions need the user, by host key. A push knows only its own machine's. */
export const BADGES = 'badges';
export type Badges = Record<string, number>;

export async function showBadges(badges: Badges): Promise<void> {
  await Promise.all([setBadge(Object.values(badges).reduce((a, b) => a + b, 0)), writeSecret(BADGES, badges)]);
}

/** What the page tells the worker: the sessions whose notifications still hold, and the request of each. */
export interface Holding {
  machine: string;
  sessions: { id: string; request?: string }[];
}

export async function closeNotifications(
  registration: ServiceWorkerRegistration,
  stale: (notice: Notice) => boolean,
): Promise<void> {
  // A Safari tab on iOS has no notifications.
  for (const each of (await registration.getNotifications?.()) ?? []) if (stale(each.data)) each.close();
}

export const setBadge = async (count: number): Promise<void> => navigator.setAppBadge?.(count).catch(() => {});
