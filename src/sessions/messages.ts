import * as v from 'valibot';
import type { Answer } from '../protocol/commands';
import { envelope, MAX_AGENT_MESSAGE } from '../protocol/envelope';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { MAX_QUEUED_PROMPTS } from '../protocol/limits';
import type { Listed } from '../protocol/links';
import { isLive, type Request } from '../protocol/overview';
import { fold, oneLine, plain } from '../protocol/text';
import { readStored, writeStored } from '../system/stored';
import { Contact, contactOf, EXCHANGE, type Party } from './contacts';
import type { Session } from './session';
import type { Sessions } from './sessions';

const Message = v.object({
  id: v.string(),
  from: v.object({ id: v.string(), name: v.string() }),
  to: v.string(),
  text: v.string(),
  at: v.number(),
});
export type Message = v.InferOutput<typeof Message>;

/** `held` waits for the user. */
const State = v.object({ contacts: v.array(Contact), held: v.array(Message) });
type State = v.InferOutput<typeof State>;

/** The sessions of linked machines. Their ids hold a slash. */
export interface Abroad {
  list(): Listed[];
  /** Says what became of it. */
  send(message: Message): string;
}

const REFUSAL = '-no';

const isAbroad = (id: string) => id.includes('/');
const sameWay = (a: Message) => (b: Message) => a.from.id === b.from.id && a.to === b.to;

/** Carries messages between sessions, and holds those that the user must let through first. */
export class Messages {
  abroad: Abroad | undefined;
  private state: State;

  constructor(
    private readonly file: string,
    private readonly sessions: Sessions,
  ) {
    this.state = readStored(file, State) ?? { contacts: [], held: [] };
    this.show(this.state.held);
  }

  /** This machine's sessions that take messages. */
  get local(): Listed[] {
    return this.sessions.all
      .filter((session) => session.live && session.takesMessages)
      .map(({ summary: { id, name, agent, status, cwd, branch, title } }) => {
        return { id, name, agent, status, cwd, branch, title };
      });
  }

  list(asker: Session): Listed[] {
    return [...this.local, ...(this.abroad?.list() ?? [])].filter(({ id }) => id !== asker.id);
  }

  /** Says what became of it, in words for the agent. */
  send(sender: Session, to: string, text: string): string {
    if (!plain(text).trim()) throw new Problem('The message is empty.');
    if (text.length > MAX_AGENT_MESSAGE) {
      throw new Problem(`A message can have at most ${MAX_AGENT_MESSAGE} characters. Save it as a file and name that.`);
    }
    const target = this.find(sender, to);
    const from = { id: sender.id, name: sender.record.value.name };
    const message = { id: randomId(), from, to: target.id, text, at: Date.now() };
    if (!this.abroad || !isAbroad(target.id)) return this.receive(message);
    // The other machine asks its user. The reply then needs no second approval here.
    const contact = contactOf(this.state.contacts, this.party(from), this.party(target));
    this.save({ ...contact, connected: true, count: contact.count + 1 });
    return this.abroad.send(message);
  }

  /** A repeat does nothing new. */
  receive(message: Message): string {
    const session = this.sessions.get(message.to);
    if (!session.takesMessages) throw new Problem('That session takes no messages.');
    const { name, paused } = session.record.value;
    const { held } = this.state;
    const contact = this.contactFor(message);
    const before = held.filter(sameWay(message));
    if (contact.connected && contact.count < EXCHANGE && !before.length) {
      this.save({ ...contact, count: contact.count + 1 });
      this.deliver(message);
      if (paused) return `The user has paused ${name}. It gets the message when they resume it.`;
      return `Sent to ${name}. A reply comes to you as a message, so do not wait or poll for it.`;
    }
    if (before.length >= EXCHANGE || held.filter(({ to }) => to === message.to).length >= MAX_QUEUED_PROMPTS) {
      throw new Problem(`Too many messages to ${name} wait for the user already.`);
    }
    if (!held.some(({ id }) => id === message.id)) this.save(contact, [...held, message]);
    return `${name} gets this once the user allows it. Do not send it again: a reply or a refusal comes as a message.`;
  }

  /** Tells the sender of a message why it went nowhere. */
  refuse({ id, from, to }: Pick<Message, 'id' | 'from' | 'to'>, name: string, cause: string): void {
    if (id.endsWith(REFUSAL)) return;
    const text = `(Baton answers for this agent.) Your message was not delivered. ${cause}`.slice(0, MAX_AGENT_MESSAGE);
    const reply = { id: id + REFUSAL, from: { id: to, name }, to: from.id, text, at: Date.now() };
    try {
      if (isAbroad(from.id)) this.abroad?.send(reply);
      else this.deliver(reply);
    } catch (error) {
      // The sender has gone, or has too much waiting to be told.
      if (!(error instanceof Problem)) throw error;
    }
  }

