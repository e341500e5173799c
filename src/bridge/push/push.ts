import { setTimeout as sleep } from 'node:timers/promises';
import type { Args, Presence, PushReport } from '../../protocol/commands';
import { messageOf, Problem } from '../../protocol/errors';
import type { Session } from '../../protocol/overview';
import { hasNews, needsYou, type Notice } from '../../protocol/push';
import type { Log } from '../../system/log';
import { Calls, type Call } from './calls';
import type { Outcome } from './send';
import { alertsEveryPush, checkEndpoint, type Subscriber, type Subscribers } from './subscribers';
import { wordsFor } from './wording';

/** Milliseconds before each new try, unless the push service asks for more. */
const RETRIES = [1000, 5000, 15_000, 60_000, 300_000, 900_000];
const LONGEST_WAIT = 60 * 60 * 1000;

type Words = Omit<Notice, 'machine' | 'badge' | 'current'>;

export interface PushOptions {
  subscribers: Subscribers;
  /** The push services that the owner has added. */
  hosts(): string[];
  log: Log;
}

/** Calls the paired devices through Web Push. */
export class Push {
  private readonly calls = new Calls({
    due: (session, call) => this.announce(session, call),
    ended: (session, call) => this.takeBack(session, call),
  });
  /** By device and session: the push that is on its way, which a newer one supersedes. */
  private readonly sending = new Map<string, { stop: AbortController; done: Promise<void> }>();
  private sessions: Session[] = [];

  constructor(private readonly options: PushOptions) {}

  update(sessions: Session[]): void {
    if (sessions === this.sessions) return;
    this.sessions = sessions;
    this.calls.update(sessions);
  }

  setPresence({ device, gone }: { device?: string; gone: AbortSignal }, presence: Presence): void {
    gone.addEventListener('abort', this.leave);
    this.calls.setPresence(gone, { ...presence, device });
  }

  /** A device has one subscription, so another replaces it. */
  configure(device: string, { subscription, previews, mute }: Args<'setPush'>): void {
    const { subscribers } = this.options;
    const endpoint = subscription && checkEndpoint(subscription.endpoint, this.options.hosts());
    const muted = this.sessions
      .map(({ id }) => id)
      .filter((id) => (id === mute?.session ? mute.muted : this.find(device)?.push.muted?.includes(id)));
    subscribers.update(device, {
      muted,
      ...(previews !== undefined && { previews }),
      ...(subscription !== undefined && {
        lapsed: false,
        subscription: endpoint ? { ...subscription, endpoint } : undefined,
      }),
    });
  }

  /** Sends once to one device or to all, and says what came of each. */
  test(device?: string): Promise<PushReport[]> {
    const chosen = this.options.subscribers.all().filter(({ id }) => device === undefined || id === device);
    if (!chosen.length)
      throw new Problem(
        `${device ? 'That device is not' : 'No device is'} paired. Pair one with \`baton pair\`.`,
        'not-found',
      );
    return Promise.all(
      chosen.map(async ({ id, name }) => {
        const { result, message } = await this.sendOnce(id, { title: 'Baton', body: 'Notifications work.' });
        return { id, name, sent: result === 'sent', message };
      }),
    );
  }

  close(): void {
    this.calls.close();
    for (const { stop } of this.sending.values()) stop.abort();
  }

  private readonly leave = ({ target }: Event) => target && this.calls.setPresence(target);

  private find(device: string): Subscriber | undefined {
    return this.options.subscribers.all().find(({ id }) => id === device);
  }

  private announce(session: Session, call: Call): void {
    for (const { id, shared, push } of this.options.subscribers.all()) {
      const wanted = shared && push.subscription && !push.muted?.includes(session.id);
      if (!wanted || call.told.has(id) || this.calls.showsOn(id, session)) continue;
      call.told.add(id);
      // Asked again before each try, since the user may have muted the session or switched previews off.
      this.deliver(id, session.id, ({ push: { muted, previews = false } }) =>
        muted?.includes(session.id) ? undefined : wordsFor(session, previews),
      );
    }
  }

  /** An open app clears its own notifications, and every later push clears those that have gone stale. */
  private takeBack({ id: session, name }: Session, call: Call): void {
    for (const device of call.told) {
      this.deliver(device, session, ({ push: { subscription } }) => {
        const quietly = subscription && !alertsEveryPush(subscription.endpoint) && !this.calls.inUse(device);
        if (!call.request || !quietly || this.calls.of(session)?.told.has(device)) return undefined;
        return { title: `${name} no longer needs that answer`, body: '', settled: true };
      });
    }
  }

  private deliver(device: string, session: string, wordsOf: (to: Subscriber) => Words | undefined): void {
    const key = `${device} ${session}`;
    const earlier = this.sending.get(key);
    earlier?.stop.abort();
    const stop = new AbortController();
    const tryUntilSent = async () => {
      // Otherwise the earlier push could overtake this one.
      await earlier?.done;
      for (const pause of [...RETRIES, undefined]) {
        const to = this.find(device);
        const words = to && !stop.signal.aborted && wordsOf(to);
        if (!words) return;
        const { result, message, wait = 0 } = await this.sendOnce(device, { ...words, session });
        if (result !== 'sent') this.options.log(`A push to device ${device} failed: ${message}`);
        if (result !== 'later' || pause === undefined || wait > LONGEST_WAIT) return;
        await sleep(Math.max(pause, wait), undefined, { signal: stop.signal, ref: false }).catch(() => {});
      }
    };
    const done = tryUntilSent()
      .finally(() => this.sending.get(key)?.stop === stop && this.sending.delete(key))
      .then(() => {});
    this.sending.set(key, { stop, done });
  }

  private async sendOnce(device: string, words: Words): Promise<Outcome> {
    try {
      const { send } = await import('./send');
      const { subscription, muted } = this.reachable(device);
      checkEndpoint(subscription.endpoint, this.options.hosts());
      const heard = this.sessions.filter(({ id }) => !muted?.includes(id));
      // A push holds under 4 kB, and the newest sessions are the likeliest to have a notification.
      const current = heard
        .filter(hasNews)
        .slice(-30)
        .map(({ id }) => id);
      const badge = heard.filter(needsYou).length;
      const outcome = await send(subscription, { ...words, machine: subscription.machine, badge, current });
      if (outcome.result === 'gone' && this.find(device)?.push.subscription?.endpoint === subscription.endpoint) {
        this.options.subscribers.update(device, { subscription: undefined, lapsed: true });
      }
      return outcome;
    } catch (error) {
      return { result: 'refused', message: messageOf(error) };
    }
  }

  private reachable(device: string) {
    const found = this.find(device);
    if (!found) throw new Problem('It is no longer paired.');
    const { subscription, lapsed, muted } = found.push;
    if (!found.shared) throw new Problem('The route that it paired by is closed. Share it again with `baton pair`.');
    if (subscription) return { subscription, muted };
    if (lapsed) throw new Problem('Its push service has ended its subscription. Open Baton on the device to renew it.');
    throw new Problem(
      'Notifications are off. Switch them on in Baton’s settings on the device. That needs an HTTPS route, and on iOS the installed app.',
    );
  }
}
