import { resolve } from 'node:path';
import { Problem } from '../protocol/errors';
import type { PastConversation, Session } from '../protocol/overview';
import { ago, oneLine } from '../protocol/text';
import { connect, find, type Connection } from './connection';
import { type Format, note, print, table } from './output';

/** A terminal shows this many, unless told otherwise. A script gets all. */
const SHOWN = 50;

export async function history(words: string[], options: Format & { cwd?: string; limit?: number }): Promise<void> {
  const host = await connect();
  const text = words.join(' ') || undefined;
  const cwd = options.cwd === undefined ? undefined : resolve(options.cwd);
  const { conversations, problems } = await host.call('history', { text, cwd, limit: options.limit });
  for (const problem of problems) note(problem);
  print(options, conversations, () => {
    if (!conversations.length) return text ? 'No conversation holds that text.' : 'No past conversations.';
    const shown = conversations.slice(0, options.limit ?? SHOWN);
    const row = (c: PastConversation) => [
      c.id,
      c.agent,
      c.running ? 'running' : ago(c.updatedAt),
      c.cwd,
      oneLine(c.title, 60),
    ];
    const more = conversations.length - shown.length;
    const rest = more ? `\n${more} more: narrow it with a text or --cwd, or raise --limit.` : '';
    return table([['ID', 'AGENT', 'LAST', 'FOLDER', 'TITLE'], ...shown.map(row)]) + rest;
  });
}

/** A session by its id or name, or else a past conversation by its id. */
export async function lookUp(host: Connection, key: string): Promise<{ session?: Session; past?: PastConversation }> {
  const { sessions } = await host.state();
  try {
    return { session: find(sessions, key, 'session', 'baton list') };
  } catch (error) {
    const [past] = /^[\w-]{20,64}$/.test(key) ? (await host.call('history', { id: key })).conversations : [];
    if (past) return { past };
    throw error instanceof Problem ? new Problem(error.message.replace(/\.$/, ' and `baton history`.')) : error;
  }
}
