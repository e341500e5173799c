import type { Adapter, AgentEntry, Driver, Report } from '../agents/adapter';
import type { Args, Result, Size } from '../protocol/commands';
import { messageOf } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { isLive, type Session as Summary, type Status } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import type { Screen } from '../runtime/screen';
import type { Env } from '../system/environment';
import type { Log } from '../system/log';
import type { Paths } from '../system/paths';
import { branchOf } from '../workspace/branch';
import { AnswerReceipts, checkAnswer } from './answers';
import { Journal } from './journal';
import { Queue } from './queue';
import type { RecordFile, SessionRecord } from './record';
import { endingOf, prepareRun, startRun, type Setup } from './run';
import { SessionTimeline } from './timeline';

const DEFAULT_SIZE: Size = { cols: 120, rows: 40 };
const CUT_OFF = "Baton's host ended while this session ran. Resume it to carry on.";

export interface SessionContext {
  paths: Paths;
  log: Log;
  problem(error: unknown): void;
  /** The session's summary may have changed. */
  changed(session: Session): void;
}

/** One session: its stored record, its timeline and terminal, and the agent's process while one runs. */
export class Session {
  readonly queue: Queue;
  /** Proves the `session` role, for as long as this launch runs. */
  token: string | undefined;
  private readonly timelineOrEmpty: SessionTimeline;
  private readonly answers = new AnswerReceipts();
  private restored = false;
  private worked = false;
  private driver: Driver | undefined;
  private terminal: Promise<Screen> | undefined;
  /** Starts and stops take turns. */
  private lifecycle: Promise<unknown> = Promise.resolve();
  private stopReason: string | undefined;
  /** From `baton run`. It may hold secrets, so it is never stored. */
  private callerEnv: Env | undefined;
  private seen = { looked: false, attended: false };
  private status: Status;
  private since: number;
  private branch: string | null;

  constructor(
    readonly id: string,
    readonly record: RecordFile,
    private readonly agent: AgentEntry,
    private readonly adapter: Adapter,
    private readonly context: SessionContext,
  ) {
    const history = () => (record.value.conversation && adapter.history?.(record.value.conversation)) ?? undefined;
    this.timelineOrEmpty = new SessionTimeline(id, new Journal(record.folder, context.problem), history);
    const said = () => this.timeline.items.filter(({ kind, cursor }) => kind === 'user' && cursor);
    this.queue = new Queue(record, said, () => this.changed());
    this.status = record.value.ended?.status ?? 'starting';
    this.since = record.value.ended?.at ?? Date.now();
    this.branch = branchOf(record.value.cwd);
  }

  /** An ended session's conversation is read when it is first looked at. */
  get timeline(): SessionTimeline {
    const { conversation } = this.record.value;
    if (!this.restored) {
      this.restored = true;
      if (conversation) this.timelineOrEmpty.restore(conversation.id);
      this.timelineOrEmpty.set({ queue: this.queue.prompts, paused: this.queue.paused });
    }
    return this.timelineOrEmpty;
  }

  get live(): boolean {
    return isLive({ status: this.status });
  }

  get summary(): Summary {
    const { name, title, agent, cwd, createdAt, launch, ended, unread, archived, queue } = this.record.value;
    const { id, status, since, branch } = this;
    const { turn = null, requests = [] } = this.driver?.state ?? {};
    const facts = { id, name, title, agent, cwd, branch, createdAt, launch, unread, archived, queued: queue.length };
    return {
      ...facts,
      status,
      since,
      turn,
      requests,
      reason: ended?.reason ?? null,
      activity: this.timelineOrEmpty.activity,
    };
  }

  screen(size = DEFAULT_SIZE): Promise<Screen> {
    return (this.terminal ??= import('../runtime/screen').then(({ Screen }) => new Screen(size)));
  }

  /** For a session that a new host finds on disk. */
  recover(): void {
    if (!this.record.value.ended) this.end({ status: 'exited', reason: CUT_OFF });
  }

  /** The first launch. A failure ends the session, which then says why. */
  start(setup: Setup, size?: Size, callerEnv?: Env): Promise<void> {
    this.callerEnv = callerEnv;
    void this.screen(size);
    return this.serially(() => this.run(setup));
  }

  restart(launch: string, callerEnv = this.callerEnv): Promise<void> {
    return this.serially(async () => {
      if (launch !== this.record.value.launch) return;
      const setup = await prepareRun(this.context.paths, this.agent, this.record.value.cwd, callerEnv);
      this.callerEnv = callerEnv;
      await this.halt('Restarted.');
      this.record.commit({ launch: randomId(4), ended: null, archived: false });
      (await this.screen()).reset();
      await this.run(setup);
    });
  }

