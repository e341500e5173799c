import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { Changes } from '../agents/changes';
import type { Peer } from '../bridge/peer';
import type { Args, Result } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { MAX_NAME, MAX_QUEUED_PROMPTS } from '../protocol/limits';
import { Letter, Listed, MAX_LETTER_ID, type LinkInfo, type Post } from '../protocol/links';
import type { Overview, OverviewAction } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import type { Topic } from '../protocol/topic';
import type { Paths } from '../system/paths';
import { readStored, writeStored } from '../system/stored';
import type { Abroad, Message, Messages } from './messages';
import { freeName } from './names';
import type { Sessions } from './sessions';

/** How long the end of a link shows. There is nothing to mend, and the log keeps it. */
const NEWS_LASTS = 60 * 60_000;

const Link = v.object({
  /** Where the other machine dials, its id among the paired devices. */
  id: v.string(),
  name: v.string(),
  /** Only where this machine dials. */
  keys: v.optional(
    v.object({ origin: v.string(), hostKey: v.string(), relay: v.optional(v.string()), deviceKey: v.string() }),
  ),
  agents: v.array(Listed),
  outbox: v.array(Letter),
  taken: v.optional(v.string()),
});
type Link = v.InferOutput<typeof Link>;

export interface LinkParts {
  paths: Paths;
  overview: Topic<Overview, OverviewAction>;
  sessions: Sessions;
  revoke(device: string): void;
  /** Returns what withdraws it. */
  problem(error: unknown): () => void;
}

const addressOf = (name: string, link: Link) => `${oneLine(name, MAX_NAME)}@${link.name}`;
const versionOf = (post: Post) => createHash('sha256').update(JSON.stringify(post)).digest('hex');

/** The linked machines: their agents as last heard, and the messages that wait for them. Both ends work alike. */
export class Links implements Abroad {
  private links: Link[];
  private readonly peers = new Map<string, Peer>();
  /** The newest `exchange` of each machine that dials this one. */
  private readonly calls = new Map<string, object>();
  private readonly changes = new Changes();
  private readonly unfollow: () => void;
  private due: NodeJS.Immediate | undefined;
  private closed = false;
  /** The sessions that show a message as waiting. */
  private senders: string[] = [];

  constructor(
    private readonly parts: LinkParts,
    private readonly messages: Messages,
  ) {
    this.links = readStored(parts.paths.links, v.object({ links: v.array(Link) }))?.links ?? [];
    this.unfollow = parts.overview.subscribe(() => this.changed());
    for (const link of this.links) this.dial(link).catch(parts.problem);
    messages.abroad = this;
  }

  list(): Listed[] {
    return this.links.flatMap((link) =>
      link.agents.map((agent) => ({
        ...agent,
        id: `${link.id}/${agent.id}`,
        name: addressOf(agent.name, link),
        status: this.stateOf(link).online ? agent.status : 'offline',
      })),
    );
  }

  send({ id, from, to: address, text }: Message): string {
    const [machine = '', to = ''] = address.split('/');
    const link = this.get(machine);
    if (link.outbox.length >= MAX_QUEUED_PROMPTS) {
      throw new Problem(`${MAX_QUEUED_PROMPTS} messages wait for ${link.name} already. Tell the user.`);
    }
    // A refusal's id is made from one that the other machine chose.
    this.update(link.id, { outbox: [...link.outbox, { id: id.slice(-MAX_LETTER_ID), from, to, text }] });
    if (!this.stateOf(link).online) return `${link.name} is offline. The message waits for it: do not send it again.`;
    return `Sent to ${link.name}, where the user may have to allow it. A reply or a refusal comes as a message.`;
  }

  /** Takes back a message that waits, if this is one. */
  withdraw(letter: string): void {
    const link = this.links.find(({ outbox }) => outbox.some(({ id }) => id === letter));
    if (link) this.update(link.id, { outbox: link.outbox.filter(({ id }) => id !== letter) });
  }

  async add(url: string): Promise<Result<'link'>> {
    const { pairAsPeer } = await import('../bridge/peer');
    const linked = this.links.map(({ keys }) => keys?.hostKey);
    const keys = await pairAsPeer(url, this.parts.paths.bridge, linked);
    const link = { id: randomId(4), name: '', keys, agents: [], outbox: [] };
    this.save([...this.links, link]);
    await this.dial(link);
    await this.changes.until(() => this.links.find(({ id }) => id === link.id)?.name !== '', 5000);
    return this.describe(this.get(link.id));
  }

  async remove(id: string): Promise<void> {
    if (!this.get(id).keys) this.parts.revoke(id);
    const peer = this.peers.get(id);
    this.forget(id);
    await peer?.leave();
  }

  async exchange(id: string, { post, heard }: Args<'exchange'>, gone: AbortSignal): Promise<Result<'exchange'>> {
    if (!this.links.some((link) => link.id === id))
      this.save([...this.links, { id, name: '', agents: [], outbox: [] }]);
    this.take(id, post);
    const call = {};
    this.calls.set(id, call);
    this.changes.notify();
    const current = () => this.calls.get(id) === call;
    await this.changes.until(() => !current() || versionOf(this.postFor(id)) !== heard, gone);
    return current() ? { post: this.postFor(id), version: versionOf(this.postFor(id)) } : null;
  }

