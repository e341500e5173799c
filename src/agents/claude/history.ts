import { basename, join } from 'node:path';
import { cut } from '../../protocol/text';
import type { Item, Page } from '../../protocol/timeline';
import { watchFile, watchFolder } from '../../system/watch';
import { entriesOf } from '../../system/files';
import type { History, Past, Query } from '../adapter';
import { linesFrom, linesWith } from '../lines';
import { Listing, type Summary } from '../listing';
import { STEP_CURSOR, stepsUnder, Subagents } from '../subagents';
import { Transcript } from '../transcript';
import { readJson } from './home';
import { runningIn } from './state-file';
import { ClaudeTranslator } from './translate';

/** The newest title is written again after every turn, so it is near the end. */
const TITLE_WITHIN = 256 * 1024;

/** A conversation: its transcript, with the steps of each subagent after the call that started it. */
export class ClaudeHistory implements History {
  private readonly main: Transcript<ClaudeTranslator>;
  private readonly folder: string;
  /** The name of each subagent's file, by the call that started it. */
  private readonly subagents = new Map<string, string>();

  constructor(private readonly path: string) {
    this.main = new Transcript(path, () => new ClaudeTranslator());
    this.folder = join(path.replace(/\.jsonl$/, ''), 'subagents');
  }

  page(before?: string): Page {
    const page = this.main.page(before?.split(':')[0]);
    return { ...page, items: page.items.flatMap((item) => [item, ...(this.childrenOf(item)?.items ?? [])]) };
  }

  item(cursor: string, id: string): Item | undefined {
    const [, , name, own] = STEP_CURSOR.exec(cursor) ?? [];
    if (!name || !own) return this.main.item(cursor, id);
    this.findSubagents();
    const item = this.child(name, [...this.subagents].find(([, file]) => file === name)?.[0]).item(own, id);
    return item && { ...item, cursor };
  }

  watch(put: (item: Item) => void): { page: Page; stop(): void } {
    const { page, more } = this.follow();
    return { page, stop: this.onChange(() => more().forEach(put)) };
  }

  onChange(changed: () => void): () => void {
    const stops = [watchFile(this.path, changed), watchFolder(this.folder, changed)];
    return () => stops.forEach((stop) => stop());
  }

  /** As `Transcript.follow`. `onOutcome` hears how each call ends, a subagent's too. */
  follow(onOutcome?: ClaudeTranslator['onOutcome']) {
    const main = this.main.follow();
    const { translator } = main;
    const subagents = new Subagents(startsSubagent, (call) => this.childrenOf(call, onOutcome));
    const page = { ...main.page, items: main.page.items.flatMap(subagents.withSteps) };
    translator.onOutcome = onOutcome;
    const more = () => {
      const steps = () => subagents.more(main.offset());
      // A subagent's last steps come before the result of its call.
      const items = [...steps(), ...main.more().flatMap(subagents.withSteps), ...steps()];
      subagents.forgetEnded();
      return items;
    };
    return { page, translator, more };
  }

  private childrenOf(call: Item, onOutcome?: ClaudeTranslator['onOutcome']) {
    if (!startsSubagent(call)) return undefined;
    if (!this.subagents.has(call.id)) this.findSubagents();
    const name = this.subagents.get(call.id);
    if (!name) return undefined;
    const { page, more, translator } = this.child(name, call.id).follow();
    translator.onOutcome = onOutcome;
    return stepsUnder(call, name, page.items, more);
  }

  private child(name: string, parent: string | undefined) {
    return new Transcript(join(this.folder, `${name}.jsonl`), () => new ClaudeTranslator(parent));
  }

  private findSubagents(): void {
    const known = new Set(this.subagents.values());
    for (const file of entriesOf(this.folder, '.meta.json')) {
      const name = basename(file, '.meta.json');
      const call = !known.has(name) && readJson<{ toolUseId: string }>(file)?.toolUseId;
      if (call) this.subagents.set(call, name);
    }
  }
}

const startsSubagent = ({ tool, parent }: Item) => !parent && (tool?.name === 'Agent' || tool?.name === 'Task');

function summarise(path: string): Summary | undefined {
  const translator = new ClaudeTranslator();
  let first: { cwd: string; text: string } | undefined;
  for (const { record } of linesFrom(path, 0, (bytes) => bytes.includes('"user"'))) {
    const { type, cwd } = (record ?? {}) as { type?: string; cwd?: unknown };
    const said = type === 'user' && translator.read(record, '').find(({ kind }) => kind === 'user');
    if (said && (first = { cwd: typeof cwd === 'string' ? cwd : '', text: said.text })) break;
  }
  if (!first) return undefined;
  const titles = [];
  for (const { record } of linesWith(path, '-title"', TITLE_WITHIN)) {
    // The user's own title stands beside the generated one.
    if (record && titles.unshift(record) > 1) break;
  }
  for (const record of titles) translator.read(record, '');
  return {
    id: basename(path, '.jsonl'),
    cwd: first.cwd,
    title: structuredClone(cut(translator.title ?? first.text, 200)),
  };
}

const listing = new Listing(summarise, () => new ClaudeTranslator());

export async function listConversations(query: Query, home: string): Promise<Past[]> {
  const files = entriesOf(join(home, 'projects')).flatMap((folder) => entriesOf(folder, `${query.id ?? ''}.jsonl`));
  const running = new Set(runningIn(home).map(({ sessionId }) => sessionId));
  // Older versions kept subagents' files beside the conversations.
  const found = await listing.list(
    files.filter((file) => !basename(file).startsWith('agent-')),
    query,
  );
  return found.map((past) => ({ ...past, running: running.has(past.id) }));
}
