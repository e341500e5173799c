import type { Item, Page } from '../../protocol/timeline';
import { watchFile } from '../../system/watch';
import type { History } from '../adapter';
import { linesBefore } from '../lines';
import { STEP_CURSOR, stepsUnder, Subagents } from '../subagents';
import { stopped, Transcript } from '../transcript';
import { baseOf, folderOf, rolloutBeside } from './store';
import { imagesOf, type Part } from './tools';
import { CodexTranslator } from './translate';

/** A fork's first page is filled up from the conversation before it, if it has fewer items than this. */
const FEW = 30;

/**
 * A conversation: its rollout, after the one that it was forked from, with each subagent's steps after their call.
 * Cursors count on from the end of that earlier rollout, so its items have the same ones in both conversations.
 */
export class Rollout implements History {
  private readonly own: Transcript<CodexTranslator>;
  private readonly base: Rollout | undefined;
  private readonly start: number;
  private cwd = '';
  /** Subagents' threads, by the call that started each. */
  private readonly threads = new Map<string, string>();

  constructor(private readonly path: string) {
    this.own = new Transcript(
      path,
      () => new CodexTranslator((this.cwd ||= folderOf(path)), (call, thread) => this.threads.set(call, thread)),
    );
    const base = baseOf(path);
    this.base = base && new Rollout(base.path);
    this.start = (this.base?.start ?? 0) + (base?.end ?? 0);
  }

  page(before?: string): Page {
    const at = before?.split(':')[0];
    if (this.base && Number(at) <= this.start) return this.base.page(at);
    const { items, older } = this.own.page(at && this.ownCursor(at));
    const withSteps = (item: Item) => [item, ...(this.stepsOf(item)?.items ?? [])];
    return this.filled({ older, items: items.map(this.placed).flatMap(withSteps) });
  }

  item(cursor: string, id: string): Item | undefined {
    const [, at = cursor, thread, place] = STEP_CURSOR.exec(cursor) ?? [];
    if (this.base && Number(at) < this.start) return this.base.item(cursor, id);
    if (thread && place) {
      const step = this.child(thread)?.transcript.item(place, id);
      const parent = [...this.threads].find(([, each]) => each === thread)?.[0];
      return step && { ...step, cursor, parent };
    }
    const item = this.own.item(this.ownCursor(at), id);
    if (item?.kind !== 'user' || !item.images?.some(({ data }) => !data)) return item && this.placed(item);
    // A prompt only names an image's file. The message before it, which the model got, has the picture.
    const [message] = linesBefore(this.path, Number(item.cursor));
    const { payload } = Object(message?.record) as { payload?: { content?: Part[] } };
    return this.placed({ ...item, ...imagesOf(payload?.content) });
  }

  watch(put: (item: Item) => void): { page: Page; stop(): void } {
    const followed = this.follow(() => followed.more().forEach(put));
    return followed;
  }

  /** The newest page. `changed` is called when `more` may have the items that were written since. */
  follow(changed: () => void) {
    const { page, translator, more } = this.own.follow();
    const stops = [watchFile(this.path, changed)];
    const subagents = new Subagents(
      ({ tool }) => tool?.name === 'spawn_agent',
      (call) => {
        const steps = this.stepsOf(call);
        if (steps) stops.push(watchFile(steps.path, changed));
        return steps;
      },
    );
    const { withSteps } = subagents;
    return {
      translator,
      page: this.filled({ ...page, items: page.items.map(this.placed).flatMap(withSteps) }),
      more: () => [...more().map(this.placed).flatMap(withSteps), ...subagents.more()],
      stop: () => stops.forEach((stop) => stop()),
    };
  }

  private readonly placed = (item: Item): Item => ({ ...item, cursor: String(this.start + Number(item.cursor)) });

  /** What is no cursor stays none, for the transcript to refuse. */
  private ownCursor(cursor: string): string {
    return /^\d+$/.test(cursor) ? String(Number(cursor) - this.start) : cursor;
  }

  private filled(page: Page): Page {
    if (page.older || !this.base) return page;
    if (page.items.length >= FEW) return { ...page, older: true };
    const { items, older } = this.base.page(String(this.start));
    return { older, items: [...items.map(stopped), ...page.items] };
  }

  private child(thread: string | undefined) {
    const path = thread && rolloutBeside(this.path, thread);
    return path ? { path, transcript: new Transcript(path, () => new CodexTranslator(this.cwd)) } : undefined;
  }

  private stepsOf(call: Item) {
    const thread = this.threads.get(call.id);
    const child = this.child(thread);
    if (!thread || !child) return undefined;
    const { page, more } = child.transcript.follow();
    const steps = (items: Item[]) => items.filter(({ kind }) => kind !== 'user');
    return { path: child.path, ...stepsUnder(call, thread, steps(page.items), () => steps(more())) };
  }
}