  /** The others keep the agents that they last heard of, so that messages can wait for this machine. */
  close(): void {
    this.closed = true;
    this.unfollow();
    this.calls.clear();
    for (const peer of this.peers.values()) peer.close();
  }

  private get(id: string): Link {
    const link = this.links.find((each) => each.id === id);
    if (!link) throw new Problem('That machine is no longer linked.', 'not-found');
    return link;
  }

  private async dial({ id, keys }: Link): Promise<void> {
    if (!keys) return;
    const { Peer } = await import('../bridge/peer');
    const revoked = () => {
      const news = `${this.get(id).name} has ended its link with this machine. \`baton link\` makes a new one.`;
      setTimeout(this.parts.problem(news), NEWS_LASTS).unref();
      this.attempt(() => this.forget(id));
    };
    const office = { post: () => this.postFor(id), take: (post: Post) => this.take(id, post), revoked };
    if (!this.closed) this.peers.set(id, new Peer(keys, { ...office, changed: () => this.changed() }));
  }

  private postFor(id: string): Post {
    const { outbox, taken } = this.get(id);
    return { machine: this.parts.overview.state.machine, agents: this.messages.local, letter: outbox[0], taken };
  }

  private take(id: string, { machine, agents, letter, taken }: Post): void {
    const wanted = oneLine(machine, 40).replace(/[\s@]/g, '-') || 'machine';
    this.update(id, { agents, name: this.get(id).name || freeName(wanted, this.links) });
    const link = this.get(id);
    if (taken && link.outbox[0]?.id === taken) this.update(id, { outbox: link.outbox.slice(1) });
    if (!letter || letter.id === link.taken) return;
    const from = { id: `${id}/${letter.from.id}`, name: addressOf(letter.from.name, link) };
    const message = { ...letter, id: `${id}-${letter.id}`, from, at: Date.now() };
    try {
      this.messages.receive(message);
    } catch (error) {
      // The letter comes again, until the disk takes it.
      if (!(error instanceof Problem) || error.code === 'storage') throw error;
      this.messages.refuse(message, this.parts.sessions.find(letter.to)?.record.value.name ?? letter.to, error.message);
    }
    this.update(id, { taken: letter.id });
  }

  private forget(id: string): void {
    const link = this.get(id);
    this.save(this.links.filter((other) => other !== link));
    this.peers.delete(id);
    this.calls.delete(id);
    this.messages.forget(`${id}/`);
    for (const letter of link.outbox) this.messages.refuse(letter, this.nameOf(letter.to, link), 'The link has ended.');
  }

  private nameOf(agent: string, link: Link): string {
    return addressOf(link.agents.find(({ id }) => id === agent)?.name ?? agent, link);
  }

  private update(id: string, values: Partial<Link>): void {
    const links = this.links.map((link) => (link.id === id ? { ...link, ...values } : link));
    // A status changes with every turn, and says nothing after a restart.
    const lasting = (all: Link[]) => JSON.stringify(all, (key, value) => (key === 'status' ? undefined : value));
    if (lasting(links) === lasting(this.links)) this.links = links;
    else this.save(links);
  }

  private save(links: Link[]): void {
    writeStored(this.parts.paths.links, { links });
    this.links = links;
    this.changed();
  }

  private deviceOf(id: string) {
    return this.parts.overview.state.devices.find((device) => device.id === id);
  }

  private stateOf({ id }: Link): Pick<LinkInfo, 'online' | 'trouble'> {
    return this.peers.get(id)?.state ?? { online: !!this.deviceOf(id)?.online };
  }

  private describe(link: Link): LinkInfo {
    const { id, name, keys, agents, outbox } = link;
    const names = agents.map((agent) => addressOf(agent.name, link));
    return { id, name: name || (keys?.origin ?? id), ...this.stateOf(link), agents: names, waiting: outbox.length };
  }

  private changed(): void {
    if (!this.due) this.due = setImmediate(() => ((this.due = undefined), this.closed || this.review()));
  }

  private review(): void {
    const { overview, sessions } = this.parts;
    for (const { id, keys } of this.links) if (!keys && !this.deviceOf(id)) this.attempt(() => this.forget(id));
    const links = this.links.map((link) => this.describe(link));
    if (!isDeepStrictEqual(links, overview.state.links)) overview.dispatch({ type: 'set', values: { links } });
    const waiting = this.links
      .filter((link) => !this.stateOf(link).online)
      .flatMap((link) => link.outbox.map((letter) => ({ ...letter, to: this.nameOf(letter.to, link) })));
    const before = this.senders;
    this.senders = waiting.map(({ from }) => from.id);
    for (const id of new Set([...before, ...this.senders])) {
      const own = waiting.filter(({ from }) => from.id === id);
      sessions.find(id)?.requests.showMail({
        unsent: own.map(({ from, ...letter }) => ({ ...letter, by: from.name, state: 'queued' })),
      });
    }
    for (const peer of this.peers.values()) peer.sync();
    this.changes.notify();
  }

  private attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.parts.problem(error);
    }
  }
}
