import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Changes } from '../../agents/changes';
import { unwrap } from '../../protocol/envelope';
import type { Store } from '../../workspace/snapshots/store';
import type { Session, SessionContext } from '../session';
import { turnEvents } from '../turn-events';
import type { Checkpoints } from './checkpoints';

/** How long a prompt, and Enter in the terminal, wait for the snapshot before their turn. */
const PROMPT_WAITS = 30_000;
const ENTER_WAITS = 3000;

export const inRepository = (folder: string): boolean =>
  existsSync(join(folder, '.git')) || (dirname(folder) !== folder && inRepository(dirname(folder)));

/** Tells a session's checkpoints when its turns begin and end. Where there is no git, those are never loaded. */
export class Turns {
  lastUndo: string | undefined;
  /** Undefined until it is known whether the agent works. */
  private turn: string | null | undefined;
  private closing: string | null = null;
  private ending = Promise.resolve();
  private loading: Promise<Checkpoints> | undefined;
  private loaded: Checkpoints | undefined;
  private launched = false;
  private typed = false;

  constructor(
    private readonly session: Session,
    private readonly context: SessionContext,
    private readonly changed: () => void,
  ) {}

  checkpoints(): Promise<Checkpoints> {
    return (this.loading ??= import('./checkpoints').then(
      ({ Checkpoints }) => (this.loaded = new Checkpoints(this.session, this.session.timeline, this.context)),
    ));
  }

  async store(): Promise<Store> {
    return (await this.checkpoints()).use((store) => store);
  }

  /** Gives the turn to show. One lasts until its last snapshot is done, so that no later edit counts as its own. */
  update(): string | null {
    const { session, turn: before } = this;
    const live = !session.record.value.ended;
    const { started, turn = null } = session.runner.driver?.state ?? {};
    if (!this.launched && live && this.wanted) void this.checkpoints().then((all) => all.start());
    this.launched = live;
    if (turn !== before && (before !== undefined || turn || started || !live)) {
      this.turn = turn;
      // An earlier host may have left a turn open.
      if (before || !turn) this.end(before);
      if (turn) void this.begin();
    }
    return turn ?? (live ? this.closing : null);
  }

  /** Resolves once the working tree is recorded for a turn that is about to begin. */
  async prepare(typed = false): Promise<void> {
    this.typed = typed;
    if (!this.wanted || !this.context.agents.find(this.session.record.value.agent)?.chat) return;
    const changes = new Changes();
    let done = false;
    void this.checkpoints()
      .then((all) => all.prepare())
      .finally(() => ((done = true), changes.notify()));
    await changes.until(() => done, typed ? ENTER_WAITS : PROMPT_WAITS);
  }

  /** What these keys must wait for, if they may send a prompt. */
  beforeKeys(keys: string): Promise<void> | undefined {
    const sends = keys.includes('\r') && this.turn === null && !!this.session.runner.driver;
    return sends && this.wanted ? this.prepare(true) : undefined;
  }

  /** A prompt, with what the agent has yet to learn about undos. Commands and agents' messages stay as they are. */
  withNews(text: string): string {
    const news = this.loaded?.ledger?.untold;
    return news && !unwrap(text) && !/^\s*[/!]/.test(text) ? `${news}\n\n${text}` : text;
  }

  delivered(text: string): void {
    this.loaded?.told(text);
  }

  async settled(): Promise<void> {
    await (await this.loading)?.settled();
  }

  /** Runs `erase`, which deletes the session's folder, and then deletes the snapshots that only it needed. */
  async remove(erase: () => void): Promise<void> {
    const all = this.wanted ? await this.checkpoints() : undefined;
    await all?.close();
    erase();
    await all?.sweep();
  }

  private get wanted(): boolean {
    const { folder, value } = this.session.record;
    return !value.task && (inRepository(value.cwd) || existsSync(join(folder, 'changes.json')));
  }

  private async begin(): Promise<void> {
    const { typed } = this;
    this.typed = false;
    const all = this.wanted && this.checkpoints();
    void this.ending.then(() => turnEvents.emit('began', this.session));
    if (all) (await all).begin(typed);
  }

  private end(turn: string | null = null): void {
    const { wanted } = this;
    if (wanted) this.closing = turn;
    const taken = wanted ? this.checkpoints().then((all) => all.end()) : undefined;
    this.ending = Promise.resolve(taken).then((changes) => {
      if (this.closing === turn) this.closing = null;
      if (turn || changes) turnEvents.emit('ended', this.session, changes ?? null);
      if (wanted) this.changed();
    });
  }
}
