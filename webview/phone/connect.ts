import { signal } from '@preact/signals-core';
import { Client, type ClientOptions } from '../../src/client/client';
import { when } from '../../src/client/when';
import { REMOTE_WINDOW } from '../../src/protocol/channel';
import type { Duplex } from '../../src/protocol/duplex';
import { Problem, Refusal } from '../../src/protocol/errors';
import { openAddress, type Address } from '../../src/seal/address';
import { dialSealed, unreachable } from '../../src/seal/device';
import { REVOKED, type Introduction } from '../../src/seal/greeting';
import { newKey } from '../../src/seal/keys';
import { LINK_MARK, parseLink } from '../../src/seal/link';
import { openSocket, socketDuplex } from '../../src/seal/websocket';
import {
  findMachine,
  forgetMachine,
  HEARD_AT,
  outboxOf,
  reserveMachine,
  saveMachine,
  STATE,
  storageOf,
  type Machine,
} from './machines';

const PAIRING_TRIES = 3;
const HAND_OVER_WITHIN = 1000;
const PAINT_WITHIN = 250;

/** The first match wins, since a user agent names the browsers that it descends from too. */
const SYSTEMS = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  ChromeOS: /CrOS/,
  Mac: /Mac/,
  Windows: /Windows/,
  Linux: /Linux/,
};
const BROWSERS = {
  Edge: /Edg/,
  Opera: /OPR/,
  'Samsung Internet': /Samsung/,
  Firefox: /Firefox|FxiOS/,
  Chrome: /Chrom|CriOS/,
  Safari: /Safari|iPhone|iPad/,
};

export interface Paired {
  machine: Machine;
  /** It carries on over the connection that paired. */
  client: Client;
  /** The session to land in. */
  session?: string;
}

/** The first connection takes the socket that the page opened while this script loaded. */
async function open(address: Address): Promise<Duplex> {
  if (address.relay || address.origin !== location.origin) return openAddress(WebSocket, address);
  const page = window as { earlySocket?: WebSocket };
  const early = page.earlySocket;
  page.earlySocket = undefined;
  return early && early.readyState <= early.OPEN ? socketDuplex(early) : openSocket(WebSocket, location.origin);
}

/** Its relay's key may have been renewed since. */
const latest = (machine: Machine) => findMachine(machine.hostKey) ?? machine;

export const isUnreachable = (error: unknown): boolean =>
  error instanceof Problem && ['unreachable', 'relay-down'].includes(error.code);

/**
 * Takes a pairing link out of the address bar, for `pairByLink`. Call it first thing, and on `hashchange`, which is
 * all that an open tab sees of a newly scanned code.
 */
export function takeLink(): string | undefined {
  const { href, hash, pathname } = location;
  if (!hash.startsWith(LINK_MARK)) return undefined;
  history.replaceState(null, '', pathname);
  return href;
}

/** Rejects with a `Problem`. If it `isUnreachable`, the same link may be tried again. */
export async function pairByLink(url: string): Promise<Paired> {
  // Only a relay's links hold a tilde.
  if (url.includes('~') || !url.startsWith(`${location.origin}/`))
    return (await import('./other-links')).pairElsewhere(url);
  const { origin, hostKey, secret, session } = parseLink(url);
  return pair({ origin, hostKey, relay: undefined }, { secret }, session);
}

