import { existsSync } from 'node:fs';
import type { Answer } from '../../protocol/commands';
import { Problem } from '../../protocol/errors';
import { randomId } from '../../protocol/ids';
import type { Program } from '../../runtime/pty';
import type { AgentState, Conversation, Delivery, Driver, Launch, Outgoing } from '../adapter';
import { Changes } from '../changes';
import { DialogCard } from '../dialog-card';
import { linesFrom } from '../lines';
import { watchFile, watchFolder } from '../../system/watch';
import { Approvals } from './approvals';
import type { ToolEvent } from './cards';
import { MODES } from './choices';
import { Feed, type DisplayEvent } from './feed';
import { Gauges, readTasks, tasksOf, type Status } from './gauges';
import { ClaudeHistory } from './history';
import { readInputBox } from './input-box';
import { AFTER_CALL, flagIn, Interjections } from './interjections';
import { findStateFile, readActivity, type Activity } from './state-file';
import { Typist } from './typist';

/** Claude Code writes its transcript up to this long after a turn. */
const STORED_WITHIN = 1500;
/** A second Esc sooner than this would open the rewind dialog. */
const ESCAPE_GAP = 2000;

const BOX_WITHIN = 3000;

const FIRST_RUN =
  'Claude Code has not reached its prompt. It may ask you to sign in or to trust this folder. ' +
  'If it does show its prompt, its hooks are switched off (disableAllHooks), and only the terminal works.';

type HookEvent = {
  session_id: string;
  transcript_path: string;
  prompt_id?: string;
  agent_id?: string;
  permission_mode?: string;
} & (
  | ({ hook_event_name: undefined } & Status)
  | { hook_event_name: 'SessionStart'; source?: string }
  | { hook_event_name: 'SubagentStop' | 'Interrupt' }
  | { hook_event_name: 'StopFailure'; error?: string }
  | { hook_event_name: 'Stop'; background_tasks?: unknown[] }
  | { hook_event_name: 'UserPromptSubmit'; prompt: string }
  | ({ hook_event_name: 'MessageDisplay' } & DisplayEvent)
  | ({ hook_event_name: 'PreToolUse'; tool_use_id: string } & ToolEvent)
  | ({ hook_event_name: 'PermissionRequest' } & ToolEvent)
);

