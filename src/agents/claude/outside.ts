import { existsSync } from 'node:fs';
import type { Answer } from '../../protocol/commands';
import { randomId } from '../../protocol/ids';
import { watchFile } from '../../system/watch';
import type { AgentState, Conversation, Delivery, Driver, Launch } from '../adapter';
import { Changes } from '../changes';
import { DialogCard } from '../dialog-card';
import { Approvals } from './approvals';
import type { ToolEvent } from './cards';
import { Feed } from './feed';
import { homeOf } from './home';
import { isAlive, readActivity, runningIn, type Activity } from './state-file';

/** A Claude Code that is killed leaves no trace but its absence. */
const ALIVE_EVERY = 5000;

const CAN = { prompt: false, terminal: false, images: false, outside: true };

/** Follows a Claude Code that the user started by hand, and answers its requests. It starts and ends no process. */
export class OutsideDriver implements Driver {
  readonly program: Driver['program'];
  private readonly approvals = new Approvals(() => this.changed());
  private readonly dialog = new DialogCard(() => this.changed());
  private readonly feed: Feed;
  private readonly stateFile: string;
  private activity: Activity | undefined;
  private turn: string | null = null;

  constructor(
    private readonly launch: Launch,
    conversation: Conversation,
  ) {
    const running = () => runningIn(homeOf(conversation.path)).find(({ sessionId }) => sessionId === conversation.id);
    const { path = '', pid } = running() ?? {};
    let end = () => {};
    const exited = new Promise<void>((resolve) => (end = resolve)).then(() => {
      clearInterval(timer);
      for (const stop of stops) stop();
      this.approvals.endAll();
      this.dialog.show();
      return { code: 0 };
    });
    this.program = { exited, stop: async () => end() };
    this.stateFile = path;
    this.feed = new Feed(conversation, launch.report, (call, outcome) => this.approvals.settle(call, outcome), true);
    const check = () => (this.sync(), (existsSync(path) && isAlive(pid)) || this.approvals.requests.length || end());
    const timer = setInterval(check, ALIVE_EVERY);
    const stops = [this.feed.history.onChange(() => this.sync()), ...(path ? [watchFile(path, check)] : [])];
  }

  get state(): AgentState {
    const requests = [...this.approvals.requests, ...this.dialog.requests];
    return { started: true, turn: this.turn, requests, can: CAN };
  }

  async ready(signal: AbortSignal): Promise<void> {
    await new Changes().until(() => false, signal);
  }

  async send(): Promise<Delivery> {
    return 'later';
  }

  interrupt(): void {}

  answer(request: string, answer: Answer): Promise<boolean> {
    this.sync();
    return this.approvals.answer(request, answer);
  }

  async hook(payload: string, gone: AbortSignal): Promise<string> {
    const event = JSON.parse(payload) as ToolEvent;
    this.sync();
    const reply = this.approvals.ask(event, gone);
    // Baton cannot tell whether the user is at that terminal, where a held request would look like a hang.
    this.approvals.releaseSubagents();
    return reply;
  }

  private sync(): void {
    const activity = readActivity(this.stateFile) ?? this.activity;
    if (activity !== this.activity) this.approvals.showing(activity === 'waiting');
    this.activity = activity;
    this.feed.read();
    this.changed();
  }

  private changed(): void {
    const asked = this.approvals.requests.length > 0;
    this.turn = asked || (this.activity && this.activity !== 'idle') ? (this.turn ?? randomId(4)) : null;
    const waiting = this.activity === 'waiting' && !asked;
    this.dialog.show(waiting ? ['Claude Code shows a dialog in the terminal where you started it.', 1500] : undefined);
    this.launch.report.changed();
  }
}
