import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { shortPath } from '../../agents/calls';
import type { Result } from '../../protocol/commands';
import { randomId } from '../../protocol/ids';
import type { Overview, OverviewAction, Session as Summary } from '../../protocol/overview';
import type { Topic } from '../../protocol/topic';
import { isBad, isPending, verdictText, type Headline, type Verdict } from '../../protocol/verdict';
import { contentOf } from '../../workspace/snapshots/compare';
import type { Session } from '../session';
import type { TurnChanges } from '../turn-events';
import { Judge } from './judge';
import { Tasks } from './tasks';
import { afterUndos, readVerdicts } from './verdicts';
import { Windows } from './windows';

const NO_VERDICT = { text: '', pending: false, bad: false };
const wordsFor = (verdict: Verdict) => ({
  text: verdictText(verdict),
  pending: isPending(verdict),
  bad: isBad(verdict),
});

/** What the editor's windows know, as it concerns the sessions: verdicts, tasks and unsaved files. */
export class Desk {
  readonly windows = new Windows(() => this.markUnsaved());
  readonly tasks = new Tasks(this.windows);
  /** Of each session's newest turn, and of its turns that have not ended yet. */
  private readonly judges = new WeakMap<Session, { newest: Judge; open: Judge[] }>();
  /** The revision of each session's newest undo, which may have changed any of its verdicts. */
  private readonly undos = new WeakMap<Session, number>();
  /** Revisions follow the clock, so that they grow from one host to the next. */
  private readonly started = Date.now();
  private revision = this.started;

  constructor(private readonly overview: Topic<Overview, OverviewAction>) {
    overview.subscribe(() => this.markUnsaved());
  }

  verdicts(session: Session, since = 0): Result<'verdicts'> {
    const found = readVerdicts(session.journal, since < (this.undos.get(session) ?? 0) ? 0 : since, this.started);
    return { verdicts: afterUndos(found, session.record.folder), revision: this.revision };
  }

  undid(session: Session): void {
    this.judges.get(session)?.newest.overtaken.abort('An undo came first.');
    this.undos.set(session, this.revise());
    const last = this.verdicts(session).verdicts.at(-1);
    this.headline(session, last && last.undone !== 'all' && !isPending(last) ? wordsFor(last) : NO_VERDICT);
  }

  began(session: Session): void {
    const { newest: last, open = [] } = this.judges.get(session) ?? {};
    last?.overtaken.abort('The next turn began first.');
    const newest = new Judge(this, session.record.value.cwd).begin();
    this.judges.set(session, { newest, open: [...open, newest] });
    // From now on, so that the push for the turn's end waits for its verdict.
    this.headline(session, { ...NO_VERDICT, pending: true });
  }

  async ended(session: Session, changes: TurnChanges | null): Promise<void> {
    const { id, record } = session;
    const judge = this.judges.get(session)?.open.shift() ?? new Judge(this, record.value.cwd);
    if (!this.judges.has(session)) this.judges.set(session, { newest: judge, open: [] });
    const { signal } = judge.overtaken;
    const { items } = await session.open();
    // The next prompt may be there already.
    const after = items.findLast(({ kind, parent }) => !parent && !(signal.aborted && kind === 'user'))?.turn ?? '';
    const worked = changes ? changes.files.length : items.some(({ kind, turn }) => kind === 'tool' && turn === after);
    if (!worked) return signal.aborted ? undefined : this.headline(session, NO_VERDICT);

    let verdict: Verdict = {
      turn: changes?.step ?? randomId(4),
      after,
      files: changes?.files.length ?? null,
      checking: true,
      checked: 0,
      unchecked: changes?.files.filter((file) => file.after).length ?? 0,
      fresh: 0,
      unsure: 0,
      errors: [],
    };
    let noted: Verdict | undefined;
    const publish = () => {
      if (isDeepStrictEqual(verdict, noted) || !this.summary(id)) return;
      session.journal.verdicts.append({ revision: this.revise(), verdict: (noted = verdict) });
      this.headline(session, signal.aborted ? (this.summary(id)?.verdict ?? NO_VERDICT) : wordsFor(verdict));
    };
    const found = (values: Partial<Verdict>) => {
      verdict = { ...verdict, ...values };
      queueMicrotask(publish);
    };
    const textOf = async (content: string) => (await contentOf(await session.turns.store(), content)).text;
    const ending = { changes, found, textOf };
    found({});
    await Promise.all([judge.check(ending), judge.test(ending)]);
  }

  private revise(): number {
    return (this.revision = Math.max(this.revision + 1, Date.now()));
  }

  private summary(id: string): Summary | undefined {
    return this.overview.state.sessions.find((session) => session.id === id);
  }

  private headline({ id }: Session, words: Omit<Headline, 'revision'>): void {
    this.overview.dispatch({ type: 'update', id, values: { verdict: { ...words, revision: this.revision } } });
  }

  private markUnsaved(): void {
    const { overview } = this;
    const dirty = this.windows.unsaved;
    for (const { id, cwd, requests, unsaved: before = {} } of overview.state.sessions) {
      const unsaved: Record<string, string[]> = {};
      for (const { id: request, diff } of requests) {
        // An edit of several files lists them with commas.
        const edited = diff ? [diff.path, ...diff.path.split(', ')].map((path) => resolve(cwd, path)) : [];
        const both = dirty.filter((path) => edited.includes(path));
        if (both.length) unsaved[request] = both.map((path) => shortPath(path, cwd));
      }
      if (!isDeepStrictEqual(unsaved, before)) overview.dispatch({ type: 'update', id, values: { unsaved } });
    }
  }
}
