import type { Answer } from '../../protocol/commands';
import { messageOf } from '../../protocol/errors';
import { randomId } from '../../protocol/ids';
import type { Program } from '../../runtime/pty';
import type { AgentState, Delivery, Driver, Exit, Launch, Outgoing } from '../adapter';
import { Changes } from '../changes';
import { DialogCard } from '../dialog-card';
import { undelivered } from '../transcript';
import type { Asked } from './cards';
import type { Model } from './choices';
import { lastWords, noteLink, startUi, type Link } from './launch';
import { limitsOf, resetOf, type Limits, type RateLimits } from './limits';
import { PlanCard } from './plan-card';
import { Requests, type StartedItem } from './requests';
import type { RequestId } from './rpc';
import { Thread, type Joined, type ThreadEvent } from './thread';
import { Threads } from './threads';

type Event = ThreadEvent & Asked & { requestId: RequestId; rateLimits: RateLimits; thread?: { id: string } };

/** What Codex's own UI may show before it opens a thread, what to say about it, and after how many milliseconds. */
const OPENING: [RegExp, string, number][] = [
  [/Trust this folder\?|Do you trust/, 'Codex asks whether you trust this folder.', 0],
  [/Sign in with/, 'Codex asks you to sign in.', 0],
  [/^[›>] \d\. |enter (to )?(continue|resume)/im, 'Codex asks something before it starts.', 1000],
  [/(?:)/, 'Codex has not opened a conversation yet. Its terminal may say why.', 20_000],
];

/** Codex's app server with its own UI joined to it. The UI opens the threads, and the chat follows. */
export class CodexDriver implements Driver {
  readonly program: Driver['program'];
  private readonly ui: Program;
  private readonly threads: Threads;
  private readonly requests: Requests;
  private readonly changes = new Changes();
  private readonly dialog = new DialogCard(() => this.changed());
  private readonly plan = new PlanCard(
    () => this.launch.screen.rows().join('\n'),
    (key) => this.ui.write(key),
  );
  private thread: Thread | undefined;
  private started = false;
  private models: Model[] = [];
  private limits: Limits = [];
  private fail: (error: unknown) => void = () => {};

  constructor(
    private readonly launch: Launch,
    private readonly link: Link,
  ) {
    const { rpc, server, adopted } = link;
    this.requests = new Requests(
      rpc,
      launch.cwd,
      () => this.changed(),
      (reason) => this.lost(reason),
    );
    this.threads = new Threads(link, {
      joined: (...found) => this.enter(...found),
      changed: () => this.changed(),
      failed: (error) => this.fail(error),
    });
    rpc.onMessage = (method, params, id) => this.hear(method, params as Event, id);
    const thread = adopted?.thread ?? (server ? undefined : launch.conversation?.id);
    if (thread) this.threads.join(thread);
    if (adopted && server) void this.threads.rediscover();
    if (!adopted) noteLink(launch.scratch, link);
    this.ui = adopted?.program ?? startUi(launch, link);
    this.program = { exited: this.run(), stop: () => this.stop() };
    void this.askOffer();
  }

  get state(): AgentState {
    const asked = this.requests.of((thread) => this.threads.concerns(thread));
    const requests = [...asked, ...(this.plan.request ? [this.plan.request] : []), ...this.dialog.requests];
    return { started: this.started, turn: this.thread?.turn ?? null, requests };
  }

  async ready(signal: AbortSignal): Promise<void> {
    await this.changes.until(() => this.started && !this.threads.moving && !this.thread?.turn, signal);
  }

  async send(prompt: Outgoing): Promise<Delivery> {
    this.closePlan();
    return (await this.thread?.send(prompt)) ?? 'later';
  }

  async steer(prompt: Outgoing): Promise<Delivery> {
    return (await this.thread?.steer(prompt)) ?? 'later';
  }

  interrupt(): void {
    void this.thread?.interrupt();
  }

  async answer(request: string, answer: Answer): Promise<boolean> {
    const { thread } = this;
    const reason = answer.message?.trim() ?? '';
    if (request !== this.plan.request?.id) return this.requests.answer(request, answer);
    this.closePlan();
    if (answer.option === 'allow') await thread?.configure({ plan: 'off' });
    const text = answer.option === 'allow' ? 'Implement the plan.' : reason;
    return !text || this.say(text);
  }

  async configure(setting: string, value: string): Promise<void> {
    await this.thread?.configure({ [setting]: value });
  }

  attended(attended: boolean): void {
    this.threads.attended = attended;
  }

