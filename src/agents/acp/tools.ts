import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Diff } from '../../protocol/overview';
import { oneLine } from '../../protocol/text';
import type { Item, Tool } from '../../protocol/timeline';
import { shortPath } from '../calls';
import { patchOf } from '../diff';

/** All that is known of a call, from its partial updates. */
export interface Call extends ToolCallUpdate {
  diff?: Diff;
  /** The user's denial, or the end of the turn. */
  ended?: 'denied' | 'stopped';
}

const NAMES: Record<string, string> = {
  read: 'Read',
  edit: 'Edit',
  delete: 'Delete',
  move: 'Move',
  search: 'Search',
  execute: 'Run',
  fetch: 'Fetch',
};

export const textsOf = ({ content }: ToolCallUpdate): string[] =>
  (content ?? []).flatMap((part) => (part.type === 'content' && part.content.type === 'text' ? part.content.text : []));

const isOver = ({ status }: Call) => status === 'completed' || status === 'failed';

function diffOf({ content }: ToolCallUpdate, cwd: string): Diff | undefined {
  const diffs = (content ?? [])
    .filter((part) => part.type === 'diff')
    .map(({ path, oldText, newText }) => ({ path: shortPath(path, cwd), patch: patchOf(oldText ?? '', newText) }));
  if (diffs.length < 2) return diffs[0];
  const patch = diffs.map((each) => `@@ ${oneLine(each.path, 500)}\n${each.patch}`).join('\n');
  return { path: [...new Set(diffs.map(({ path }) => path))].join(', '), patch };
}

/** Kimi gives a call's input as its content. */
function inputIn(update: ToolCallUpdate): unknown {
  const [text] = textsOf(update);
  try {
    return text?.startsWith('{') ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

export function merge(call: Call | undefined, update: ToolCallUpdate, cwd: string): Call {
  const given = Object.fromEntries(Object.entries(update).filter(([, value]) => value !== null && value !== undefined));
  const merged: Call = { toolCallId: update.toolCallId, ...call, ...given, diff: diffOf(update, cwd) ?? call?.diff };
  if ((merged.status ?? 'pending') === 'pending') merged.rawInput ??= inputIn(update);
  return merged;
}

/** A command as it is, and any other input as JSON. */
export function inputOf({ rawInput, kind, title }: Call): string | undefined {
  const { command, args } = Object(rawInput) as { command?: unknown; args?: unknown };
  if (kind === 'execute' && typeof command === 'string' && !args) return command;
  if (typeof rawInput === 'string') return rawInput;
  if (Object.keys(Object(rawInput)).length) return JSON.stringify(rawInput, null, 2);
  return kind === 'execute' && title ? title : undefined;
}

function outputOf(call: Call): string | undefined {
  if (!isOver(call) && (call.status !== 'in_progress' || inputIn(call))) return undefined;
  const { rawOutput: raw } = call;
  if (textsOf(call).length || !raw) return textsOf(call).join('\n') || undefined;
  return typeof raw === 'string' ? raw : JSON.stringify(raw, null, 2);
}

export function fieldsOf(call: Call, cwd: string): Pick<Item, 'text' | 'tool'> {
  const name = call.name ?? NAMES[call.kind ?? ''] ?? 'Tool';
  const [input, output, { diff }] = [inputOf(call), outputOf(call), call];
  const state: Tool['state'] =
    call.status === 'completed' ? 'done' : (call.ended ?? (isOver(call) ? 'failed' : 'running'));
  const subject = call.kind === 'execute' ? input : diff?.path;
  const text = oneLine(subject ? `${name} ${subject}` : (call.title ?? name).replaceAll(`${cwd}/`, ''), 200);
  return { text, tool: { name, state, ...(diff ? { diff } : input && { input }), ...(output && { output }) } };
}
