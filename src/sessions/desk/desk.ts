import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { shortPath } from '../../agents/calls';
import type { Result } from '../../protocol/commands';
import { randomId } from '../../protocol/ids';
import type { Overview, OverviewAction, Session as Summary } from '../../protocol/overview';
import type { Topic } from '../../protocol/topic';
import { isBad, isPending, verdictText, type Headline, type Verdict } from '../../protocol/verdict';
import type { Session } from '../session';
import type { TurnChanges } from '../turn-events';
import { Judge } from './judge';
import { Tasks } from './tasks';
import { readVerdicts } from './verdicts';
import { Windows } from './windows';

export interface DeskOptions {
  overview: Topic<Overview, OverviewAction>;
  problem(error: unknown): void;
  /** The text of a file in one of the session's snapshots. */
  textOf(session: string, content: string): Promise<string | undefined>;
}

const NO_VERDICT = { text: '', pending: false, bad: false };

/** What the editor's windows know, as it concerns the sessions: verdicts, tasks and unsaved files. */
export class Desk {
  readonly windows = new Windows(() => this.markUnsaved());
  readonly tasks = new Tasks(this.windows);
  /** Of each session's newest turn, and of its turns that have not ended yet. */
  private readonly judges = new WeakMap<Session, { newest: Judge; open: Judge[] }>();
  /** Revisions follow the clock, so that they grow from one host to the next. */
  private readonly started = Date.now();
  private revision = this.started;

  constructor(private readonly options: DeskOptions) {
    options.overview.subscribe(() => this.markUnsaved());
  }

  verdicts({ journal }: Session, since = 0): Result<'verdicts'> {
    return { verdicts: readVerdicts(journal, since, this.started), revision: this.revision };
  }

  began(session: Session): void {
    const { newest: last, open = [] } = this.judges.get(session) ?? {};
    last?.overtaken.abort();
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
      this.revision = Math.max(this.revision + 1, Date.now());
      session.journal.verdicts.append({ revision: this.revision, verdict: (noted = verdict) });
      const words = { text: verdictText(verdict), pending: isPending(verdict), bad: isBad(verdict) };
      this.headline(session, signal.aborted ? (this.summary(id)?.verdict ?? NO_VERDICT) : words);
    };
    const found = (values: Partial<Verdict>) => {
      verdict = { ...verdict, ...values };
      queueMicrotask(publish);
    };
    const ending = { changes, found, textOf: (content: string) => this.options.textOf(id, content) };
    found({});
    await Promise.all([judge.check(ending), judge.test(ending)]);
  }

  private summary(id: string): Summary | undefined {
    return this.options.overview.state.sessions.find((session) => session.id === id);
  }

  private headline({ id }: Session, words: Omit<Headline, 'revision'>): void {
    this.options.overview.dispatch({ type: 'update', id, values: { verdict: { ...words, revision: this.revision } } });
  }

  private markUnsaved(): void {
    const { overview } = this.options;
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
