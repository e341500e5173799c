import { closeSync, constants, openSync, readSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { cut } from '../../protocol/text';
import { homeIn, type Env } from '../../system/environment';
import { entriesOf, errorCode, readText } from '../../system/files';
import type { Past, Query } from '../adapter';
import { linesFrom } from '../lines';
import { Listing, type Summary } from '../listing';
import { objectIn } from './tools';
import { CodexTranslator } from './translate';

/** The first record of a rollout. */
interface Meta {
  id: string;
  cwd: string;
  /** An object for a subagent and for Codex's own side jobs. */
  source?: string | object;
  /** A fork does not copy what came before it, but points to it. */
  history_base?: { thread_id: string; end_byte_offset: number };
}

/** A record's type lies within this many bytes of its start. */
const TYPE_WITHIN = 400;
const META_TAIL = 2048;
const ID_AND_ENDING = 36 + '.jsonl'.length;
/** Makes `open` on macOS take a shared lock. */
const O_SHLOCK = 0x10;

export const homeFor = (env: Env): string => env['CODEX_HOME'] || join(homeIn(env), '.codex');

/** Rollouts lie in a folder for each year, month and day. */
function rolloutsIn(sessions: string, ending = '.jsonl'): string[] {
  const days = [1, 2, 3].reduce((folders) => folders.flatMap((folder) => entriesOf(folder)), [sessions]);
  return days.flatMap((day) => entriesOf(day, ending));
}

/** Another thread's rollout, in the same store as `path`. */
export function rolloutBeside(path: string, thread: string): string | undefined {
  const sessions = resolve(path, '../../../..');
  if (basename(sessions) !== 'sessions') return undefined;
  const name = `${thread}.jsonl`;
  const found = entriesOf(resolve(path, '..'), name)[0] ?? rolloutsIn(sessions, name)[0];
  return found ?? entriesOf(resolve(sessions, '../archived_sessions'), name)[0];
}

export function metaOf(record: unknown): Meta | undefined {
  const { type, payload } = (record ?? {}) as { type?: string; payload?: Meta };
  return type === 'session_meta' && typeof payload?.id === 'string' ? payload : undefined;
}

/** The folder in which a rollout began, or nothing while it is still empty. */
export function folderOf(path: string): string {
  const [first] = linesFrom(path, 0);
  return String(metaOf(first?.record)?.cwd ?? '');
}

/** The rollout that this one carries on from, and up to which byte. */
export function baseOf(path: string): { path: string; end: number } | undefined {
  const [first] = linesFrom(path, 0);
  const base = metaOf(first?.record)?.history_base;
  const found = base && rolloutBeside(path, base.thread_id);
  // Ids grow with time, and a base is older. That rules out a loop.
  return found && found.slice(-ID_AND_ENDING) < path.slice(-ID_AND_ENDING)
    ? { path: found, end: base.end_byte_offset }
    : undefined;
}

function summarise(path: string): Summary | undefined {
  let meta: Meta | undefined;
  const wanted = (bytes: Buffer) => {
    const type = /"(session_meta|user_message|UserMessage)"/.exec(bytes.toString('latin1', 0, TYPE_WITHIN))?.[1];
    if (type !== 'session_meta') return type !== undefined;
    // Most of this record is the model's instructions. Only a fork needs what follows them.
    const head = bytes.toString('utf8', 0, Math.max(0, bytes.indexOf(',"base_instructions"')));
    if (head && !bytes.includes('"history_base"', -META_TAIL)) meta ??= metaOf(objectIn(`${head}}}`));
    return !meta;
  };
  for (const { record } of linesFrom(path, 0, wanted)) {
    meta ??= metaOf(record);
    if (!meta || !record) continue;
    if (typeof meta.source === 'object' && !('custom' in meta.source)) return undefined;
    const base = meta.history_base && baseOf(path);
    const text = (base && summarise(base.path)?.title) ?? new CodexTranslator().read(record, '')[0]?.text;
    if (text !== undefined) return { id: meta.id, cwd: String(meta.cwd), title: structuredClone(cut(text, 200)) };
  }
  return undefined;
}

/** Tells whether a Codex process has a thread open. Its lock file outlives a crash, but the lock does not. */
export function lockedIn(home: string): (thread: string) => boolean {
  const files = new Map(entriesOf(join(home, 'thread-writer-locks')).map((file) => [basename(file, '.lock'), file]));
  const table = process.platform === 'linux' && files.size ? readText('/proc/locks') : undefined;
  return (thread) => {
    const file = files.get(thread);
    if (!file) return false;
    let handle: number | undefined;
    try {
      if (table !== undefined) return table.includes(`:${statSync(file, { bigint: true }).ino} `);
      handle = openSync(file, process.platform === 'darwin' ? O_SHLOCK | constants.O_NONBLOCK : 'r');
      readSync(handle, Buffer.alloc(1));
      return false;
    } catch (error) {
      return errorCode(error) === 'EAGAIN' || errorCode(error) === 'EBUSY';
    } finally {
      if (handle !== undefined) closeSync(handle);
    }
  };
}

function namesIn(home: string): Map<string, string> {
  const names = new Map<string, string>();
  for (const { record } of linesFrom(join(home, 'session_index.jsonl'), 0)) {
    const { id, thread_name: name } = Object(record) as { id?: string; thread_name?: unknown };
    if (id && typeof name === 'string') names.set(id, name);
  }
  return names;
}

const listing = new Listing(summarise, () => new CodexTranslator());

export async function listConversations(query: Query, home: string): Promise<Past[]> {
  const files = rolloutsIn(join(home, 'sessions')).filter((file) => file.includes(query.id ?? ''));
  const names = namesIn(home);
  const found = await listing.list(files, query);
  const text = query.text?.trim().toLowerCase();
  if (text) {
    const all = await listing.list(files, { id: query.id });
    found.push(...all.filter(({ id }) => names.get(id)?.toLowerCase().includes(text)));
  }
  const locked = lockedIn(home);
  // A thread that was taken back to an earlier prompt goes on in a newer file.
  const newest = new Map(found.sort((a, b) => a.updatedAt - b.updatedAt).map((past) => [past.id, past]));
  return [...newest.values()].map((past) => ({
    ...past,
    title: names.get(past.id) || past.title,
    running: locked(past.id),
  }));
}
