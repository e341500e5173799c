import { messageOf } from '../../protocol/errors';
import { randomId } from '../../protocol/ids';
import type { Item } from '../../protocol/timeline';
import type { Delivery, Outgoing, Report } from '../adapter';
import { Changes } from '../changes';
import { settingsOf, updateFor, type Model, type ThreadSettings } from './choices';
import { Feed } from './feed';
import { Refused, type Rpc } from './rpc';
import { errorText, todosOf } from './translate';

/** How long the rollout or a notification may lag behind a reply. */
const LAG = 3000;

const STREAMS: Record<string, Item['kind']> = {
  'item/agentMessage/delta': 'assistant',
  'item/plan/delta': 'assistant',
  'item/reasoning/summaryTextDelta': 'thinking',
};

export const COMMANDS = [
  { name: 'compact', description: 'Summarise the conversation, to free context' },
  { name: 'review', description: 'Review the uncommitted changes, or what you name' },
];

export interface ThreadInfo {
  id: string;
  path: string | null;
  cwd: string;
  name: string | null;
  ephemeral: boolean;
  parentThreadId: string | null;
  /** An object for a subagent and for Codex's own side jobs. */
  source: string | object;
  status: { type: string };
}

export interface Joined extends Omit<ThreadSettings, 'effort' | 'sandboxPolicy'> {
  thread: ThreadInfo;
  reasoningEffort: string | null;
  sandbox: { type: string };
}

export interface Turn {
  id: string;
  status: string;
  error?: { codexErrorInfo?: unknown } | null;
}

/** The fields that Baton reads, of all the notifications about a thread. */
export interface ThreadEvent {
  turn: Turn;
  turnId: string;
  itemId: string;
  delta: string;
  summaryIndex: number;
  item: { id: string; type: string; text?: string };
  plan: unknown;
  threadName: string | null;
  threadSettings: ThreadSettings;
  error: { message: string };
  willRetry: boolean;
}

interface Context {
  rpc: Rpc;
  report: Report;
  models(): Model[];
  changed(): void;
  limitReached(): void;
}

/** The thread that the chat shows: its turn, its settings, and the prompts on their way to it. */
export class Thread {
  readonly id: string;
  turn: string | null;
  /** The plan that the last turn proposed. */
  plan: string | undefined;
  private settings: ThreadSettings;
  readonly feed: Feed;
  private readonly changes = new Changes();
  private readonly closed = new AbortController();
  private ended: string | undefined;
  private interrupted: string | undefined;

  constructor(
    { thread, reasoningEffort: effort, sandbox: sandboxPolicy, ...rest }: Joined,
    turn: string | null,
    private readonly context: Context,
  ) {
    this.id = thread.id;
    this.turn = turn;
    this.settings = { ...rest, effort, sandboxPolicy };
    const conversation = { id: thread.id, path: thread.path ?? '' };
    this.feed = new Feed(conversation, turn !== null, context.report, () => this.changes.notify());
    if (thread.name) context.report.title(thread.name);
    this.showSettings();
  }

  showSettings(): void {
    this.context.report.details({ commands: COMMANDS, settings: settingsOf(this.context.models(), this.settings) });
  }

  hear(method: string, event: ThreadEvent): void {
    const { report } = this.context;
    const { turnId: turn, itemId: id } = event;
    const kind = STREAMS[method];
    if (kind) return this.feed.stream({ id, kind, turn, text: event.delta });
    switch (method) {
      case 'item/reasoning/summaryPartAdded':
        return event.summaryIndex ? this.feed.stream({ id, kind: 'thinking', turn, text: '\n\n' }) : undefined;
      case 'item/completed':
        if (event.item.type === 'plan') this.plan = event.item.text;
        return event.item.type === 'userMessage' ? this.feed.dropDrafts() : undefined;
      case 'turn/started':
        return this.begin(event.turn.id);
      case 'turn/completed':
        return void this.end(event.turn);
      case 'turn/plan/updated':
        return report.details({ todos: todosOf(event.plan) });
      case 'thread/name/updated':
        return report.title(event.threadName ?? '');
      case 'thread/settings/updated':
        this.settings = event.threadSettings;
        this.showSettings();
        return this.changes.notify();
      case 'error':
        // The error that ends a turn is stored.
        if (event.willRetry)
          this.feed.stream({ id: randomId(4), kind: 'notice', turn, text: errorText(event.error.message) });
    }
  }

