import { resolve } from 'node:path';
import { Problem } from '../protocol/errors';
import type { PastConversation, Request, Session } from '../protocol/overview';
import { oneLine, reveal } from '../protocol/text';
import type { Item, Page, Timeline } from '../protocol/timeline';
import { faultText, verdictText, type Verdict } from '../protocol/verdict';
import { connect, type Connection } from './connection';
import { lookUp } from './history';
import { type Format, Misuse, print } from './output';

type Options = Format & { all?: boolean; file?: string; screen?: boolean };

export async function show(key: string | undefined, options: Options): Promise<void> {
  if (key === undefined && options.file !== undefined) return showFile(resolve(options.file), options);
  if (key === undefined || options.file !== undefined) throw new Misuse('Name a session, or a transcript with --file.');
  const host = await connect();
  const found = await lookUp(host, key);
  if (found.past && !options.screen) return showPast(host, found.past, options);
  const { id } = found.session ?? (await host.session(key));
  if (options.screen) {
    const screen = await host.call('screen', { session: id });
    return print(options, { id, screen }, () => screen);
  }
  const { state } = host.timeline(id);
  const [session, timeline] = await host.until(({ sessions }): [Session, Timeline] | undefined => {
    const now = sessions.find((s) => s.id === id);
    if (!now) throw new Problem('The session was removed. See `baton list`.');
    return state.value && [now, state.value];
  });
  const page = options.all ? await wholeSession(host, id, timeline) : timeline;
  const { verdicts } = await host.call('verdicts', { session: id });
  print(options, { ...session, ...timeline, ...page, verdicts }, () =>
    [
      `${session.name} (${[session.agent, session.status, session.mode].filter(Boolean).join(', ')}) in ${oneLine(session.cwd, 1000)}`,
      ...pageText(page, verdicts),
      ...detailsText(session, timeline),
      ...timeline.queue.map(({ id, state, text, at, message, by, to }) =>
        block(
          `[${id} ${at ? `at ${new Date(at).toLocaleString()}` : state}${to ? ` for ${to}` : message ? ` from ${by}` : ''}] `,
          text,
        ),
      ),
      ...session.requests.map((request) => requestText(id, request)),
      ...(session.reason ? [session.reason] : []),
    ].join('\n\n'),
  );
}

async function showPast(host: Connection, past: PastConversation, options: Options): Promise<void> {
  const { state } = host.timeline(past.id);
  const { items, older } = await host.until(() => state.value);
  const page = options.all ? await wholeSession(host, past.id, { items, older }) : { items, older };
  const heading = `${past.title} (${past.agent}) in ${oneLine(past.cwd, 1000)}`;
  print(options, { ...past, status: 'exited', ...page, requests: [] }, () => [heading, ...pageText(page)].join('\n\n'));
}

function detailsText({ id, halted }: Session, { todos, usage, remote }: Timeline): string[] {
  const marks = { pending: '[ ]', active: '[~]', done: '[x]' };
  const figures = [
    usage.inputTokens !== undefined && `${usage.inputTokens} tokens in, ${usage.outputTokens ?? 0} out`,
    usage.contextLeft !== undefined && `${Math.round(usage.contextLeft)}% of context left`,
    usage.cost !== undefined && `$${usage.cost.toFixed(2)}`,
    ...(usage.limits ?? []).map(({ label, usedPercent }) => `${Math.round(usedPercent)}% of ${oneLine(label)} used`),
  ];
  const cause = halted?.cause === 'sleep' ? 'Sleep' : 'A usage limit';
  return [
    todos.map(({ state, text }) => `${marks[state]} ${oneLine(text)}`).join('\n'),
    figures.filter(Boolean).join(' · '),
    remote && `Remote Control: ${remote.url ?? 'no link came'}`,
    halted && `${cause} stopped the turn: \`baton send ${id}${halted.resetsAt ? ' --at reset' : ''} continue\``,
    halted?.cause === 'limit' && `Or go on with another agent: \`baton switch ${id} AGENT\``,
  ].flatMap((text) => text || []);
}

