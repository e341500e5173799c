// This device's push subscription.
import { signal } from '@preact/signals';
import type { Client } from '../../src/client/client';
import type { PushSubscription as Subscription } from '../../src/protocol/commands';
import { messageOf, Problem } from '../../src/protocol/errors';
import type { DevicePush, Overview } from '../../src/protocol/overview';
import { toBytes, toText } from '../../src/seal/keys';
import { findMachine, machines, storageOf, type Machine } from './machines';
import { readSecret, writeSecret } from './worker/shared';

const VAPID = 'vapid';
/** The push address that a machine was last given. */
const ENDPOINT = 'endpoint';
const WORKER_WITHIN = 20_000;

/** Counts the new subscriptions, each of which the other machines must be given too. */
export const renewals = signal(0);

export const installed = (): boolean => matchMedia('(display-mode: standalone)').matches;
/** An iPad calls itself a Mac. */
export const onIos = (): boolean => /iPhone|iPad|Mac/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;

export function pushOf({ device }: Machine, overview: Overview | undefined): DevicePush {
  return overview?.devices.find(({ id }) => id === device)?.push ?? { state: 'off', previews: false, muted: [] };
}

/** Why this browser cannot be notified, and what to do about it. */
export function obstacle(): string | undefined {
  if (!isSecureContext)
    return 'Notifications need HTTPS. On the computer, run “Baton: Continue on phone” and choose Tailscale or your own address.';
  if (onIos() && !installed()) return 'On iOS, only the installed app can notify you.';
  if (!('PushManager' in window && navigator.serviceWorker))
    return 'This browser has no Web Push. Update it, or leave private browsing.';
  if (Notification.permission === 'denied')
    return 'Notifications are blocked. Allow them for Baton in the settings of this browser or device.';
  return undefined;
}

/** Call it straight from a tap, or iOS will not ask. It makes a new subscription, since the last may be dead. */
export async function switchOn(machine: Machine, client: Client): Promise<void> {
  if ((await Notification.requestPermission()) !== 'granted') {
    throw new Problem(obstacle() ?? 'Notifications were not allowed. Try again, and choose Allow.');
  }
  const last = await (await pushManager()).getSubscription();
  const lapsed = pushOf(machine, client.overview.peek()).state === 'lapsed';
  // One that all machines share ends only if this one has found it dead: some may be off, and miss the next.
  const renew = machines.peek().length < 2 || (lapsed && storageOf(machine).get(ENDPOINT) === last?.toJSON().endpoint);
  if (renew) await last?.unsubscribe();
  await subscribe(machine, client);
  if (machines.peek().length > 1) renewals.value++;
}

/** Hands the subscription over again, or says that there can be none. */
export async function resubscribe(machine: Machine, client: Client): Promise<void> {
  await (window.Notification?.permission === 'granted' ? subscribe(machine, client) : switchOff(client));
}

export const switchOff = (client: Client): Promise<void> => client.call('setPush', { subscription: null });

async function subscribe(machine: Machine, client: Client): Promise<void> {
  const { hostKey } = machine;
  const manager = await pushManager();
  let vapid = await readSecret<Subscription['vapid']>(VAPID);
  if (!vapid) {
    // A subscription is bound to the key that it was made with.
    await (await manager.getSubscription())?.unsubscribe();
    await writeSecret(VAPID, (vapid = await newVapid()));
  }
  const made = await manager
    .subscribe({ userVisibleOnly: true, applicationServerKey: new Uint8Array(toBytes(vapid.publicKey)) })
    .catch((error) => {
      throw new Problem(
        `This browser could not reach its push service (${messageOf(error)}). Check that it is online and has push messaging switched on.`,
      );
    });
  const { endpoint, keys } = made.toJSON() as Pick<Subscription, 'endpoint' | 'keys'>;
  await writeSecret(hostKey, findMachine(hostKey) ?? machine);
  await client.call('setPush', { subscription: { endpoint, keys, vapid, origin: location.origin, machine: hostKey } });
  storageOf(machine).set(ENDPOINT, endpoint);
}

/** Only one of the two holds the relay's client. */
export const workerFile = () => (machines.peek().some(({ relay }) => relay) ? '/relay-worker.js' : '/worker.js');

async function pushManager(): Promise<PushManager> {
  await navigator.serviceWorker.register(workerFile());
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, WORKER_WITHIN));
  const registration = await Promise.race([navigator.serviceWorker.ready, late]);
  if (!registration) throw new Problem('Baton has not finished storing itself on this device. Try again in a moment.');
  return registration.pushManager;
}

async function newVapid(): Promise<Subscription['vapid']> {
  const { subtle } = crypto;
  const pair = await subtle.generateKey({ name: 'ECDSA', namedCurve: 'P-256' }, true, ['sign']);
  const { d = '' } = await subtle.exportKey('jwk', pair.privateKey);
  return { publicKey: toText(new Uint8Array(await subtle.exportKey('raw', pair.publicKey))), privateKey: d };
}
