import * as v from 'valibot';
import { mentionOf } from '../protocol/envelope';
import { fold } from '../protocol/text';
import type { Item } from '../protocol/timeline';

/** An exchange pauses after this many messages without the user. */
export const EXCHANGE = 20;

/** What stands between two sessions. */
export const Contact = v.object({
  pair: v.array(v.string()),
  connected: v.boolean(),
  /** Messages since the user last took part. */
  count: v.number(),
  /** The id of the user's newest prompt in each session. */
  prompts: v.record(v.string(), v.string()),
});
export type Contact = v.InferOutput<typeof Contact>;

export interface Party {
  id: string;
  name: string;
  /** Empty for a session on another machine. */
  items: Item[];
}

function mentions(text: string, name: string): boolean {
  const [, ...rests] = ` ${fold(text).replace(/[\s(]+/g, ' ')}`.split(` ${fold(mentionOf(name))}`);
  return rests.some((rest) => /^('s)?[.,:;!?)]*( |$)/.test(rest));
}

/**
 * Takes in what the user has said since, on any surface: a prompt to either session starts the count again, and one that
 * names the other session connects the two.
 */
export function contactOf(known: Contact[], a: Party, b: Party): Contact {
  const fresh: Contact = { pair: [a.id, b.id], connected: false, count: 0, prompts: {} };
  const contact = structuredClone(known.find(({ pair }) => pair.includes(a.id) && pair.includes(b.id)) ?? fresh);
  for (const [{ id, items }, other] of [[a, b] as const, [b, a] as const]) {
    const said = items.filter(({ kind, parent }) => kind === 'user' && !parent);
    const newest = said.findLast(({ cursor }) => cursor)?.id;
    if (newest && newest !== contact.prompts[id]) [contact.count, contact.prompts[id]] = [0, newest];
    contact.connected ||= said.some(({ text }) => mentions(text, other.name));
  }
  return contact;
}
