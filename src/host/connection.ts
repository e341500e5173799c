import * as v from 'valibot';
import { BUILD, PROTOCOL } from '../protocol/build';
import { Channel, LOCAL_WINDOW, REMOTE_WINDOW } from '../protocol/channel';
import { COMMANDS, size, type Command } from '../protocol/commands';
import type { Ask } from '../protocol/desk';
import type { Duplex } from '../protocol/duplex';
import { messageOf, Problem } from '../protocol/errors';
import { OVERVIEW, type ToClient, type ToHost } from '../protocol/messages';
import type { Overview, OverviewAction } from '../protocol/overview';
import { USER, type Role } from '../protocol/schema';
import type { Topic } from '../protocol/topic';
import type { Session } from '../sessions/session';
import type { Sessions } from '../sessions/sessions';
import type { Log } from '../system/log';
import { describeIssue } from '../system/stored';
import { glimpseOf } from './glimpse';
import type { Handlers } from './handlers';
import { Terminals } from './terminals';

/** Who is at the other end, as the transport has proved it. */
export interface Peer {
  role: Role;
  /** How prompts and answers from here are signed. */
  name: string;
  session?: Session;
  /** A paired device's id. */
  device?: string;
}

export interface Caller extends Peer {
  /** Aborts when the connection ends. */
  gone: AbortSignal;
  ask(message: Ask): void;
}

export interface Services {
  overview: Topic<Overview, OverviewAction>;
  sessions: Sessions;
  handlers: Handlers;
  log: Log;
}

const MAX_SUBSCRIPTIONS = 500;

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const message = <T extends string, E extends v.ObjectEntries>(t: T, entries: E) =>
  v.object({ t: v.literal(t), ...entries });

const Message = v.variant('t', [
  message('hello', { protocol: count }),
  message('ping', {}),
  message('call', { id: count, command: v.string(), args: v.unknown(), bytes: v.optional(v.unknown()) }),
  message('subscribe', { topic: v.string(), from: v.optional(v.object({ epoch: v.string(), seq: count })) }),
  message('unsubscribe', { topic: v.string() }),
  message('attach', { stream: count, session: v.string(), size: v.fallback(v.optional(size), undefined) }),
  message('resize', { stream: count, size: v.fallback(v.optional(size), undefined) }),
  message('input', { stream: count, data: v.string(), size: v.fallback(v.optional(size), undefined) }),
  message('parsed', { stream: count, length: count }),
  message('detach', { stream: count }),
]);

export type Message = v.InferOutput<typeof Message>;

/** Parsing by `Message` itself would word a complaint about each other kind, for every key that is typed. */
const KINDS = new Map<unknown, v.GenericSchema<unknown, Message>>(
  Message.options.map((option) => [option.entries.t.literal satisfies ToHost['t'], option]),
);

/** Tells a local client that its token is not known, which it must tell from a host that has died. */
export function refuse(duplex: Duplex): void {
  const channel = new Channel<unknown, ToClient>(
    duplex,
    LOCAL_WINDOW,
    () => {},
    () => {},
  );
  channel.send({ t: 'refused', code: 'token', message: 'The session that this command ran in has ended.' });
  channel.close();
}

/** Serves one client: checks each message, and what its role may do. */
export class Connection {
  private readonly channel: Channel<{ t?: unknown }, ToClient>;
  private readonly subscriptions = new Map<string, () => void>();
  private readonly terminals: Terminals;
  private readonly caller: Caller;
  private greeted = false;

  constructor(
    duplex: Duplex,
    peer: Peer,
    private readonly services: Services,
  ) {
    const local = peer.role !== 'device' && peer.role !== 'peer';
    const closing = new AbortController();
    this.caller = { ...peer, gone: closing.signal, ask: (message) => this.channel.send(message) };
    this.terminals = new Terminals(services.sessions, local, (sent, lane) => this.channel.send(sent, lane));
    const closed = (error?: Error) => {
      if (error)
        services.log(
          `A connection of role ${peer.role} ended: ${error instanceof SyntaxError ? 'no JSON' : error.message}`,
        );
      for (const end of this.subscriptions.values()) end();
      this.terminals.close();
      services.sessions.setPresence(this.caller);
      closing.abort();
    };
    this.channel = new Channel(duplex, local ? LOCAL_WINDOW : REMOTE_WINDOW, (raw) => this.receive(raw), closed);
  }