  /** Without `launch`, whichever one runs. */
  stop(launch?: string, reason = 'Stopped.'): Promise<void> {
    return this.serially(async () => {
      if (launch === undefined || launch === this.record.value.launch) await this.halt(reason);
    });
  }

  async dispose(): Promise<void> {
    await this.stop(undefined, "Stopped with Baton's host.");
    (await this.terminal)?.dispose();
  }

  update(values: Partial<SessionRecord>): void {
    this.record.commit(values);
    this.changed();
  }

  interrupt(turn: string): void {
    // A shell has no turns, and any name means "now".
    if (!this.driver || (this.agent.chat && turn !== this.driver.state.turn)) return;
    this.queue.setPaused(true);
    this.driver.interrupt();
  }

  answer(args: Args<'answer'>, by: string): Promise<Result<'answer'>> {
    return this.answers.once(args.id, async () => {
      const request = this.driver?.state.requests.find(({ id }) => id === args.request);
      if (!request || request.state === 'sending') return 'too-late';
      checkAnswer(request, args);
      if (!(await this.driver?.answer(request.id, args))) return 'too-late';
      if (request.item) this.timeline.answered(request.item, by);
      return 'delivered';
    });
  }

  async hook(payload: string, gone: AbortSignal): Promise<string> {
    return (await this.driver?.hook?.(payload, gone)) ?? '';
  }

  /** Whether a user sees this session, and whether that is in its terminal. */
  watched(looked: boolean, attended: boolean): void {
    this.seen = { looked, attended };
    this.driver?.attended?.(attended);
    if (looked && this.record.value.unread) this.record.note({ unread: false });
    this.changed();
  }

  private serially(step: () => Promise<void>): Promise<void> {
    const done = this.lifecycle.then(step);
    this.lifecycle = done.catch(() => {});
    return done;
  }

  private async run(setup: Setup): Promise<void> {
    const { adapter, record, context } = this;
    const screen = await this.screen();
    const token = (this.token = randomId(32));
    this.stopReason = undefined;
    this.changed();
    try {
      this.driver = await startRun({
        paths: context.paths,
        adapter,
        setup,
        record,
        token,
        screen,
        report: this.report(),
      });
    } catch (error) {
      this.end({ status: 'failed', reason: messageOf(error) });
      throw error;
    }
    context.log(`Session ${this.id}: started ${this.agent.id}.`);
    void this.driver.program.exited.then((exit) => {
      context.log(`Session ${this.id}: ended with code ${exit.code}.`);
      const reason = this.stopReason;
      this.end(reason ? { status: 'exited', reason } : endingOf(this.agent, exit, screen));
    });
    this.driver.attended?.(this.seen.attended);
    this.queue.connect(this.driver);
  }

  private async halt(reason: string): Promise<void> {
    const program = this.driver?.program;
    this.stopReason = reason;
    await program?.stop();
    await program?.exited;
  }

  private end(ending: Pick<NonNullable<SessionRecord['ended']>, 'status' | 'reason'>): void {
    this.driver = this.token = undefined;
    this.record.note({ ended: { ...ending, at: Date.now() } });
    this.timelineOrEmpty.stopCalls();
    this.queue.connect(undefined);
  }

  private report(): Report {
    const { record, timeline } = this;
    return {
      changed: () => this.changed(),
      conversation: (conversation, page) => {
        const moved = record.value.conversation?.id !== conversation.id;
        record.note({ conversation, ...(moved && { title: null }) });
        timeline.open(conversation.id, page);
        this.changed();
      },
      timeline: (action) => {
        timeline.apply(action);
        if (action.type !== 'put' || !action.item.cursor) return;
        if (action.item.kind === 'user') this.queue.confirm();
        if (action.item.kind === 'user' && !record.value.title) record.note({ title: oneLine(action.item.text, 80) });
        this.changed();
      },
      title: (title) => {
        record.note({ title: oneLine(title, 80) });
        this.changed();
      },
      interrupted: () => this.queue.setPaused(true),
    };
  }

  private changed(): void {
    const before = this.status;
    const { started = false, turn = null, requests = [] } = this.driver?.state ?? {};
    const running = requests.length ? 'needs-you' : turn ? 'working' : started ? 'idle' : 'starting';
    this.status = this.record.value.ended?.status ?? running;
    if (this.status !== before) {
      this.since = Date.now();
      this.branch = branchOf(this.record.value.cwd);
      const finished = this.status === 'failed' || (this.status === 'idle' && this.worked);
      if (finished && !this.seen.looked && !this.record.value.unread) this.record.note({ unread: true });
    }
    this.worked = turn !== null;
    if (this.restored) this.timeline.set({ queue: this.queue.prompts, paused: this.queue.paused });
    this.context.changed(this);
  }
}
