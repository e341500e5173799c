import type { Answer } from '../../protocol/commands';
import { randomId } from '../../protocol/ids';
import type { Program } from '../../runtime/pty';
import type { AgentState, Delivery, Driver, Launch, Outgoing } from '../adapter';
import { Changes } from '../changes';
import { DialogCard } from '../dialog-card';
import { linesFrom } from '../lines';
import { watchFile } from '../../system/watch';
import { Approvals } from './approvals';
import type { ToolEvent } from './cards';
import { Feed, type DisplayEvent } from './feed';
import { findStateFile, readActivity, type Activity } from './state-file';
import { Typist } from './typist';

/** Claude Code writes its transcript up to this long after a turn. */
const STORED_WITHIN = 1500;
/** A second Esc sooner than this would open the rewind dialog. */
const ESCAPE_GAP = 2000;

const FIRST_RUN =
  'Claude Code has not reached its prompt. It may ask you to sign in or to trust this folder. ' +
  'If it does show its prompt, its hooks are switched off (disableAllHooks), and only the terminal works.';

type HookEvent = { session_id: string; transcript_path: string; prompt_id?: string; agent_id?: string } & (
  | { hook_event_name: 'SessionStart' | 'SubagentStop' | 'StopFailure' | 'Interrupt' }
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
  private readonly unwatch = new Map<string, () => void>();
  private feed: Feed | undefined;
  private stateFile: string | undefined;
  private activity: Activity | undefined;
  private eventsRead = 0;
  /** From a prompt to the hook that ends its turn. */
  private inTurn = false;
  /** The turn is over, but tasks that it started keep Claude Code busy. */
  private background = false;
  private turn: string | null = null;
  private promptWaits = false;
  private drawn = false;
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
    this.watch('events', events);
    const unlisten = screen.onChange(() => {
      this.drawn = true;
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
      this.approvals.endAll();
      this.dialog.show(undefined);
      this.feed?.settle();
    });
  }

  get state(): AgentState {
    const { requests } = this.approvals;
    return { started: this.feed !== undefined, turn: this.turn, requests: [...requests, ...this.dialog.requests] };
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

  interrupt(): void {
    this.sync();
    if (!this.turn || (this.ownInterrupt && Date.now() - this.escapedAt < ESCAPE_GAP)) return;
    this.ownInterrupt = true;
    this.escapedAt = Date.now();
    this.program.write('\x1b');
  }

  answer(request: string, answer: Answer): Promise<boolean> {
    this.sync();
    return this.approvals.answer(request, answer);
  }

  async hook(payload: string, gone: AbortSignal): Promise<string> {
    this.sync();
    const event = JSON.parse(payload) as HookEvent;
    if (event.hook_event_name === 'PermissionRequest') return this.approvals.ask(event, gone);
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
    return this.feed !== undefined && free && !this.inTurn && !this.approvals.requests.length;
  }

  private watch(name: string, path: string): void {
    this.unwatch.get(name)?.();
    this.unwatch.set(
      name,
      watchFile(path, () => this.sync()),
    );
  }

  /** Reads all three sources, the state file first: what it says is then never newer than the events. */
  private sync(): void {
    const activity = (this.stateFile && readActivity(this.stateFile)) || this.activity;
    const wentIdle = activity === 'idle' && this.activity !== 'idle';
    if (activity !== this.activity) this.approvals.showing(activity === 'waiting');
    this.activity = activity;
    // Not every turn ends with a hook.
    if (wentIdle && this.inTurn) this.endTurn();
    for (const { complete, end, record } of linesFrom(this.events, this.eventsRead)) {
      if (!complete) break;
      this.eventsRead = end;
      if (typeof record === 'object' && record) this.handle(record as HookEvent);
    }
    this.feed?.read();
    this.changed();
  }

  private handle(event: HookEvent): void {
    switch (event.hook_event_name) {
      case 'SessionStart':
        return this.follow(event);
      case 'UserPromptSubmit': {
        const { submitted } = this.typist;
        const fromUser = !event.prompt.startsWith('<task-notification>');
        if (fromUser) this.typist.submitted = undefined;
        // A prompt that is typed during a turn shows once Claude Code has taken it up.
        if (!this.inTurn) this.feed?.submitted(event.prompt_id ?? '', event.prompt, submitted?.by);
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
        return this.endTurn();
      case 'StopFailure':
        return this.endTurn();
    }
  }

  /** `/clear` and `/resume` move the same process to another conversation. */
  private follow({ session_id: id, transcript_path: path }: HookEvent): void {
    if (this.feed?.conversation.path === path) return;
    this.feed = new Feed({ id, path }, this.launch.report, (call, outcome) => this.approvals.settle(call, outcome));
    this.watch('transcript', path);
    this.watch('state', (this.stateFile = findStateFile(path, id, this.program.pid)));
    this.activity = readActivity(this.stateFile) ?? this.activity;
  }

  private endTurn(): void {
    this.inTurn = false;
    // The transcript says how a call ended, which the end of its turn does not.
    this.feed?.read();
    this.approvals.end();
    clearTimeout(this.settleTimer);
    this.settleTimer = setTimeout(() => this.idle && this.feed?.settle(), STORED_WITHIN);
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
