import { signal } from '@preact/signals-core';
import { BUILD, PROTOCOL, type Build } from '../protocol/build';
import { Channel } from '../protocol/channel';
import type { Duplex } from '../protocol/duplex';
import { messageOf, type Problem, Refusal } from '../protocol/errors';
import type { ToClient, ToHost } from '../protocol/messages';

const PING_EVERY = 20_000;
const PONG_WITHIN = 5000;
const PONG_WITHIN_AFTER_WAKE = 1500;
const LISTEN_EVERY = 250;
const RETRY_FIRST = 100;
const RETRY_MOST = 5000;

export const CONNECTING = 'Connecting…';

export type LinkState =
  | { state: 'connecting' }
  | { state: 'online'; host: Build }
  /** It keeps dialling. `since` is when the host was last heard. */
  | { state: 'offline'; since: number; message: string; code?: string }
  /** It has given up. */
  | { state: 'refused'; code: string; message: string };

export interface LinkOptions {
  /** Opens an authenticated duplex, or rejects within seconds. A `Refusal` ends all dialling. */
  dial(): Promise<Duplex>;
  /** `LOCAL_WINDOW` or `REMOTE_WINDOW`. */
  window: number;
  /** When the host was last heard, for a client that starts on stored state. It starts as offline. */
  heardAt?: number;
}

interface Handlers {
  opened(): void;
  message(message: ToClient): void;
  lost(): void;
}

/** Keeps one connection to the host up: dials, says hello, pings and dials again. */
export class Link {
  readonly state = signal<LinkState>({ state: 'connecting' });
  private channel: Channel<ToClient, ToHost> | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private retry = RETRY_FIRST;
  private dial: { startedAt: number } | undefined;
  private heardAt: number | undefined;
  /** How many answers the host owes, how long it may be silent meanwhile, and how much of that is left. */
  private awaited: { answers: number; within: number; left: number } | undefined;
  private ended = false;

  constructor(
    private readonly options: LinkOptions,
    private readonly handlers: Handlers,
  ) {
    this.heardAt = options.heardAt;
    if (this.heardAt) this.state.value = { state: 'offline', since: this.heardAt, message: CONNECTING };
    void this.connect();
  }

  /** Returns false when there is no connection to send on. */
  send(message: ToHost, lane?: string): boolean {
    this.channel?.send(message, lane);
    return this.channel !== undefined;
  }

  wake(): void {
    if (this.channel) this.ping(PONG_WITHIN_AFTER_WAKE);
    // A dial from before a lock or a change of network would hang until its time is up.
    else if (!this.dial || Date.now() - this.dial.startedAt > PONG_WITHIN_AFTER_WAKE) void this.connect();
  }

  close(): void {
    this.ended = true;
    clearTimeout(this.timer);
    this.channel?.close();
  }

  private async connect(): Promise<void> {
    if (this.ended) return;
    clearTimeout(this.timer);
    const dial = (this.dial = { startedAt: Date.now() });
    let duplex: Duplex;
    try {
      duplex = await this.options.dial();
    } catch (error) {
      return this.dial === dial ? this.lose(error) : undefined;
    }
    if (this.ended || this.channel) return duplex.close();
    this.dial = undefined;
    const receive = (message: ToClient) => this.receive(message);
    this.channel = new Channel(duplex, this.options.window, receive, (error) => this.lose(error));
    this.send({ t: 'hello', protocol: PROTOCOL, build: BUILD });
    this.expectAnswer(PONG_WITHIN);
    this.handlers.opened();
  }

  private receive(message: ToClient): void {
    this.heardAt = Date.now();
    if (message.t === 'refused') throw new Refusal(message.message, message.code);
    if (message.t === 'hello' || message.t === 'pong') this.answered();
    if (message.t !== 'hello') return this.handlers.message(message);
    this.retry = RETRY_FIRST;
    this.state.value = { state: 'online', host: message.build };
  }

  private ping(within: number): void {
    this.expectAnswer(within);
    this.send({ t: 'ping' });
  }

  /** Other frames only buy time, since a page that wakes still gets those that came before its link died. */
  private expectAnswer(within: number): void {
    const { channel } = this;
    const awaited = (this.awaited ??= { answers: 0, within, left: within });
    awaited.within = Math.min(awaited.within, within);
    awaited.left = Math.min(awaited.left, within);
    if (awaited.answers++) return;
    const listen = (heard = channel?.heard) =>
      this.after(LISTEN_EVERY, () => {
        awaited.left = channel?.heard === heard ? awaited.left - LISTEN_EVERY : awaited.within;
        if (awaited.left > 0) listen();
        else channel?.close(new Error('The host stopped answering.'));
      });
    listen();
  }

  private answered(): void {
    if (!this.awaited || --this.awaited.answers) return;
    this.awaited = undefined;
    this.after(PING_EVERY, () => this.ping(PONG_WITHIN));
  }

  private lose(error: unknown): void {
    this.channel = this.dial = this.awaited = undefined;
    clearTimeout(this.timer);
    const message = error ? messageOf(error) : 'The connection to the host closed.';
    if (error instanceof Refusal) {
      this.ended = true;
      this.state.value = { state: 'refused', code: error.code, message };
    } else if (!this.ended) {
      this.after(this.retry, () => void this.connect());
      this.retry = Math.min(this.retry * 2, RETRY_MOST);
      const code = (error as Problem | undefined)?.code;
      this.state.value = { state: 'offline', since: (this.heardAt ??= Date.now()), message, code };
    }
    this.handlers.lost();
  }

  private after(ms: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, ms);
  }
}
