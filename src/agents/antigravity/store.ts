import { existsSync, readdirSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { cut } from '../../protocol/text';
import { homeIn, type Env } from '../../system/environment';
import type { Past, Query } from '../adapter';
import { linesBefore, linesFrom } from '../lines';
import { Listing, type Summary } from '../listing';
import { Transcript } from '../transcript';
import { AntigravityTranslator, isStep } from './translate';

const MAX_TITLE = 200;
/** Nothing marks an interrupted turn, so one that has been silent for this long counts as over. */
const SILENCE = 30 * 60_000;

export const geminiHome = (env: Env) => join(homeIn(env), '.gemini');

export const transcriptOf = (path: string) => new Transcript(path, () => new AntigravityTranslator());

export const isTranscript = (path: string) => basename(path).startsWith('transcript');

/** Newer versions write a second transcript, in which long fields are not cut. */
export function transcriptPath(env: Env, id: string): string {
  const logs = join(geminiHome(env), 'antigravity-cli', 'brain', id, '.system_generated', 'logs');
  const full = join(logs, 'transcript_full.jsonl');
  return existsSync(full) ? full : join(logs, 'transcript.jsonl');
}

const titleOf = (prompt: string) => structuredClone(cut(prompt.trim(), MAX_TITLE));

function summarise(path: string): Summary | undefined {
  for (const { record } of linesFrom(path, 0, (bytes) => bytes.includes('"USER_INPUT"'))) {
    const [said] = new AntigravityTranslator().read(record, '');
    if (said?.kind === 'user') return { id: path.split(sep).at(-4) ?? '', cwd: '', title: titleOf(said.text) };
  }
  return undefined;
}

/**
 * A transcript does not name its folder, but the log of typed prompts does. A conversation's first prompt is logged
 * before it has an id, so the prompt's text is a key too, unless it was typed in several folders.
 */
function foldersIn(log: string): Map<string, string> {
  const folders = new Map<string, string>();
  for (const { record } of linesFrom(log, 0)) {
    const { conversationId, display, workspace } = (record ?? {}) as Record<string, unknown>;
    if (typeof workspace !== 'string') continue;
    const key = typeof conversationId === 'string' && conversationId ? conversationId : titleOf(String(display));
    const clash = key !== conversationId && (folders.get(key) ?? workspace) !== workspace;
    folders.set(key, clash ? '' : workspace);
  }
  return folders;
}

/** A turn is over once the model has answered without a call, or has failed. */
function isMidTurn(path: string): boolean {
  for (const { record } of linesBefore(path, Infinity)) {
    if (!isStep(record)) continue;
    if (record.type === 'ERROR_MESSAGE' || record.status === 'ERROR') return false;
    if (record.type === 'PLANNER_RESPONSE') return Boolean(record.tool_calls?.length);
    if (record.type === 'USER_INPUT') return true;
  }
  return false;
}

const listing = new Listing(summarise, () => new AntigravityTranslator());

export async function listConversations(query: Query, env: Env): Promise<Past[]> {
  const store = join(geminiHome(env), 'antigravity-cli');
  const brain = join(store, 'brain');
  if (!existsSync(brain)) return [];
  const files = (query.id ? [query.id] : readdirSync(brain)).map((id) => transcriptPath(env, id));
  const found = await listing.list(files, query);
  const folders = found.length ? foldersIn(join(store, 'history.jsonl')) : undefined;
  return found.map((past) => ({
    ...past,
    cwd: folders?.get(past.id) ?? folders?.get(past.title) ?? '',
    running: Date.now() - past.updatedAt < SILENCE && isMidTurn(past.path),
  }));
}
