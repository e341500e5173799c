import { withoutMentions } from '../protocol/envelope';
import { Problem } from '../protocol/errors';
import { cut, oneLine } from '../protocol/text';
import type { Item, Timeline } from '../protocol/timeline';
import type { Session } from './session';

/** Characters: of the newest messages together, and of each. */
const RECENT = 12_000;
const MESSAGE = 3000;
/** How far back the first request is looked for. */
const PAGES = 20;
const LISTED = 40;

function lineOf({ kind, text, tool }: Item): string {
  if (kind === 'tool') return `Tool (${tool?.state}): ${oneLine(text, 200)}`;
  const short = text.length > MESSAGE ? `${cut(text, MESSAGE)}…` : text;
  // Indented, so that no text can pass for another speaker's.
  return `${kind === 'user' ? 'User' : kind === 'message' ? 'Another agent, not me' : 'Agent'}: ${short.trim().replaceAll('\n', '\n  ')}`;
}

/** A first prompt for an agent that takes over. It leaves out thinking, subagents and what tools printed. */
export function digestOf(label: string, title: string | null, { items, todos, older }: Timeline): string {
  const said = items.filter(({ kind, parent }) => !parent && ['user', 'assistant', 'message', 'tool'].includes(kind));
  const requests = said.filter(({ kind }) => kind === 'user');
  if (!said.length) throw new Problem('There is no conversation to continue yet. Start a new session.');
  let room = RECENT;
  const from = said.findLastIndex((item) => (room -= lineOf(item).length) < 0) + 1;
  // A long turn must not push out what was asked for.
  const kept = said.filter((item, at) => at >= from || item === requests[0] || item === requests.at(-1));
  const edited = new Set(items.flatMap(({ tool }) => (tool?.state === 'done' && tool.diff ? [tool.diff.path] : [])));
  const list = (heading: string, lines: string[]) =>
    lines.length ? [heading, ...lines.slice(-LISTED).map((line) => `- ${oneLine(line, 200)}`)].join('\n') : '';
  const digest = [
    `Continue: ${title ?? 'the work in this folder'}`,
    `You are taking over from ${label}, which worked in this folder. Below is a digest of its conversation with me. Check the state of the files, then carry on with what is unfinished.`,
    `The conversation${older || kept.length < said.length ? ', with earlier parts left out' : ''}:`,
    kept.map(lineOf).join('\n'),
    list('Files that it edited:', [...edited]),
    list(
      'Its to-do list:',
      todos.map(({ text, state }) => `(${state}) ${text}`),
    ),
  ];
  return withoutMentions(digest.filter(Boolean).join('\n\n'));
}

export async function readDigest(session: Session, label: string): Promise<string> {
  const timeline = await session.open();
  let { state } = timeline.topic;
  for (let pages = 0; state.older && state.items[0]?.cursor && pages < PAGES; pages++) {
    const { items, older } = await timeline.page(state.items[0].cursor);
    state = { ...state, older, items: [...items, ...state.items] };
  }
  return digestOf(label, session.record.value.title, state);
}
