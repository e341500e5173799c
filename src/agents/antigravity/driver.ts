import type { Answer } from '../../protocol/commands';
import { Problem } from '../../protocol/errors';
import { randomId } from '../../protocol/ids';
import { plain } from '../../protocol/text';
import type { Item } from '../../protocol/timeline';
import type { Program } from '../../runtime/pty';
import { watchFile } from '../../system/watch';
import type { AgentState, Delivery, Driver, Launch, Outgoing } from '../adapter';
import { Changes } from '../changes';
import { DialogCard } from '../dialog-card';
import { clip, stopped, undelivered } from '../transcript';
import { ApprovalCard } from './approvals';
import { MODES, settingsOf } from './choices';
import { looksIdle, readApproval, readInputBox, readMode, showsMenu } from './screen';
import { transcriptOf, transcriptPath } from './store';

const SCREEN_WITHIN = 5000;
const RECEIPT_WITHIN = 20_000;
/** A turn whose screen has looked idle for this long was interrupted, for which no hook is called. */
const IDLE_AFTER = 1500;
/** The screen is read this long after output began, so that a frame is whole. */
const DRAWN_AFTER = 50;

type Followed = ReturnType<ReturnType<typeof transcriptOf>['follow']>;

/** Follows Antigravity's terminal UI through its hooks, its transcript and its screen, and drives it with keys. */
export class AntigravityDriver implements Driver {
  private readonly changes = new Changes();
  private readonly card = new ApprovalCard();
  private readonly dialog = new DialogCard(() => this.sync());
  private readonly ended = new AbortController();
  private feed: (Pick<Followed, 'more' | 'translator'> & { id: string; stop(): void }) | undefined;
  private started = false;
  private turn: string | null = null;
  private mode: string | undefined;
  private turns = 0;
  private interrupted: string | null = null;
  private promptWaits = false;
  /** The reason for a denial is on its way, ahead of the queue. */
  private explaining = false;
  /** The prompt that Enter has been pressed on, until the transcript has it. */
  private submitted: Pick<Outgoing, 'by'> | undefined;
  private drawTimer: NodeJS.Timeout | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly launch: Launch,
    readonly program: Program,
  ) {
    if (launch.conversation) this.follow(launch.conversation.id);
    if (launch.elsewhere) {
      const text = 'Antigravity cannot fork a conversation. If another agy still works in this one, end that first.';
      this.put({ id: 'elsewhere', kind: 'notice', text, turn: '' });
    }
    const unlisten = launch.screen.onChange(() => {
      this.drawTimer ??= setTimeout(() => ((this.drawTimer = undefined), this.sync()), DRAWN_AFTER);
    });
    void program.exited.then(() => {
      unlisten();
      this.sync();
      this.ended.abort();
      this.feed?.stop();
      this.dialog.show();
      for (const timer of [this.drawTimer, this.idleTimer]) clearTimeout(timer);
    });
  }

  get state(): AgentState {
    const requests = [...this.card.requests, ...this.dialog.requests];
    return { started: this.started, turn: this.turn, requests, can: { terminal: true } };
  }

  async ready(signal: AbortSignal): Promise<void> {
    this.promptWaits = true;
    this.sync();
    await this.changes.until(() => this.free && !this.explaining, signal);
    this.promptWaits = false;
    this.sync();
  }

  async send({ text, by }: Pick<Outgoing, 'text' | 'by'>): Promise<Delivery> {
    if (!this.free) return 'later';
    // The user's own keys would land in the middle of the prompt.
    const release = this.launch.screen.holdKeys();
    try {
      // A leading `!` would run a shell command. The last space closes a completion list.
      this.program.write(`\x1b[200~${plain(text).trimEnd().replace(/^!/, ' !')} \x1b[201~`);
      // Enter is never pressed unless the box is there to take it.
      if (!(await this.changes.until(() => Boolean(this.box), SCREEN_WITHIN))) return 'unconfirmed';
      const { turns } = this;
      this.submitted = { by };
      this.program.write('\r');
      const isCommand = text.trimStart().startsWith('/');
      const taken = () => this.turns > turns || (isCommand && !this.box);
      const delivered = await this.changes.until(taken, RECEIPT_WITHIN);
      if (!this.turn) this.submitted = undefined;
      return delivered ? 'delivered' : 'unconfirmed';
    } finally {
      release();
    }
  }

  interrupt(): void {
    if (!this.turn || this.interrupted === this.turn) return;
    this.interrupted = this.turn;
    this.program.write('\x1b');
  }

  async answer(request: string, { option, message }: Answer): Promise<boolean> {
    this.sync();
    const key = this.card.keyFor(request, option);
    if (!key) return false;
    this.card.mark(request, 'sending');
    const reason = option === 'deny' ? message?.trim() : undefined;
    // The turn may end with the dialog, and the queue must not get in first.
    this.explaining ||= Boolean(reason);
    this.program.write(key);
    this.sync();
    if (await this.changes.until(() => this.card.requests[0]?.id !== request, SCREEN_WITHIN)) {
      if (reason) void this.explain(reason);
      return true;
    }
    if (reason) this.explaining = false;
    this.card.mark(request, 'terminal');
    this.sync();
    throw new Problem("Antigravity's dialog did not take the answer. Give it in the terminal.", 'terminal');
  }

  async configure(setting: string, value: string): Promise<void | 'restart'> {
    if (setting !== 'mode') return 'restart';
    // The way to one mode leads through others, in which a running turn might edit unasked.
    for (let presses = 0; this.mode !== value; presses++) {
      if (presses > MODES.length || this.turn || this.box === undefined) {
        throw new Problem(
          "Antigravity's mode cannot be set now. Let its turn end, or press Shift+Tab in its terminal.",
        );
      }
      const { mode } = this;
      this.program.write('\x1b[Z');
      if (!(await this.changes.until(() => this.mode !== mode, SCREEN_WITHIN))) presses = MODES.length;
    }
  }

  /** `PreInvocation` comes before each call of the model, and `Stop`, which has `fullyIdle`, after the last. */
  async hook(payload: string): Promise<string> {
    const { conversationId: id, fullyIdle } = JSON.parse(payload) as { conversationId?: string; fullyIdle?: boolean };
    this.sync();
    if (!id || !/^[\w-]+$/.test(id)) return '';
    if (id !== this.feed?.id) {
      // A subagent calls the same hooks, and so does an `agy` that this one has started.
      if (this.turn || this.feed?.translator.subagents.has(id)) return '';
      this.follow(id);
    }
    if (fullyIdle !== undefined) this.turn = null;
    else this.turn ??= `${randomId(4)}-${this.turns++}`;
    this.sync();
    return '';
  }

  private get box(): string | undefined {
    return readInputBox(this.launch.screen);
  }

  private get free(): boolean {
    return !this.turn && this.box === '';
  }

  /** Its dialog takes no reason, so that goes as the next prompt. */
  private async explain(text: string): Promise<void> {
    const free = await this.changes.until(() => this.free, this.ended.signal);
    if (!free || (await this.send({ text, by: '' })) !== 'delivered') this.put(undelivered(text));
    this.explaining = false;
    this.sync();
  }

  /** A new or resumed conversation in its own UI shows here with that one's first prompt. */
  private follow(id: string): void {
    const path = transcriptPath(this.launch.env, id);
    const { page, more, translator } = transcriptOf(path).follow();
    translator.stopCalls();
    this.feed?.stop();
    this.feed = { id, more, translator, stop: watchFile(path, () => this.sync()) };
    this.launch.report.conversation({ id, path }, { ...page, items: page.items.map(stopped) });
    const last = page.items.at(-1);
    if (this.submitted && last?.kind === 'user') this.put(last);
  }

  private put(item: Item): void {
    const by = item.kind === 'user' ? this.submitted?.by : undefined;
    if (item.kind === 'user') this.submitted = undefined;
    this.launch.report.timeline({ type: 'put', item: by ? { ...item, by } : item });
  }

  private sync(): void {
    if (this.ended.signal.aborted) return;
    for (const item of this.feed?.more() ?? []) this.put(item);
    const rows = this.launch.screen.rows();
    this.started ||= this.box !== undefined;
    if (this.box !== undefined && readMode(rows) !== this.mode) {
      this.mode = readMode(rows);
      this.launch.report.details({ settings: settingsOf(this.launch.settings['model'], this.mode) });
    }
    this.card.show(readApproval(rows), this.feed?.translator.running ?? []);
    this.dialog.show(this.card.requests.length ? undefined : this.obstacle(rows));
    if (this.turn && looksIdle(rows)) this.idleTimer ??= setTimeout(() => this.abandonTurn(), IDLE_AFTER);
    else this.idleTimer = void clearTimeout(this.idleTimer);
    this.changes.notify();
    this.launch.report.changed();
  }

  private abandonTurn(): void {
    if (this.interrupted !== this.turn) this.launch.report.interrupted();
    this.turn = null;
    for (const item of this.feed?.translator.stopCalls() ?? []) this.put(clip(item));
    this.sync();
  }

  /** What only the terminal can settle, and how long it may last before the user is told. */
  private obstacle(rows: string[]): [string, number] | undefined {
    if (!this.started) {
      if (showsMenu(rows)) return ['Antigravity asks something first, such as whether you trust this folder.', 300];
      const detail = 'Antigravity has not reached its prompt. It may ask you to sign in or to trust this folder.';
      return rows.some(Boolean) ? [detail, 3000] : undefined;
    }
    if (this.turn) return showsMenu(rows) ? ['Antigravity shows a dialog of its own.', 1500] : undefined;
    if (this.free || !(this.promptWaits || this.explaining)) return undefined;
    return ['A prompt is waiting. Close what is open in the terminal, or send or clear the draft there.', 2000];
  }
}