  /** `turn/start` would steer a turn that has begun meanwhile. */
  async send(prompt: Outgoing): Promise<Delivery> {
    if (this.turn) return 'later';
    const [, command, rest] = /^\/(compact(?=\s*$)|review\b)\s*(.*)$/s.exec(prompt.text.trim()) ?? [];
    if (!command) return this.deliver('turn/start', prompt);
    const target = rest ? { type: 'custom', instructions: rest } : { type: 'uncommittedChanges' };
    const { ended } = this;
    try {
      await (command === 'review' ? this.call('review/start', { target }) : this.call('thread/compact/start'));
    } catch (error) {
      return this.refused(error);
    }
    await this.changes.until(() => this.turn !== null || this.ended !== ended, LAG);
    return 'delivered';
  }

  async steer(prompt: Outgoing): Promise<Delivery> {
    return this.turn ? this.deliver('turn/steer', prompt, { expectedTurnId: this.turn }) : 'later';
  }

  async interrupt(): Promise<void> {
    const { turn } = this;
    if (!turn || turn === this.interrupted) return;
    this.interrupted = turn;
    await this.call('turn/interrupt', { turnId: turn }).catch(() => (this.interrupted = undefined));
  }

  async configure(wanted: Record<string, string>): Promise<void> {
    const holds = () => settingsOf([], this.settings).every(({ id, value }) => (wanted[id] ?? value) === value);
    if (holds()) return;
    await this.call('thread/settings/update', updateFor(wanted, this.settings));
    await this.changes.until(holds, LAG);
  }

  close(): void {
    this.feed.close();
    this.closed.abort();
  }

  private call<Result>(method: string, params = {}): Promise<Result> {
    return this.context.rpc.call(method, { threadId: this.id, ...params });
  }

  private async deliver(method: string, prompt: Outgoing, params = {}): Promise<Delivery> {
    const { id, text, images } = prompt;
    const input = [
      ...(text ? [{ type: 'text', text }] : []),
      ...images.map(({ path }) => ({ type: 'localImage', path })),
    ];
    this.feed.expect(prompt);
    try {
      const { turn } = await this.call<{ turn?: Turn }>(method, { ...params, input, clientUserMessageId: id });
      if (turn) this.begin(turn.id);
    } catch (error) {
      return this.refused(error);
    }
    await this.changes.until(() => this.feed.has(prompt) || !this.turn, this.closed.signal);
    return this.feed.has(prompt) ? 'delivered' : 'unconfirmed';
  }

  private refused(error: unknown): Delivery {
    this.feed.stream({ id: randomId(4), kind: 'notice', turn: '', text: messageOf(error), error: true });
    return error instanceof Refused ? 'later' : 'unconfirmed';
  }

  private begin(turn: string): void {
    if (turn === this.ended || turn === this.turn) return;
    this.turn = turn;
    this.plan = undefined;
    this.changes.notify();
    this.context.changed();
  }

  private async end({ id, status, error }: Turn): Promise<void> {
    const { turn } = this;
    this.ended = id;
    if (status !== 'completed') this.plan = undefined;
    if (status === 'interrupted' && this.interrupted !== turn) this.context.report.interrupted();
    if (error?.codexErrorInfo === 'usageLimitExceeded') this.context.limitReached();
    this.feed.sync();
    await this.changes.until(() => this.feed.hasEnded(id), LAG);
    if (this.turn !== turn || this.closed.signal.aborted) return;
    this.feed.dropDrafts();
    this.turn = null;
    this.changes.notify();
    this.context.changed();
  }
}
