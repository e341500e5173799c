import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Problem } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import { runProgram } from '../../runtime/run';
import { homeIn, type Env } from '../../system/environment';
import type { Past, Query, Setup } from '../adapter';
import { isTitled, type Message } from './records';

/** A reply that is unfinished after this long was cut off by a crash. */
const STILL_RUNNING = 30 * 60_000;

// Node 20 has no SQLite. OpenCode's executable is a Bun program, and so runs these scripts in milliseconds,
// where its own `db` command takes seconds and writes to the store.
const OPEN = `
  const q = await Bun.stdin.json();
  const db = new (require('bun:sqlite').Database)(q.path, { readonly: true });
  db.run('pragma busy_timeout = 3000');
  const answer = (value) => Bun.write(Bun.stdout, JSON.stringify(value));
  const parse = (data, reviver) => { try { return JSON.parse(data, reviver); } catch { return null; } };`;

const LIST = `
  const fold = (text) => text.normalize().toLowerCase();
  const wanted = fold(q.text);
  const texts = db.query(\`select case when json_valid(data) then case when data ->> 'type' = 'text'
    and data ->> 'synthetic' is not 1 then coalesce(data ->> '$.metadata.typed', data ->> 'text') end end as text
    from part where session_id = ? and text is not null order by rowid limit ?\`);
  const rows = db.query(\`select id, directory as cwd, title, time_updated as updatedAt,
    (select case when s.time_updated > ?2 then data else '' end from message where session_id = s.id
      order by time_created desc limit 1) as last
    from session s where parent_id is null and (?1 is null or id = ?1) and last is not null\`).all(q.id, q.since);
  const says = (row) => fold(row.title).includes(wanted) || texts.all(row.id, -1).some((p) => fold(p.text).includes(wanted));
  await answer(rows.filter(says).map(({ last, ...row }) => {
    const info = last && parse(last);
    const first = row.title.startsWith('New session') ? texts.get(row.id, 1)?.text.slice(0, 500) : undefined;
    return { ...row, first, running: info?.role === 'assistant' && !info.time?.completed };
  }));`;

/** Leaves out what `clip` would, except in the message or part `whole`. */
const MESSAGES = `
  const within = (max) => (key, value) =>
    typeof value !== 'string' ? value : key === 'url' && value.startsWith('data:') ? 'data:' : value.slice(0, max);
  const parts = db.query('select id, data from part where message_id = ? order by id');
  const rows = db.query(\`select id, time_created as created, data from message
    where session_id = ? and time_created <= ? order by time_created desc, id desc limit ?\`);
  await answer(rows.all(q.session, q.until, q.limit).reverse().map(({ id, created, data }) => {
    const info = parse(data, (key, value) => (key === 'diffs' ? undefined : value));
    const all = parts.all(id).map((part) => {
      const max = part.data.includes('"callID":') ? 8000 : 200001;
      const value = parse(part.data, q.whole === id || q.whole === part.id ? undefined : within(max));
      return { type: 'damaged', ...value, id: part.id, messageID: id };
    });
    const time = { ...info?.time, created };
    return { info: { ...info, id, time, sessionID: q.session }, parts: info ? all : [{ id, type: 'damaged' }] };
  }));`;

export function storePath(env: Env): string {
  const data = env['XDG_DATA_HOME'] || join(homeIn(env), '.local', 'share');
  return resolve(data, 'opencode', env['OPENCODE_DB'] || 'opencode.db');
}

async function ask<T>({ executable, env }: Setup, path: string, script: string, query: object): Promise<T[]> {
  if (!existsSync(path)) return [];
  if (!executable) throw new Problem('Only OpenCode can read its conversations. Install it again.');
  const { stdout, failure } = await runProgram(executable, ['-e', (OPEN + script).replace(/\s+/g, ' ')], {
    env: { ...env, BUN_BE_BUN: '1' },
    cwd: dirname(path),
    input: JSON.stringify({ path, ...query }),
  });
  if (!failure) return JSON.parse(stdout) as T[];
  const cause = /^\w*error: (.*)/im.exec(failure)?.[1] ?? failure;
  throw new Problem(`${path} could not be read: ${oneLine(cause, 200)}. Check that OpenCode runs and is up to date.`);
}

export async function listConversations({ id, text = '' }: Query, setup: Setup): Promise<Past[]> {
  if (!setup.executable || (id !== undefined && !id.startsWith('ses'))) return [];
  const path = storePath(setup.env);
  const query = { id: id ?? null, text: text.trim(), since: Date.now() - STILL_RUNNING };
  const rows = await ask<Past & { first?: string }>(setup, path, LIST, query);
  return rows.map(({ first, title, ...row }) => ({ ...row, path, title: isTitled(title) ? title : (first ?? title) }));
}

export const readMessages = (
  setup: Setup,
  path: string,
  query: { session: string; limit: number; until: number; whole?: string },
): Promise<Message[]> => ask(setup, path, MESSAGES, query);