/** Follows a running Claude Code through its hooks, its transcript and its state file. */
export class ClaudeDriver implements Driver {
  private readonly changes = new Changes();
  private readonly approvals = new Approvals(() => this.changed());
  private readonly dialog = new DialogCard(() => this.changed());
  private readonly typist: Typist;
  private readonly gauges: Gauges;
  private readonly interjections: Interjections;
  private readonly unwatch = new Map<string, () => void>();
  private feed: Feed | undefined;
  /** A fork has no file before its first prompt. Until then the session shows its original. */
  private fork: { conversation: Conversation; prompt?: Parameters<Feed['submitted']> } | undefined;
  private stateFile: string | undefined;
  private activity: Activity | undefined;
  private eventsRead = 0;
  /** From a prompt to the hook that ends its turn. */
  private inTurn = false;
  /** The turn is over, but tasks that it started keep Claude Code busy. */
  private background = false;
  /** No hook has said yet how the turn ended. One that follows may hold the queue: a usage limit, an interrupt. */
  private unexplained = false;
  private turn: string | null = null;
  private promptWaits = false;
  private drawn = false;
  private midway = false;
  private present = false;
  private escapedAt = 0;
  private ownInterrupt = false;
  private settleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly launch: Launch,
    readonly program: Program,
    private readonly events: string,
  ) {
    const { screen } = launch;
    this.typist = new Typist(screen, program, this.changes, () => this.idle);
    this.gauges = new Gauges(launch);
    this.interjections = new Interjections(flagIn(launch.scratch));
    this.watch(
      'events',
      watchFile(events, () => this.sync()),
    );
    const unlisten = screen.onChange(() => {
      this.drawn = true;
      if (this.typist.keyIsRecent || !this.gauges.mode) this.gauges.readMode();
      if (this.changes.awaited || !this.feed) this.changed();
    });
    screen.onKey = () => {
      this.typist.keyPressed();
      if (!this.typist.typing) this.approvals.releaseSubagents();
    };
    void program.exited.then(() => {
      unlisten();
      screen.onKey = undefined;
      this.sync();
      for (const stop of this.unwatch.values()) stop();
      clearTimeout(this.settleTimer);
      this.gauges.end();
      this.approvals.endAll();
      this.dialog.show(undefined);
      if (!this.fork) this.feed?.settle();
    });
  }

  get state(): AgentState {
    const { requests } = this.approvals;
    return { started: this.feed !== undefined, turn: this.turn, requests: [...requests, ...this.dialog.requests] };
  }

  /** For an adoption. Of the events so far, only the newest conversation and the running turn still matter. */
  catchUp(): this {
    const events: HookEvent[] = [];
    const ended = new Set<string | undefined>();
    for (const event of this.newEvents()) {
      // Hooks run side by side, so a turn's text can stand after its end.
      if (event.hook_event_name === 'MessageDisplay' && event.prompt_id && ended.has(event.prompt_id)) continue;
      const kept = (name: HookEvent['hook_event_name']) =>
        events.findLast((each) => each.hook_event_name === name) ?? [];
      const over = ['Stop', 'StopFailure', 'Interrupt'].includes(event.hook_event_name ?? '');
      // A hook that waits may be for a call that has been answered in the terminal meanwhile.
      if (event.hook_event_name === 'PreToolUse') this.approvals.announce(event.tool_use_id, event);
      else if (over) this.approvals.end();
      else if (event.hook_event_name === 'SubagentStop' && event.agent_id) this.approvals.end(event.agent_id);
      if (over) for (const { prompt_id } of [...events, event]) ended.add(prompt_id);
      if (over) events.splice(0, Infinity, ...[kept('SessionStart'), kept(undefined)].flat());
      if (event.hook_event_name !== 'PreToolUse' && (!over || event.hook_event_name === 'Stop')) events.push(event);
    }
    this.drawn = this.midway = true;
    for (const event of events) this.handle(event);
    this.midway = false;
    this.gauges.readMode();
    if (this.inTurn && this.activity !== 'waiting') this.approvals.end();
    if (this.activity === 'idle' && this.inTurn) this.endTurn();
    this.approvals.showing(this.activity === 'waiting');
    this.sync();
    return this;
  }

  async ready(signal: AbortSignal): Promise<void> {
    this.promptWaits = true;
    this.changed();
    await this.changes.until(() => this.typist.ready, signal);
    this.promptWaits = false;
    this.changed();
  }

  async send(prompt: Outgoing): Promise<Delivery> {
    this.sync();
    const ended = this.program.exited.then((): Delivery => 'unconfirmed');
    const delivery = await Promise.race([this.typist.send(prompt), ended]);
    this.changed();
    return delivery;
  }

  unsent(prompt: Outgoing): Promise<boolean> {
    return this.typist.unsent(prompt);
  }

  opening(message: Pick<Outgoing, 'text'>, signal: AbortSignal): Promise<Driver['send']> {
    return this.interjections.opening(message, signal);
  }

  interrupt(): void {
    this.sync();
    if (!this.turn || (this.ownInterrupt && Date.now() - this.escapedAt < ESCAPE_GAP)) return;
    this.ownInterrupt = true;
    this.escapedAt = Date.now();
    // It may put the prompt back into the box, which the screen shows only later.
    this.typist.keyPressed();
    this.program.write('\x1b');
  }

  answer(request: string, answer: Answer): Promise<boolean> {
    this.sync();
    return this.approvals.answer(request, answer);
  }

  async configure(setting: string, value: string): Promise<void | 'restart'> {
    this.sync();
    await this.changes.until(() => this.turn !== null || this.typist.ready, BOX_WITHIN);
    const box = readInputBox(this.launch.screen);
    // On its way Shift+Tab passes modes that approve calls by themselves, and in a dialog it approves the call.
    if (this.turn || !this.idle || !box || this.typist.typing) {
      throw new Problem('Claude Code takes a new setting between turns. Let this one end, or interrupt it.');
    }
    if (setting === 'mode' && (await this.cycleTo(value))) return;
    if (!box.empty || box.stashed)
      throw new Problem('This restarts Claude Code. Send or clear the draft in its terminal first.');
    // Its own commands for the rest would change the user's saved defaults.
    return 'restart';
  }

  async hook(payload: string, gone: AbortSignal): Promise<string> {
    this.sync();
    const event = JSON.parse(payload) as HookEvent;
    const name = event.hook_event_name ?? '';
    if (AFTER_CALL.includes(name)) return event.agent_id ? '' : this.interjections.take(name);
    // "Yes" in the terminal ends no hook, so one may call a new host long after its turn.
    const stale = !event.agent_id && !this.inTurn && this.activity === 'idle';
    if (event.hook_event_name === 'PermissionRequest') return stale ? '' : this.approvals.ask(event, gone);
    this.handle(event);
    this.sync();
    return '';
  }

  attended(attended: boolean): void {
    this.present = attended;
    this.changed();
  }

  private get idle(): boolean {
    const free = this.activity === 'busy' ? this.background : this.activity !== 'waiting';
    return this.feed !== undefined && free && !this.inTurn && !this.unexplained && !this.approvals.requests.length;
  }

  private watch(name: string, stop: () => void): void {
    this.unwatch.get(name)?.();
    this.unwatch.set(name, stop);
  }

  /** False if Shift+Tab does not lead to that mode. */
  private cycleTo(mode: string): Promise<boolean> {
    const now = () => (this.gauges.readMode(), this.gauges.mode);
    return this.typist.cycle('\x1b[Z', now, mode, MODES.length).finally(() => this.changed());
  }

  /** Reads all three sources, the state file first: what it says is then never newer than the events. */
  private sync(): void {
    const activity = (this.stateFile && readActivity(this.stateFile)) || this.activity;
    const wentIdle = activity === 'idle' && this.activity !== 'idle';
    if (activity !== this.activity) this.approvals.showing(activity === 'waiting');
    this.activity = activity;
    // Not every turn ends with a hook.
    if (wentIdle && this.inTurn) this.endTurn({ unexplained: true });
    for (const event of this.newEvents()) this.handle(event);
    this.readTranscript();
    this.changed();
  }

  private *newEvents(): Generator<HookEvent> {
    for (const { complete, end, record } of linesFrom(this.events, this.eventsRead)) {
      if (!complete) break;
      this.eventsRead = end;
      if (typeof record === 'object' && record) yield record as HookEvent;
    }
  }

  private handle(event: HookEvent): void {
    if (!event.agent_id) this.gauges.setMode(event.permission_mode);
    switch (event.hook_event_name) {
      case undefined:
        return this.gauges.status(event);
      case 'SessionStart':
        return this.follow(event, event.source);
      case 'UserPromptSubmit': {
        const { submitted } = this.typist;
        const fromUser = !event.prompt.startsWith('<task-notification>');
        if (fromUser) this.typist.submitted = undefined;
        // A prompt that is typed during a turn shows once Claude Code has taken it up.
        const prompt: Parameters<Feed['submitted']> = [event.prompt_id ?? '', event.prompt, submitted?.by];
        if (this.fork) this.fork.prompt = prompt;
        else if (!this.inTurn) this.feed?.submitted(...prompt);
        if (!this.inTurn) this.turn = null;
        this.inTurn = true;
        return;
      }
      case 'MessageDisplay':
        return this.feed?.displayed(event);
      case 'PreToolUse':
        if (!event.agent_id) this.background = false;
        return this.approvals.announce(event.tool_use_id, event);
      case 'SubagentStop':
        return event.agent_id ? this.approvals.end(event.agent_id) : undefined;
      case 'Interrupt':
        if (!this.ownInterrupt) this.launch.report.interrupted();
        return this.endTurn();
      case 'Stop':
        this.background = Boolean(event.background_tasks?.length);
        return this.midway ? undefined : this.endTurn();
      case 'StopFailure':
        if (event.error === 'rate_limit') this.launch.report.halted({ cause: 'limit', resetsAt: this.gauges.resetsAt });
        return this.endTurn();
    }
  }

  /** `/clear` and `/resume` move the same process to another conversation. */
  private follow({ session_id: id, transcript_path: path }: HookEvent, source?: string): void {
    if (this.feed?.conversation.path === path) return;
    if (!this.feed) void this.gauges.started();
    const original = source === 'fork' && !existsSync(path) ? (this.feed ?? this.launch).conversation : null;
    this.fork = original ? { conversation: { id, path } } : undefined;
    this.show(original ?? { id, path });
    this.stateFile = findStateFile(path, id, this.program.pid);
    this.activity = readActivity(this.stateFile) ?? this.activity;
    const tasks = tasksOf(path);
    const showTasks = () => existsSync(tasks) && this.launch.report.details({ todos: readTasks(tasks) });
    showTasks();
    this.watch('tasks', watchFolder(tasks, showTasks));
    this.watch(
      'transcript',
      new ClaudeHistory(path).onChange(() => this.sync()),
    );
    this.watch(
      'state',
      watchFile(this.stateFile, () => this.sync()),
    );
  }

  private show(conversation: Conversation): Feed {
    return (this.feed = new Feed(
      conversation,
      this.launch.report,
      (call, outcome) => this.approvals.settle(call, outcome),
      this.midway,
    ));
  }

  private readTranscript(): void {
    const { fork } = this;
    if (fork && !existsSync(fork.conversation.path)) return;
    this.fork = undefined;
    const feed = fork ? this.show(fork.conversation) : this.feed;
    if (fork?.prompt) feed?.submitted(...fork.prompt);
    feed?.read();
    if (feed?.link) this.gauges.linked(feed.link);
  }

  private endTurn({ unexplained = false } = {}): void {
    this.inTurn = false;
    this.unexplained = unexplained;
    // The transcript says how a call ended, which the end of its turn does not.
    this.readTranscript();
    this.approvals.end();
    clearTimeout(this.settleTimer);
    this.settleTimer = setTimeout(() => {
      this.unexplained = false;
      if (this.idle) this.feed?.settle();
      this.changed();
    }, STORED_WITHIN);
  }

  private changed(): void {
    const asked = this.approvals.requests.length > 0;
    const working = this.inTurn || asked || this.activity === 'busy' || (this.activity === 'waiting' && this.turn);
    if (working && !this.turn) this.ownInterrupt = false;
    this.turn = working ? (this.turn ?? randomId(4)) : null;
    if (this.present && !this.typist.typing) this.approvals.releaseSubagents();
    this.dialog.show(this.obstacle(asked));
    this.changes.notify();
    this.launch.report.changed();
  }

  /** What only the terminal can settle, and how long it may last before the user is told. */
  private obstacle(asked: boolean): [string, number] | undefined {
    if (!this.feed) return this.drawn ? [FIRST_RUN, 3000] : undefined;
    if (this.activity === 'waiting') return asked ? undefined : ['Claude Code shows a dialog of its own.', 1500];
    const obstacle = this.promptWaits && this.idle && this.typist.obstacle;
    return obstacle ? [`A prompt is waiting. ${obstacle}`, 2000] : undefined;
  }
}
