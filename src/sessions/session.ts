import type { AgentEntry, Driver, History, Launch, Report, Setup } from '../agents/adapter';
import type { Agents } from '../agents/agents';
import { ownAgent } from '../agents/catalog';
import { Changes } from '../agents/changes';
import type { Args, Size } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { isLive, type Abilities, type Session as Summary, type Status } from '../protocol/overview';
import type { Env } from '../system/environment';
import { inTurn } from '../system/in-turn';
import type { Log } from '../system/log';
import type { Paths } from '../system/paths';
import { BranchWatch } from '../workspace/branch';
import { placeOf } from '../workspace/worktree-note';
import { Turns } from './changes/turns';
import { Journal } from './journal';
import { Overdue } from './overdue';
import { realFolder } from './projects';
import { Queue } from './queue';
import type { Ending, RecordFile, SessionRecord } from './record';
import { reportTo } from './report';
import { Requests } from './requests';
import { CUT_OFF, Runner, type Extras } from './runner';
import { SessionTimeline } from './timeline';

const PLAIN: Abilities = { prompt: true, terminal: true, handover: false, images: false, steer: false, outside: false };

export interface SessionContext {
  paths: Paths;
  agents: Agents;
  log: Log;
  /** Shows it to the user, until the result is called. */
  problem(error: unknown): () => void;
  /** Baton's MCP server for the launch with this token. */
  mcpFor(token: string): Promise<Launch['mcp']> | undefined;
  /** Throws if one more live session would be too many. */
  admit(): void;
  /** Its set-up command has ended well. */
  prepared(session: Session): void;
  /** The session's summary may have changed. */
  changed(session: Session): void;
}

/** What a session is given in memory only, since it may hold secrets. */
export interface Secrets {
  /** From `baton run`. */
  env?: Env;
  password?: string;
}

/** One session: its stored record, its timeline, its queue, and the agent that runs in it. Starts and stops take turns. */
export class Session {
  readonly queue: Queue;
  readonly runner: Runner;
  readonly worktree: Summary['worktree'];
  readonly turns: Turns;
  readonly requests: Requests;
  readonly timeline: SessionTimeline;
  readonly journal: Journal;
  private readonly overdue: Overdue;
  private readonly branch: BranchWatch;
  private readonly changes = new Changes();
  private adopted: Promise<unknown> | undefined;
  private restored: Promise<void> | undefined;
  private disposed = false;
  private seen = { looked: false, attended: false };
  private turn: string | null = null;
  private status: Status;
  private since: number;

  constructor(
    readonly id: string,
    readonly record: RecordFile,
    private readonly context: SessionContext,
    private secrets: Secrets = {},
  ) {
    this.journal = new Journal(record.folder, context.problem);
    this.timeline = new SessionTimeline(id, () => this.history(), this.journal);
    this.turns = new Turns(this, context, () => this.changed());
    this.requests = new Requests(this, this.changes, () => this.changed());
    this.overdue = new Overdue(this.timeline);
    this.queue = new Queue(record, this.timeline, this.turns, () => this.changed(), this.changes);
    const mcpFor = (token: string) => (this.takesMessages ? context.mcpFor(token) : undefined);
    this.runner = new Runner(context.paths, record, (ending, asked) => this.end(ending, asked), mcpFor);
    this.status = record.value.ended?.status ?? 'starting';
    this.since = record.value.ended?.at ?? Date.now();
    this.branch = new BranchWatch(record.value.cwd, () => this.changed());
    this.worktree = placeOf(context.paths.worktrees, record.value.cwd);
  }

  get live(): boolean {
    return isLive({ status: this.status });
  }

  /** A terminal program would take a message for a command. */
  get takesMessages(): boolean {
    const { agent, task, outside } = this.record.value;
    return !task && !outside && !!this.context.agents.find(agent)?.chat;
  }

  get summary(): Summary {
    const { name, title, agent, task, cwd, createdAt, launch, ended, unread, archived, halted } = this.record.value;
    const { id, status, since, turn, timeline } = this;
    const facts = { id, name, title, cwd, createdAt, launch, unread, archived, halted, status, since, turn };
    return {
      ...facts,
      agent: task ? 'shell' : agent,
      branch: this.branch.name,
      requests: this.requests.open,
      queued: this.record.value.queue.length,
      conversation: this.record.value.conversation?.id ?? null,
      reason: ended?.reason ?? null,
      activity: timeline.activity,
      mode: ended ? null : timeline.mode,
      can: this.can,
      worktree: this.worktree,
      prepares: this.record.value.prepares,
      durable: this.runner.durable,
      lastUndo: this.turns.lastUndo,
      // "Resume all" must not run an installer again, nor take over an agent that the user runs by hand.
      cutOff: !!ended?.cutOff && !archived && !task && !this.record.value.outside,
    };
  }

