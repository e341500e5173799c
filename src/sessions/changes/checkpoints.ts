import { messageOf, Problem } from '../../protocol/errors';
import { randomId } from '../../protocol/ids';
import { oneLine } from '../../protocol/text';
import { inTurn } from '../../system/in-turn';
import { compare, describe } from '../../workspace/snapshots/compare';
import { repositoryOf, Store } from '../../workspace/snapshots/store';
import { Swap } from '../../workspace/snapshots/swap';
import { snapshot } from '../../workspace/snapshots/take';
import type { Session, SessionContext } from '../session';
import type { SessionTimeline } from '../timeline';
import { turnEvents, type TurnChanges } from '../turn-events';
import { readLedger, treesInUse, writeLedger, type Ledger, type StoredStep } from './ledger';
import { inRepository } from './turns';
import { UNNAMED, Witness } from './witness';

/** A snapshot serves a turn that begins this soon after it. */
const FRESH_FOR = 10_000;
const MAX_STEPS = 100;
export const MAX_LISTED = 5000;

const NO_GIT = 'This folder is not in a git repository, so Baton cannot show or undo changes. Run `git init` there.';

interface Taken {
  from: string;
  at: number;
  done: number;
}

/** Takes a session's snapshots, and keeps its ledger. */
export class Checkpoints {
  ledger: Ledger | undefined;
  /** Why the last turn has no snapshot. */
  fault: string | undefined;
  private store: Store | undefined;
  private prepared: Taken | undefined;
  private witness: Witness | undefined;
  private late = false;
  private closed = false;

  constructor(
    readonly session: Session,
    private readonly timeline: SessionTimeline,
    private readonly context: SessionContext,
  ) {}

  /** Runs after all earlier work. It throws where there is no git. */
  use<T>(work: (store: Store, ledger: Ledger) => Promise<T> | T): Promise<T> {
    return inTurn(this, async () => work(await this.open(), this.ledger as Ledger));
  }

  save(values: Partial<Ledger>): void {
    const ledger = { ...this.ledger, ...values } as Ledger;
    writeLedger(this.session.record.folder, ledger);
    this.ledger = ledger;
  }

  add(step: StoredStep, values: Partial<Ledger>): void {
    const steps = [...(this.ledger?.steps ?? []), step];
    this.prepared = undefined;
    const full = steps.length > MAX_STEPS * 1.2;
    this.save({ ...values, steps: full ? steps.slice(-MAX_STEPS) : steps });
    if (full) void this.sweep();
    if (!step.undo) return;
    this.session.turns.lastUndo = step.id;
    this.context.changed(this.session);
    turnEvents.emit('undid', this.session);
  }

  /** The session's first snapshot. In a new store it reads every file, so it is taken while the agent starts. */
  start(): Promise<unknown> {
    return this.quietly(async (store, { first }) => first ?? this.take(store));
  }

  prepare(): Promise<unknown> {
    return this.quietly((store) => this.take(store));
  }

  begin(typed: boolean): void {
    const { name, cwd } = this.session.record.value;
    const [began, witness] = [Date.now(), (this.witness = new Witness(name, cwd, this.timeline))];
    void this.quietly(async (store, { open, untold }) => {
      // A turn that an earlier host began goes on.
      if (open) return;
      const { from, at, done } =
        this.prepared && began < this.prepared.done + FRESH_FOR ? this.prepared : await this.take(store);
      this.prepared = undefined;
      this.late = done > began && witness.calls.size > 0;
      this.save({ open: { id: randomId(), at, from } });
      if (!typed || !untold) return;
      // The prompt went past Baton, so the news needs one of its own.
      const id = randomId();
      this.session.queue.add({ id, text: untold }, 'Baton');
      this.told(untold);
      this.session.queue.sendNow(id).catch(this.context.problem);
    });
  }

  end(): Promise<TurnChanges | undefined> {
    const { witness } = this;
    this.witness = undefined;
    const prompt = this.timeline.items.findLast(({ kind, parent }) => kind === 'user' && !parent)?.text ?? '';
    return this.quietly(async (store, { open }) => {
      if (!open) return undefined;
      try {
        const to = await store.alone(() => snapshot(store, { keepIgnored: true }));
        const { root } = store.place;
        const changes = await compare(store.git(), open.from, to, '-M', '--numstat');
        const files = changes.slice(0, MAX_LISTED).map(describe);
        const doubts =
          witness &&
          files
            .map((file): [string, string] => [file.path, witness.doubt(root, file)])
            .filter(([, why]) => why !== UNNAMED);
        const title = oneLine(prompt.replace(/^(\[Baton\] .*\n+)+/, ''), 60);
        const step = { ...open, to, title, files: changes.length, doubts, late: this.late };
        if (files.length) this.add(step, { open: undefined });
        else this.save({ open: undefined });
        return { step: open.id, root, files };
      } finally {
        // If it could not be closed, the next turn must not count as more of it.
        if (this.ledger) this.ledger.open = undefined;
      }
    }).finally(() => witness?.close());
  }

  told(text: string): void {
    const { ledger } = this;
    if (!ledger?.untold || !text.includes(ledger.untold)) return;
    ledger.untold = undefined;
    void this.quietly(async () => this.save({}));
  }

  settled(): Promise<void> {
    return inTurn(this, () => {});
  }

  async close(): Promise<void> {
    // It opens the store, so that there is one to sweep.
    await this.quietly(async () => {});
    this.closed = true;
  }

  async sweep(): Promise<void> {
    await this.store?.sweep(() => treesInUse(this.context.paths)).catch(this.context.problem);
  }

  private async take(store: Store): Promise<Taken> {
    // The time comes first, so that whatever is older was there for the snapshot to see.
    const at = Date.now();
    const from = await store.alone(() => snapshot(store));
    if (!this.ledger?.first) this.save({ first: from });
    this.fault = undefined;
    const taken = { from, at, done: Date.now() };
    // Once a turn has begun, an earlier snapshot is the safer one.
    if (!this.witness || !this.prepared) this.prepared = taken;
    return taken;
  }

  private async open(): Promise<Store> {
    if (this.closed) throw new Problem('That session has been removed.', 'no-session');
    const { folder, value } = this.session.record;
    this.ledger ??= readLedger(folder);
    if (!this.ledger) {
      if (!inRepository(value.cwd)) throw new Problem(NO_GIT, 'no-git');
      this.save({ place: await repositoryOf(value.cwd), steps: [], viewed: [] });
    }
    const { place, swap } = this.ledger as Ledger;
    this.store ??= new Store(this.context.paths.home, place);
    if (swap) {
      new Swap(place.root, swap).rollBack();
      this.save({ swap: undefined });
    }
    return this.store;
  }

  /** A failed snapshot never stops the agent. Whoever asks for the changes learns the cause. */
  private quietly<T>(work: (store: Store, ledger: Ledger) => Promise<T>): Promise<T | undefined> {
    return this.use(work).catch((error: unknown) => void (this.fault = messageOf(error)));
  }
}