  private async run(): Promise<Exit> {
    const { rpc, server } = this.link;
    const unwatch = this.launch.screen.onChange(() => this.look());
    this.look();
    const failed = new Promise<Exit>((resolve) => {
      this.fail = (error) => resolve({ code: 1, error: `${messageOf(error)} Resume to try again.` });
    });
    void rpc.closed.then(() => {
      const words = server && lastWords(server);
      this.fail(`Codex's server has ended${words ? `: "${words}"` : ''}.`);
    });
    const exit = await Promise.race([this.ui.exited, failed]);
    unwatch();
    this.threads.close();
    this.dialog.show();
    this.thread?.close();
    rpc.close();
    return exit;
  }

  private async stop(): Promise<void> {
    // A server that is told to end finishes its turn first.
    if (this.link.server)
      await Promise.race([this.thread?.interrupt(), this.changes.until(() => !this.thread?.turn, 2000)]);
    await this.ui.stop();
  }

  private async askOffer(): Promise<void> {
    const { rpc } = this.link;
    // There are none without a ChatGPT account.
    rpc.call<{ rateLimits: RateLimits }>('account/rateLimits/read', {}).then(
      ({ rateLimits }) => this.showLimits(rateLimits),
      () => {},
    );
    this.models = (await rpc.call<{ data: Model[] }>('model/list', {}).catch(() => undefined))?.data ?? [];
    this.thread?.showSettings();
  }

  private showLimits(rateLimits: RateLimits): void {
    const limits = limitsOf(rateLimits);
    if (limits.length) this.launch.report.details({ usage: { limits: (this.limits = limits) } });
  }

  private async enter(joined: Joined, turn: string | null): Promise<void> {
    const { report, scratch, settings } = this.launch;
    const { rpc, first, adopted } = this.link;
    this.thread?.close();
    const thread = (this.thread = new Thread(joined, turn, {
      rpc,
      report,
      models: () => this.models,
      changed: () => this.changed(),
      limitReached: () => report.halted({ cause: 'limit', resetsAt: resetOf(this.limits) }),
    }));
    noteLink(scratch, this.link, thread.id);
    if (this.started) return;
    this.dialog.show();
    if (!adopted?.thread) await thread.configure(settings);
    if (first) await this.say(first.text, first.images);
    this.started = true;
    this.changed();
  }

  private async say(text: string, paths: string[] = []): Promise<boolean> {
    const images = paths.map((path) => ({ path, mime: '' }));
    const delivered = (await this.send({ id: randomId(), text, by: '', images })) === 'delivered';
    if (!delivered) this.lost(text);
    return delivered;
  }

  private lost(words: string): void {
    this.launch.report.timeline({ type: 'put', item: undelivered(words) });
  }

  private hear(method: string, event: Event, id?: RequestId): void {
    if (this.threads.holdsBack(() => this.hear(method, event, id))) return;
    const threadId = event.thread?.id ?? event.threadId;
    const own = threadId === this.thread?.id;
    if (threadId) this.threads.notice(threadId, method);
    if (method === 'serverRequest/resolved') this.requests.resolved(event.requestId);
    if (method === 'account/rateLimits/updated') this.showLimits(event.rateLimits);
    if (method === 'item/started') this.requests.itemStarted(event.item as StartedItem);
    if (method === 'item/completed') this.requests.itemEnded(event.item.id);
    // Any thread's item may be a subagent's, whose rollout has just appeared.
    if (id !== undefined || method === 'item/completed') this.thread?.feed.sync();
    if (id !== undefined) {
      const call = own ? this.thread?.feed.inputOf(event.itemId) : undefined;
      this.requests.add(id, method, { ...event, call }, this.threads.isSubagent(threadId));
    }
    if (own) this.thread?.hear(method, event);
    if (id !== undefined || method === 'serverRequest/resolved') this.changed();
  }

  private look(): void {
    if (this.thread) return void (this.planChanged() && this.launch.report.changed());
    const screen = this.launch.screen.rows().join('\n');
    const [, detail, delay] = OPENING.find(([shown]) => shown.test(screen)) ?? [];
    this.dialog.show(detail ? [detail, delay ?? 0] : []);
    this.changed();
  }

  private closePlan(): void {
    if (this.thread) this.thread.plan = undefined;
    this.changed();
  }

  private planChanged(): boolean {
    const { thread, plan } = this;
    const before = plan.request;
    if (thread && !plan.update(thread.turn ? undefined : thread.plan)) thread.plan = undefined;
    return plan.request !== before;
  }

  private changed(): void {
    this.planChanged();
    this.changes.notify();
    this.launch.report.changed();
  }
}