async function showFile(path: string, options: Options): Promise<void> {
  const host = await connect();
  const read = (before?: string) => host.call('transcript', { path, before });
  const page = options.all ? await withOlder(await read(), read) : await read();
  print(options, { status: 'exited', ...page, requests: [] }, () => pageText(page).join('\n\n'));
}

async function wholeSession(host: Connection, session: string, newest: Page): Promise<Page> {
  const { items, older } = await withOlder(newest, (before) => host.call('page', { session, before }));
  for (const [index, { id, clipped, cursor }] of items.entries()) {
    if (clipped && cursor !== undefined) items[index] = await host.call('item', { session, item: id, cursor });
  }
  return { items, older };
}

async function withOlder(newest: Page, read: (before: string) => Promise<Page>): Promise<Page> {
  const pages = [newest];
  let page = newest;
  for (let before; page.older && (before = page.items[0]?.cursor) !== undefined;)
    pages.push((page = await read(before)));
  // An item on two pages keeps its first place and its newest content.
  const items = new Map(pages.reverse().flatMap(({ items }) => items.map((item) => [item.id, item] as const)));
  return { items: [...items.values()], older: page.older };
}

/** Indents the later lines under the first, so that no text can pass for another item or a request. */
const block = (lead: string, text: string) => lead + text.replace(/\r\n?|\n/g, `\n${' '.repeat(lead.length)}`);

function pageText({ items, older }: Page, verdicts: Verdict[] = []): string[] {
  const lasts = new Map(items.map((item) => [item.turn, item]));
  const judged = (item: Item) => verdicts.filter(({ after }) => lasts.get(after) === item).map(judgementText);
  const texts = items.flatMap((item) => [...itemText(item), ...judged(item)]);
  return [...(older ? ['(There is more before this: use --all.)'] : []), ...texts];
}

function judgementText(verdict: Verdict): string {
  const lines = [verdictText(verdict), verdict.reason, verdict.test?.reason, ...verdict.errors.map(faultText)];
  return block('= ', lines.flatMap((line) => (line ? oneLine(line, 1000) : [])).join('\n'));
}

function itemText({ kind, text, parent, tool, by, clipped, images = [] }: Item): string[] {
  const whole = `${'[image] '.repeat(images.length)}${text}${clipped ? ' […]' : ''}`;
  const shown: Partial<Record<string, [string, string]>> = {
    user: ['> ', whole],
    message: ['@ ', `From ${by}:\n${whole}`],
    assistant: ['● ', whole],
    thinking: ['~ ', oneLine(text)],
    tool: ['$ ', `${oneLine(text)} (${tool?.state})`],
    notice: ['! ', whole],
  };
  const [mark, body] = shown[kind] ?? [];
  return body ? [block(`${parent ? '    ' : ''}${mark}`, body)] : [];
}

function requestText(session: string, request: Request): string {
  const { id, title, command, detail, diff, plan, questions = [], options } = request;
  const parts = [
    title,
    command && reveal(command),
    diff && reveal(`${diff.path}\n${diff.patch}`),
    plan,
    detail,
    ...questions.flatMap(({ text, choices }) => [text, ...choices.map((c) => `- ${c.label}: ${c.description}`)]),
  ];
  const answer = `baton answer ${session} ${id}`;
  const ways =
    request.kind === 'dialog' || request.state === 'terminal'
      ? [`baton attach ${session}`]
      : options.map((option) => {
          if (questions.length && option.id === 'allow') return answer + ' ANSWER'.repeat(questions.length);
          return `${answer} ${option.id}  # ${reveal(option.label + (option.rule ? `: ${option.rule}` : ''))}`;
        });
  return [block('? ', parts.filter(Boolean).join('\n')), '', ...ways.map((way) => block('  ', way))].join('\n');
}