  /** Aborts when the connection ends. */
  get gone(): AbortSignal {
    return this.caller.gone;
  }

  private receive(raw: { t?: unknown }): void {
    const kind = KINDS.get(raw.t);
    // A newer client may know more kinds.
    if (this.greeted && !kind) return;
    const parsed = v.safeParse(kind ?? Message, raw);
    if (!parsed.success) throw new Error('A malformed message came.');
    const received = parsed.output;
    if (received.t === 'hello') return this.greet(received.protocol);
    if (!this.greeted) throw new Error('A message came before the hello.');
    if (received.t === 'ping') return this.channel.send({ t: 'pong' }, 'pong');
    if (received.t === 'call') return void this.call(received);
    if (!USER.includes(this.caller.role)) return;
    if (received.t === 'subscribe' || received.t === 'unsubscribe') this.subscribe(received);
    else this.terminals.receive(received);
  }

  private greet(protocol: number): void {
    this.greeted = protocol === PROTOCOL;
    if (this.greeted) return this.channel.send({ t: 'hello', protocol, build: BUILD });
    const older = protocol < PROTOCOL;
    const text = older
      ? `The host runs a newer Baton (${BUILD.version}). Update this one, or reload it.`
      : `The host runs an older Baton (${BUILD.version}). Update it, and restart it when its sessions can be stopped.`;
    this.channel.send({ t: 'refused', code: older ? 'update-client' : 'update-host', message: text });
    this.channel.close();
  }

  private subscribe(received: Extract<Message, { topic: string }>): void {
    const { topic: name } = received;
    this.subscriptions.get(name)?.();
    this.subscriptions.delete(name);
    if (received.t === 'unsubscribe') return;
    const { overview, sessions } = this.services;
    // Results share the overview's lane, so a command's effect is there before its result.
    const send = (sent: ToClient) => {
      const glimpse = name !== OVERVIEW && this.caller.role === 'device' && !received.from && glimpseOf(sent);
      if (glimpse) this.channel.send(glimpse, name);
      this.channel.send(sent, name === OVERVIEW ? '' : name);
    };
    if (name === OVERVIEW) return void this.subscriptions.set(name, overview.subscribe(send, received.from));
    if (this.subscriptions.size >= MAX_SUBSCRIPTIONS) throw new Error('Too many timelines are subscribed.');
    const ended = new AbortController();
    this.subscriptions.set(name, () => ended.abort());
    void sessions.follow(name).then(({ timeline, release }) => {
      if (ended.signal.aborted) return release?.();
      const unsubscribe = timeline.topic.subscribe(send, received.from);
      ended.signal.addEventListener('abort', () => (unsubscribe(), release?.()));
    });
  }

  private async call({ id, command, args, bytes }: Extract<Message, { t: 'call' }>): Promise<void> {
    try {
      const value = await this.run(command, bytes ? { ...(args as object), bytes } : args);
      this.channel.send({ t: 'result', id, value }, COMMANDS[command as Command].read ? `read ${id}` : '');
    } catch (error) {
      if (!(error instanceof Problem)) this.services.log(`${command} failed: ${(error as Error).stack}`);
      this.channel.send({
        t: 'error',
        id,
        code: error instanceof Problem ? error.code : 'internal',
        message: messageOf(error),
      });
    }
  }

  private run(command: string, args: unknown): unknown {
    if (!Object.hasOwn(COMMANDS, command)) {
      throw new Problem(`The host (${BUILD.version}) does not know "${command}". Update it and restart it.`, 'unknown');
    }
    const { roles, schema } = COMMANDS[command as Command];
    if (!roles.includes(this.caller.role)) {
      const only = roles.includes('device')
        ? 'Only a paired device'
        : roles.includes('peer')
          ? 'Only a linked machine'
          : 'Only an agent';
      const who = { session: 'An agent', device: 'A paired device', peer: 'A linked machine', owner: only }[
        this.caller.role
      ];
      throw new Problem(`${who} ${this.caller.role === 'owner' ? 'may' : 'may not'} use "${command}".`, 'forbidden');
    }
    const parsed = v.safeParse(schema, args);
    if (!parsed.success) throw new Problem(describeIssue(parsed.issues), 'invalid');
    return this.services.handlers[command as Command](parsed.output as never, this.caller);
  }
}