export async function pair(address: Address, proof: Introduction, session?: string): Promise<Paired> {
  const known = findMachine(address.hostKey);
  try {
    if (known) return await present({ ...known, ...address }, proof, session);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
  const machine = { ...address, deviceKey: newKey(), name: known?.name ?? new URL(address.origin).hostname, usedAt: 0 };
  const reserve = () => reserveMachine(machine);
  // A mistyped code must not cost the letters that wait for this machine.
  const release = () => (known ? reserveMachine(known) : forgetMachine(machine));
  // Blocked storage fails here, before the link is spent. The key is kept only once a host has answered.
  reserve();
  release();
  try {
    return await present(machine, { ...proof, name: deviceName(navigator.userAgent) }, session, reserve);
  } catch (error) {
    // The host may have the key, if only its reply was lost.
    if (!isUnreachable(error)) release();
    throw error;
  }
}

/** The client's first requests travel with the introduction, so pairing takes no round trip of its own. */
async function present(
  machine: Machine,
  introduction: Introduction,
  session?: string,
  introduced?: () => void,
): Promise<Paired> {
  for (let tries = 1; ; tries++) {
    const verdict = signal<string | Error | undefined>(undefined);
    const decide = (value: string | Error) => (verdict.value ??= value);
    const client = new PhoneClient(machine, () =>
      open(verdict.peek() ? latest(machine) : machine)
        .then((raw) => dialSealed(raw, machine, verdict.peek() ? {} : introduction, decide))
        .then((sealed) => (verdict.peek() || introduced?.(), sealed))
        .catch((error: Error) => {
          decide(error);
          throw error;
        }),
    );
    const chat = session ? client.timeline(session) : undefined;
    const unwatch = client.link.subscribe((link) => {
      if (link.state === 'refused') decide(new Refusal(link.message, link.code));
      if (link.state === 'offline') decide(unreachable());
    });
    try {
      const device = await when(() => verdict.value).finally(unwatch);
      if (typeof device !== 'string') throw device;
      const paired = { ...machine, device, usedAt: Date.now() };
      saveMachine(paired);
      // Asks the browser not to evict the key. Insecure origins have no such API.
      navigator.storage?.persist?.().catch(() => {});
      // By then the session's screen follows the chat itself.
      setTimeout(() => chat?.close(), HAND_OVER_WITHIN);
      return { machine: paired, client: client.keep(paired), session };
    } catch (error) {
      client.close();
      if (tries === PAIRING_TRIES || !isUnreachable(error)) throw error;
    }
  }
}

/** Such as "Safari on iPhone". */
export function deviceName(userAgent: string): string {
  const pick = (names: Record<string, RegExp>) => Object.keys(names).find((name) => names[name]?.test(userAgent));
  const system = pick(SYSTEMS);
  return `${pick(BROWSERS) ?? 'Browser'}${system ? ` on ${system}` : ''}`;
}

/**
 * A client that stays connected to `machine` until it is closed. When the machine refuses this phone's key, it leaves
 * `machines`, and the client's `link` holds the message to show.
 */
export function connect(machine: Machine): Client {
  const storage = storageOf(machine);
  const stored = {
    heardAt: storage.get<number>(HEARD_AT),
    recall: <T>(topic: string) => storage.get<T>(STATE + topic),
  };
  // The stored state is painted before the handshake takes the processor. A hidden page paints nothing.
  const painted = new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, stored.heardAt ? PAINT_WITHIN : 0);
  });
  const dial = async () => {
    await painted;
    return dialSealed(await open(latest(machine)), machine);
  };
  return new PhoneClient(machine, dial, stored).keep(machine);
}

class PhoneClient extends Client {
  private readonly lifetime = new AbortController();

  constructor(machine: Machine, dial: () => Promise<Duplex>, stored?: Pick<ClientOptions, 'heardAt' | 'recall'>) {
    super({ ...stored, dial, window: REMOTE_WINDOW, store: outboxOf(machine) });
  }

  /** Ties the client to the page and to what is stored of a machine that has paired. */
  keep(machine: Machine): this {
    const { signal } = this.lifetime;
    // A suspended page's socket dies without a word.
    const wake = () => document.hidden || this.wake();
    document.addEventListener('visibilitychange', wake, { signal });
    for (const event of ['pageshow', 'online', 'offline']) addEventListener(event, wake, { signal });
    (navigator as { connection?: EventTarget }).connection?.addEventListener('change', wake, { signal });

    // Another tab may have paired again since, with a new key.
    const current = () => findMachine(machine.hostKey)?.deviceKey === machine.deviceKey;
    void when(() => this.current.value && this.overview.value?.machine)
      .then((name) => current() && saveMachine({ ...latest(machine), name, usedAt: Date.now() }))
      // Full storage costs only the newer name.
      .catch(() => {});
    void when(() => this.link.value.state === 'refused' && this.link.value).then(({ code }) => {
      if (code === REVOKED && current()) forgetMachine(machine);
    });
    return this;
  }

  override close(): void {
    this.lifetime.abort();
    super.close();
  }
}