  /** Drops what waits from a machine that is no longer linked. Its sessions' ids start with `prefix`. */
  forget(prefix: string): void {
    const gone = (id: string) => id.startsWith(prefix);
    const { contacts, held } = this.state;
    this.store(
      contacts.filter(({ pair }) => !pair.some(gone)),
      held.filter(({ from }) => !gone(from.id)),
    );
  }

  private find(sender: Session, to: string): Listed {
    const wanted = fold(to.trim().replace(/^@(?:"(.*)"$)?/, '$1'));
    const named = ({ id, name }: Pick<Listed, 'id' | 'name'>) => fold(name) === wanted || id === wanted;
    const others = this.list(sender);
    const found = others.find(named);
    if (found) return found;
    const known = this.sessions.all.map(({ summary }) => summary).find(named);
    const why = known?.id === sender.id ? 'is you' : known && isLive(known) ? 'takes no messages' : 'has ended';
    const names = others.map(({ name }) => name).join(', ');
    const next = names ? `You can write to: ${names}.` : 'No other agent runs. Ask the user to start one.';
    throw new Problem(`${known ? `${known.name} ${why}` : `No agent is named "${oneLine(to)}"`}. ${next}`);
  }

  private party({ id, name }: Message['from']): Party {
    return { id, name, items: this.sessions.find(id)?.timeline.items ?? [] };
  }

  private contactFor({ from, to }: Message): Contact {
    const { name } = this.sessions.get(to).record.value;
    return contactOf(this.state.contacts, this.party(from), this.party({ id: to, name }));
  }

  private deliver({ id, from, to, text }: Message): void {
    this.sessions.get(to).queue.add({ id, text: envelope(from.name, text) }, from.name);
  }

  private answer(first: Message, { option, message: reason }: Answer): void {
    const messages = this.state.held.filter(sameWay(first));
    const session = this.sessions.get(first.to);
    const rest = this.state.held.filter((message) => !messages.includes(message));
    const contact = this.contactFor(first);
    if (option === 'deny') {
      this.save(contact, rest);
      return this.refuse(first, session.record.value.name, `The user denied it. ${reason ?? ''}`.trim());
    }
    for (const message of messages) this.deliver(message);
    session.queue.setPaused(false);
    this.save({ ...contact, connected: true, count: messages.length }, rest);
  }

  private save(contact: Contact, held = this.state.held): void {
    const exists = (id: string) => isAbroad(id) || this.sessions.find(id);
    const keeps = ({ pair }: Contact) => pair.every(exists) && !pair.every((id) => contact.pair.includes(id));
    this.store(
      [...this.state.contacts.filter(keeps), contact],
      held.filter(({ to }) => exists(to)),
    );
  }

  private store(contacts: Contact[], held: Message[]): void {
    const before = this.state.held;
    writeStored(this.file, { contacts, held });
    this.state = { contacts, held };
    this.show([...before, ...held]);
  }

  /** Each sender has one request open with a session, for all that it has waiting. */
  private show(touched: Message[]): void {
    for (const id of new Set(touched.map(({ to }) => to))) {
      const session = this.sessions.find(id);
      if (!session) continue;
      const held = this.state.held.filter(({ to }) => to === id);
      const firsts = held.filter((message) => held.find(sameWay(message)) === message);
      const ask = (first: Message) => ({
        request: this.requestFor(first, session.record.value.name, held.filter(sameWay(first)).length - 1),
        answer: (answer: Answer) => this.answer(first, answer),
      });
      session.requests.showMail({ asks: firsts.map(ask) });
    }
  }

  private requestFor(first: Message, name: string, more: number): Request {
    const { id, from, text, at } = first;
    const paused = this.contactFor(first).count >= EXCHANGE;
    const detail = paused
      ? `${from.name} and ${name} have exchanged ${EXCHANGE} messages without you. Allow lets them go on.`
      : `Allow lets ${from.name} and ${name} message each other from now on.`;
    return {
      id,
      at,
      kind: 'approval',
      title: `${paused ? 'Another' : 'A'} message from ${from.name}`,
      command: text,
      detail: more ? `${detail} ${more} more ${more > 1 ? 'wait' : 'waits'} behind this one.` : detail,
      state: 'open',
      options: [
        { id: 'allow', kind: 'allow', label: 'Allow' },
        { id: 'deny', kind: 'deny', label: 'Deny' },
      ],
    };
  }
}
