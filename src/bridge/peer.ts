// The dialling end of a link. It brings the ciphers and `ws` with it, so load this file with `import()`.
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { Client } from '../client/client';
import { REMOTE_WINDOW } from '../protocol/channel';
import { messageOf, Problem } from '../protocol/errors';
import { Post } from '../protocol/links';
import type { Address } from '../seal/address';
import { dialSealed, pairSealed } from '../seal/device';
import { REVOKED } from '../seal/greeting';
import { publicKeyOf } from '../seal/host';
import { newKey } from '../seal/keys';
import { parseLink } from '../seal/link';
import { dialMachine } from './dial';
import { Store } from './store';

const TRY_AGAIN = 5000;

export type PeerKeys = Address & { deviceKey: string };

/** Takes up an invitation. `store` is the bridge's file. */
export async function pairAsPeer(url: string, store: string, linked: (string | undefined)[]): Promise<PeerKeys> {
  const { secret, session: _, ...address } = parseLink(url);
  if (address.hostKey === publicKeyOf(new Store(store).state.key)) {
    throw new Problem('This invitation is from this machine. Use it on the other one.');
  }
  if (linked.includes(address.hostKey)) throw new Problem('That machine is linked already. Unlink it first.');
  const keys = { ...address, deviceKey: newKey() };
  await pairSealed(await dialMachine(keys), keys, { secret, name: hostname(), peer: true });
  return keys;
}

interface Office {
  post(): Post;
  take(post: Post): void;
  changed(): void;
  revoked(): void;
}

/** Keeps one call open at the other machine, which answers it when it has news. So only one side need be reachable. */
export class Peer {
  private readonly client: Client;
  private trouble: string | undefined;
  private told: string | undefined;
  private heard: string | undefined;
  private open = 0;
  private closed = false;

  constructor(
    keys: PeerKeys,
    private readonly office: Office,
  ) {
    this.client = new Client({ dial: async () => dialSealed(await dialMachine(keys), keys), window: REMOTE_WINDOW });
    this.client.link.subscribe((link) => {
      if (this.closed || link.state === 'connecting') return;
      if (link.state === 'refused' && link.code === REVOKED) return office.revoked();
      this.trouble = link.state === 'refused' ? link.message : undefined;
      this.told = undefined;
      office.changed();
    });
  }

  get state(): { online: boolean; trouble?: string } {
    return { online: !this.closed && this.client.link.peek().state === 'online', trouble: this.trouble };
  }

  /** Sends this machine's post if it has changed. */
  sync(): void {
    if (!this.state.online) return;
    const post = this.office.post();
    const json = JSON.stringify(post);
    if (this.open && json === this.told) return;
    this.told = json;
    this.open++;
    void this.exchange(post).then(() => (this.open--, this.closed || this.office.changed()));
  }

  /** Has the other machine forget the link too, if it can be reached. */
  async leave(): Promise<void> {
    this.closed = true;
    await this.client.call('leave', {}).catch(() => {});
    this.close();
  }

  close(): void {
    this.closed = true;
    this.client.close();
  }

  private async exchange(post: Post): Promise<void> {
    try {
      const news = await this.client.call('exchange', { post, heard: this.heard });
      if (!news || this.closed) return;
      this.office.take(v.parse(Post, news.post));
      this.heard = news.version;
      this.trouble = undefined;
    } catch (error) {
      if (!this.state.online) return;
      this.trouble = messageOf(error);
      this.office.changed();
      await sleep(TRY_AGAIN, undefined, { ref: false });
    }
  }
}