  /** The timeline. An ended session's conversation is read when it is first looked at. */
  async open(): Promise<SessionTimeline> {
    await this.adopted;
    const { conversation } = this.record.value;
    if (conversation) await (this.restored ??= this.timeline.restore(conversation.id).then(() => this.queue.confirm()));
    this.changed();
    return this.timeline;
  }

  /** For a session that a new host finds on disk: one that ran in tmux is adopted, and any other was cut off. */
  recover(): void {
    if (this.record.value.ended) return;
    if (!this.runner.recall()) return this.end(CUT_OFF, true);
    this.adopted = inTurn(this, () => this.run((...how) => this.runner.adopt(...how))).catch(this.context.problem);
    this.requests.adopting(this.adopted);
  }

  /** The first launch. A failure ends the session, which then says why. */
  start(setup: Setup, size?: Size, extras?: Extras): Promise<void> {
    void this.runner.screen(size);
    return inTurn(this, () => this.launch(setup, extras));
  }

  restart(launch: string, { env, ...extras }: Extras & Secrets = {}, values?: Partial<SessionRecord>): Promise<void> {
    return inTurn(this, async () => {
      const { agent, profile, task, cwd, launch: current } = this.record.value;
      if (launch !== current) return;
      // Nothing would list or stop an agent that started now.
      if (this.disposed) throw new Problem("That session has been removed, or Baton's host is stopping.", 'no-session');
      if (this.live && this.can.outside) throw new Problem('This agent runs outside Baton. Use "Continue here".');
      realFolder(cwd);
      if (!this.live) this.context.admit();
      // The login shell takes a while, and the old agent must not be given a prompt meanwhile that its end cuts off.
      const held = !this.queue.sending;
      if (held) this.queue.freeze();
      const setup = await this.context.agents
        .setup(agent, { profile, task, env: env ?? this.secrets.env })
        .catch((error: unknown) => {
          if (held && this.runner.driver) this.queue.connect(this.runner.driver, () => this.can);
          throw error;
        });
      if (env) this.secrets = { ...this.secrets, env };
      await this.halt('Restarted.');
      this.record.commit({ ...values, launch: randomId(4), ended: null, archived: false, outside: undefined });
      (await this.runner.screen()).reset();
      await this.launch(setup, extras);
    });
  }

  /** Without `launch`, whichever one runs. */
  stop(launch?: string, reason = 'Stopped.', cutOff?: boolean): Promise<void> {
    return inTurn(this, async () => {
      if (launch === undefined || launch === this.record.value.launch) await this.halt(reason, cutOff);
    });
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    await this.stop(undefined, "Stopped with Baton's host.", true);
    await this.runner.dispose();
    await this.turns.settled();
    this.journal.close();
    this.record.close();
  }

  update(values: Partial<SessionRecord>): void {
    this.record.commit(values);
    this.changed();
  }

  prompt(args: Args<'prompt'>, by: string): void {
    if (this.can.outside)
      throw new Problem('This agent runs outside Baton. "Continue here" takes its conversation up.');
    this.queue.add(args, by);
  }

  interrupt(turn: string): void {
    // A shell has no turns, and any name means "now".
    if (!this.runner.driver || (this.agent.chat && turn !== this.turn)) return;
    if (this.can.outside) throw new Problem('This agent runs outside Baton. Interrupt it in its own terminal.');
    this.queue.setPaused(true);
    if (this.turn && this.runner.driver.state.turn) this.overdue.interrupted(this.turn, this.agent.label);
    this.runner.driver.interrupt();
  }

  async hook(payload: string, gone: AbortSignal): Promise<string> {
    await this.adopted;
    return (await this.runner.driver?.hook?.(payload, gone)) ?? '';
  }

  /** Whether a user sees this session, and whether that is in its terminal. */
  watched(looked: boolean, attended: boolean): void {
    this.seen = { looked, attended };
    this.runner.driver?.attended?.(attended);
    if (looked && this.record.value.unread) this.record.note({ unread: false });
    this.changed();
  }

