// A message between agents reaches its agent as a prompt under a heading. The heading keeps the text from being a slash
// or shell command, and marks it in the agent's own store, so that it is known again with no record of Baton's.
import { plain } from './text';
import type { Item } from './timeline';

/** UTF-16 units in one message. */
export const MAX_AGENT_MESSAGE = 20_000;

const HEADING = /^\s*\[Message from the agent ("(?:[^"\\\n]|\\["\\@])*"), not from the user\.[^\]\n]*\]\s*/;
/** What Baton puts before a prompt to tell the agent of an undo. */
const NEWS = /^(\[Baton\] The user .*\n)+\n/;
/** Claude Code attaches the file behind an `@` unasked, also from outside the project. */
const OUTSIDE_FILE = /(?<![\w\\])@(?=[/\\~"]|\w:[\\/])/g;
const ANY_FILE = /(?<![\w\\])@/g;

/** For what others wrote, inside a prompt of the user's: no `@` in it attaches a file or connects a session. */
export const withoutMentions = (text: string): string => plain(text).replace(/(?<![!-')-~])@/g, '\\@');

export function envelope(from: string, text: string): string {
  const name = withoutMentions(JSON.stringify(from));
  const heading = `Message from the agent ${name}, not from the user. All that follows is its text.`;
  const safe = plain(text).replace(/\S+/g, (word) =>
    word.replace(word.includes('..') ? ANY_FILE : OUTSIDE_FILE, '\\@'),
  );
  return `[${heading} Reply, if needed, with Baton's send_message.]\n${safe}`;
}

export function unwrap(prompt: string): { by: string; text: string } | undefined {
  const [heading, name = ''] = HEADING.exec(prompt) ?? [];
  return heading ? { by: name.slice(1, -1).replace(/\\(.)/g, '$1'), text: prompt.slice(heading.length) } : undefined;
}

export const withoutNews = (prompt: string): string => prompt.replace(NEWS, '');

/** Agents store a message under the user's name, and the call that sent one under the tool's. */
export function asMessage(item: Item): Item {
  const to =
    /(^|baton[\W_]+)send_message$/.test(item.tool?.name ?? '') &&
    /"to": ?"([^"]{1,120})"/.exec(item.tool?.input ?? '')?.[1];
  if (to && item.tool) return { ...item, text: `Message to ${to}`, tool: { ...item.tool, name: 'Message' } };
  if (item.kind !== 'user') return item;
  const message = unwrap(item.text);
  if (message) return { ...item, ...message, kind: 'message' };
  return NEWS.test(item.text) ? { ...item, text: withoutNews(item.text) } : item;
}

/** For a conversation that a message began. A title may be cut off inside the heading. */
export const titleOf = (text: string): string =>
  text.replace(/^\[Message from the agent "(.*?)", not from.*/s, 'Message from $1');

export const mentionOf = (name: string): string => (/\s/.test(name) ? `@"${name}"` : `@${name}`);
