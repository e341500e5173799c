import { batch, signal, type ReadonlySignal } from '@preact/signals-core';
import type { Args, Command, Presence, Result, Size } from '../protocol/commands';
import type { Ask } from '../protocol/desk';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { OVERVIEW, type ToClient, type ToHost } from '../protocol/messages';
import { reduceOverview, type Overview } from '../protocol/overview';
import type { Timeline } from '../protocol/timeline';
import { Conversation } from './conversation';
import { Link, type LinkOptions, type LinkState } from './link';
import { Outbox, type OutboxStore, type Resendable } from './outbox';
import { Replica } from './replica';
import { TerminalStream, type TerminalView } from './terminal';

export interface ClientOptions extends LinkOptions {
  store?: OutboxStore;
  /** A topic's state from an earlier run, which shows until the host's comes. */
  recall?: <State>(topic: string) => State | undefined;
}

export interface TimelineHandle {
  readonly state: ReadonlySignal<Timeline | undefined>;
  loadOlder(): Promise<void>;
  close(): void;
}

interface Caller {
  resolve(value: unknown): void;
  reject(error: Error): void;
}

const laneOf = (message: ToHost) => ('bytes' in message ? 'uploads' : '');

/** The host as every surface sees it: live state that survives reconnects, commands and terminals. */
export class Client {
  private readonly overviewReplica = new Replica(reduceOverview);
  private readonly conversations = new Map<string, { conversation: Conversation; users: number }>();
  private readonly terminals = new Map<number, TerminalStream>();
  private readonly callers = new Map<number, Caller>();
  private readonly connection: Link;
  /** Calls made before the first dial has ended. */
  private early: ToHost[] | undefined = [];
  private presence: Presence | undefined;
  private nextId = 1;

  readonly overview: ReadonlySignal<Overview | undefined> = this.overviewReplica.state;
  /** Whether the overview is the host's present one, and not what was last known. */
  readonly current = signal(false);
  readonly link: ReadonlySignal<LinkState>;
  readonly outbox: Outbox;
  /** Takes the host's questions, in a window that announces itself. */
  onAsk?: (ask: Ask) => void;

  constructor(private readonly options: ClientOptions) {
    this.overviewReplica.state.value = options.recall?.(OVERVIEW);
    this.outbox = new Outbox((command, args) => this.request(command, args, false), options.store);
    this.connection = new Link(options, {
      opened: () => this.resume(),
      message: (message) => batch(() => this.receive(message)),
      lost: () => this.failCalls(),
    });
    this.link = this.connection.state;
  }

  /** Sends a command once. It rejects with a `Problem`, whose code is `offline` if the host cannot be reached. */
  call<C extends Command>(command: C, args: Args<C>): Promise<Result<C>> {
    return this.request(command, args, true) as Promise<Result<C>>;
  }

  /** Keeps a command in the outbox until the host has it. It takes effect once, however often the link drops. */
  post<C extends Resendable>(command: C, args: Omit<Args<C>, 'id'>): Promise<Result<C>> {
    return this.outbox.post(command, { ...args, id: randomId() } as Args<C>);
  }

  /** Follows a session's timeline until the handle is closed. */
  timeline(session: string): TimelineHandle {
    let entry = this.conversations.get(session);
    if (!entry) {
      const read = (before: string) => this.call('page', { session, before });
      entry = { conversation: new Conversation(read, this.options.recall?.(session)), users: 0 };
      this.conversations.set(session, entry);
      this.connection.send({ t: 'subscribe', topic: session });
    }
    const shared = entry;
    shared.users++;
    return {
      state: shared.conversation.state,
      loadOlder: () => shared.conversation.loadOlder(),
      close: () => {
        if (--shared.users) return;
        this.conversations.delete(session);
        this.connection.send({ t: 'unsubscribe', topic: session });
      },
    };
  }

  /** The newest part of a timeline that is being followed. */
  timelineOf(session: string): Timeline | undefined {
    return this.conversations.get(session)?.conversation.newest;
  }

  terminal(session: string, view: TerminalView, size?: Size): TerminalStream {
    const id = this.nextId++;
    const send = (message: ToHost) => this.connection.send(message, `terminal ${id}`);
    const stream = new TerminalStream(id, session, view, size, send, () => this.terminals.delete(id));
    this.terminals.set(id, stream);
    return stream;
  }

  /** Tells the host whether the user is here and what they see, from which it keeps the read marks. */
  setPresence(presence: Presence): void {
    if (JSON.stringify(presence) === JSON.stringify(this.presence)) return;
    this.presence = presence;
    this.announce();
  }

  /** Checks the link now: call it when a page becomes visible or the network changes. */
  wake(): void {
    this.connection.wake();
  }

  close(): void {
    this.connection.close();
    this.failCalls();
  }

  private request(command: Command, args: unknown, mayWait: boolean): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      const { bytes, ...others } = args as { bytes?: Uint8Array };
      const message: ToHost = { t: 'call', id, command, args: others, ...(bytes && { bytes }) };
      this.callers.set(id, { resolve, reject });
      if (mayWait && this.early) this.early.push(message);
      else if (!this.connection.send(message, laneOf(message))) this.settle(id)?.reject(this.offline());
    });
  }

  private resume(): void {
    const { connection, early = [] } = this;
    this.early = undefined;
    connection.send({ t: 'subscribe', topic: OVERVIEW, from: this.overviewReplica.position });
    for (const [topic, { conversation }] of this.conversations) {
      connection.send({ t: 'subscribe', topic, from: conversation.position });
    }
    for (const terminal of this.terminals.values()) terminal.attach();
    this.announce();
    this.outbox.resend();
    for (const message of early) connection.send(message, laneOf(message));
  }

  private announce(): void {
    // The next connection announces it again, so a failure needs no handling.
    if (this.presence) this.request('presence', this.presence, false).catch(() => {});
  }

  private receive(message: ToClient): void {
    switch (message.t) {
      case 'result':
        return this.settle(message.id)?.resolve(message.value);
      case 'error':
        return this.settle(message.id)?.reject(new Problem(message.message, message.code));
      case 'ask':
        return this.onAsk?.(message);
      case 'glimpse':
        return this.conversations.get(message.topic)?.conversation.glimpse(message.state as Timeline);
      case 'snapshot':
      case 'actions':
        if (message.topic !== OVERVIEW) return this.conversations.get(message.topic)?.conversation.apply(message);
        this.current.value = true;
        return this.overviewReplica.apply(message);
      case 'screen':
      case 'output':
        return this.terminals.get(message.stream)?.receive(message);
    }
  }

  private settle(id: number): Caller | undefined {
    const caller = this.callers.get(id);
    this.callers.delete(id);
    return caller;
  }

  private failCalls(): void {
    this.current.value = false;
    this.early = undefined;
    for (const id of this.callers.keys()) this.settle(id)?.reject(this.offline());
  }

  private offline(): Problem {
    const link = this.link.peek();
    return new Problem('message' in link ? link.message : 'Baton is not connected to its host.', 'offline');
  }
}