  get agent(): AgentEntry {
    const { agents } = this.context;
    const { agent, task, prepares } = this.record.value;
    // An agent of the user's own may have left the config, and its program must still be adopted and stopped.
    if (this.live && !agents.find(agent)) return ownAgent(agent, 'terminal');
    if (prepares) return { ...agents.get(agent), id: 'set-up', label: 'The set-up command' };
    return task ? agents.forTask(agents.get(agent), task) : agents.get(agent);
  }

  get can(): Abilities {
    const { agent, task } = this.record.value;
    // An agent of the user's own may have left the config since.
    return { ...PLAIN, ...(!task && this.context.agents.find(agent)?.can), ...this.runner.driver?.state.can };
  }

  private async history(): Promise<History | undefined> {
    const { agent } = this;
    const { conversation, profile } = this.record.value;
    const adapter = await agent.load();
    if (!conversation || !adapter.history) return undefined;
    return adapter.history(conversation, await this.context.agents.storeSetup(agent, profile, this.secrets.env));
  }

  /** The machine slept during the last turn. Says whether that ended in an error, and then offers to continue. */
  haltForSleep(): boolean {
    // An answer that broke off may still stand behind the error, as a draft.
    if (!this.timeline.items.findLast(({ parent, cursor, error }) => !parent && (cursor || error))?.error) return false;
    if (!this.record.value.halted) this.record.note({ halted: { cause: 'sleep', resetsAt: null } });
    this.queue.setPaused(true);
    this.changed();
    return true;
  }

  /** An agent may end its turn as it stops, and would then be given the next prompt. */
  private halt(reason: string, cutOff?: boolean): Promise<void> {
    this.queue.freeze();
    return this.runner.stop(reason, cutOff);
  }

  private launch(setup: Setup, more?: Extras): Promise<void> {
    return this.run((agent, report, extras) => this.runner.start(agent, setup, report, { ...extras, ...more }));
  }

  private async run(how: (agent: AgentEntry, report: Report, extras: Extras) => Promise<Driver | undefined>) {
    const { record, timeline, queue } = this;
    const { join: url } = record.value;
    const report = reportTo(record, timeline, queue, () => this.changed());
    this.changed();
    const driver = await how(this.agent, report, {
      join: url === undefined ? url : { url, password: this.secrets.password },
    });
    if (!driver) return;
    this.context.log(`Session ${this.id}: running ${record.value.agent}${this.runner.durable ? ' in tmux' : ''}.`);
    driver.attended?.(this.seen.attended);
    queue.connect(driver, () => this.can);
  }

  private end(ending: Ending, asked: boolean): void {
    const { launch, surface, settings } = this.record.value;
    this.context.log(`Session ${this.id}: ${ending.status}.`);
    // An approved plan, or a key in the agent's own UI, may have left the mode that was chosen here.
    const mode = this.timeline.topic.state.settings.find(({ id }) => id === 'mode')?.value;
    if (mode && settings['mode'] && this.status !== 'starting') this.record.note({ settings: { ...settings, mode } });
    this.record.note({ ended: { ...ending, at: Date.now() }, surface: asked ? surface : 'chat' });
    this.timeline.stopCalls();
    this.queue.disconnect();
    if (this.record.value.prepares && !asked && ending.status === 'exited' && !ending.cutOff)
      this.context.prepared(this);
    // Leaving the agent's own UI hands the conversation back.
    if (surface === 'terminal' && !asked && ending.status === 'exited')
      this.restart(launch).catch(this.context.problem);
  }

  private changed(): void {
    const { record, status: before, turn: worked } = this;
    const { started = false } = this.runner.driver?.state ?? {};
    const turn = this.turns.update();
    const running = this.requests.open.length ? 'needs-you' : turn ? 'working' : started ? 'idle' : 'starting';
    this.status = record.value.ended?.status ?? running;
    this.turn = turn;
    this.branch.follow(this.live);
    // A turn shows as running until its last snapshot is done, which is no fault of the agent's.
    this.overdue.update(this.runner.driver?.state.turn ?? null);
    if (turn && !worked && record.value.halted) record.note({ halted: null });
    // The user has carried on in the terminal, so other agents may too.
    if (turn && !worked && record.value.paused && !record.value.queue.length) record.note({ paused: false });
    if (this.status !== before) {
      this.since = Date.now();
      const finished = this.status === 'failed' || (this.status === 'idle' && worked);
      if (finished && !this.seen.looked && !record.value.unread) record.note({ unread: true });
    }
    this.timeline.set({ queue: [...this.queue.prompts, ...this.requests.mail.unsent], paused: this.queue.paused });
    this.changes.notify();
    this.context.changed(this);
  }
}
