import { readFile } from 'node:fs/promises';
import type { RequestPermissionRequest, SessionNotification } from '@agentclientprotocol/sdk';
import type { Answer } from '../../protocol/commands';
import { Problem } from '../../protocol/errors';
import type { AgentState, Delivery, Driver, Launch, Outgoing } from '../adapter';
import { Changes } from '../changes';
import { dialogRequest } from '../dialog-card';
import type { ItemLog } from '../item-log';
import { Asks } from './asks';
import { CANCELLED, permission } from './cards';
import { CURSOR_ASKS, cursorTodos } from './cursor';
import { detailsOf } from './details';
import { causeOf, explain, isSignedOut } from './errors';
import { openSession } from './opening';
import { Processes } from './processes';
import { replayed, unknownEnd } from './replay';
import type { AcpRow } from './row';
import { change, changedBy, settingsOf, type Offer } from './settings';
import { hasPrompts, wasHandedOver } from './terminal';
import { textOf, Translator } from './translate';
import { Turns } from './turns';
import { Wire, type Listener } from './wire';

/** In milliseconds: the pause that ends a message outside a turn, and how long an exit gets to explain a closed pipe. */
const QUIET = 500;
const EXIT_PATIENCE = 5000;

/** What Grok says of the turns and requests that it shares with its own UI. */
interface GrokNotification {
  sessionId?: string;
  update?: { sessionUpdate: string; tool_call_id?: string; stop_reason?: string; agent_result?: string };
}

/** An agent in the chat, over ACP. */
export class AcpDriver implements Driver, Listener {
  state: AgentState = { started: false, turn: null, requests: [], can: { handover: false } };
  readonly program: Driver['program'];
  private readonly processes: Processes;
  private readonly changes = new Changes();
  private readonly asks = new Asks((requests) => this.set({ requests }));
  private readonly todos = cursorTodos();
  private readonly translator: Translator;
  private session: { id: string; wire: Wire; turns: Turns } | undefined;
  /** What comes before the session is open: its replay, among others. */
  private early: SessionNotification[] = [];
  private offer: Offer = {};
  private quiet: NodeJS.Timeout | undefined;

  constructor(
    private readonly launch: Launch,
    private readonly row: AcpRow,
    private readonly log: ItemLog,
  ) {
    const append = (id: string, text: string) => launch.report.timeline({ type: 'append', id, text });
    this.translator = new Translator(
      { put: (item) => log.put(item), show: (item) => log.show(item), append },
      launch.cwd,
    );
    this.processes = new Processes(launch, row);
    const exited = this.processes.exited.finally(() => {
      this.session?.turns.close();
      this.session = undefined;
    });
    this.program = { exited, stop: () => this.processes.stop() };
    // In the background, so that a session whose agent never answers can be stopped.
    this.open()
      .catch((error) => this.signIn(error))
      .catch((error) => this.processes.fail(explain(error, row)));
  }

  async ready(signal: AbortSignal): Promise<void> {
    await this.changes.until(() => this.state.started && !this.state.turn && !!this.session, signal);
  }

  async send({ text, by, images }: Outgoing): Promise<Delivery> {
    const read = await Promise.all(
      images.map(async ({ path, mime }) => ({ mime, data: await readFile(path, 'base64') })),
    );
    // A second prompt would cancel the running one, or be refused.
    if (!this.session || this.session.wire.signal.aborted || this.state.turn) return 'later';
    this.session.turns.prompt(text, by, read);
    this.set({ can: { ...this.state.can, handover: !!this.row.resume } });
    return 'delivered';
  }

  interrupt(): void {
    this.session?.turns.interrupt();
  }

  async answer(request: string, answer: Answer): Promise<boolean> {
    const answered = this.asks.answer(request, answer);
    if (answered?.denied) this.translator.call({ toolCallId: answered.denied, ended: 'denied' });
    if (answered?.unsaid) this.session?.turns.follow(answered.unsaid);
    return answered !== undefined;
  }

  async configure(id: string, value: string): Promise<void> {
    const { session, row } = this;
    if (!session) throw new Problem(`${row.label} is still starting. Try again in a moment.`);
    try {
      const step = change(this.offer, id, value);
      if (!step) return;
      const result = await session.wire.ask<Offer | null>(step.method, { sessionId: session.id, ...step.params });
      this.offered(result?.configOptions ? { configOptions: result.configOptions } : step.offer);
    } catch (error) {
      const hint = error instanceof Problem ? '' : '. Some choices need a folder that the agent trusts.';
      throw new Problem(`${row.label} did not take ${id} "${value}". ${causeOf(error)}${hint}`);
    }
  }

  update(notification: SessionNotification): void {
    const { sessionId, update } = notification;
    if (!this.session) return void this.early.push(notification);
    if (sessionId !== this.session.id || this.aside(notification)) return;
    if (update.sessionUpdate === 'user_message_chunk' && this.row.shared)
      this.session.turns.heard(textOf(update.content));
    this.translator.read(update);
    clearTimeout(this.quiet);
    if (!this.state.turn) this.quiet = setTimeout(() => !this.state.turn && this.translator.flush(), QUIET).unref();
  }

  async permission(request: RequestPermissionRequest, signal: AbortSignal): Promise<object> {
    if (this.session?.turns.cancelling) return { outcome: CANCELLED };
    const { call, item } = this.translator.call(request.toolCall);
    return this.asks.add(permission(request, call, item.id), signal, call.toolCallId);
  }

  vendor(method: string, params: unknown, signal?: AbortSignal): Promise<object> | object | undefined {
    const ask = CURSOR_ASKS.get(method);
    if (ask) return this.session?.turns.cancelling ? { outcome: CANCELLED } : this.asks.add(ask(params), signal);
    if (method === 'cursor/update_todos') this.launch.report.details({ todos: this.todos(params) });
    if (method.startsWith('cursor/')) return {};
    const { sessionId, update } = Object(params) as GrokNotification;
    if (update?.sessionUpdate === 'interaction_resolved') this.asks.cancel(update.tool_call_id ?? '');
    if (update?.sessionUpdate === 'turn_completed' && sessionId === this.session?.id) {
      this.session?.turns.completed(update.stop_reason, update.agent_result);
    }
    return undefined;
  }

  private async open(): Promise<void> {
    const { launch, row, log, translator, processes } = this;
    const { conversation, cwd, report } = launch;
    const wire = new Wire(await processes.connect(), row, this);
    const broken = () =>
      processes.fail(`The connection to ${row.label} broke: ${causeOf(wire.signal.reason)}. Resume to try again.`);
    const closed = () => setTimeout(broken, EXIT_PATIENCE).unref();
    wire.signal.addEventListener('abort', closed);
    try {
      const can = await wire.greet();
      // Agents do not store a conversation in which nothing was said.
      const earlier = conversation && hasPrompts(log) ? conversation : undefined;
      const { sessionId, ...offer } = await openSession(wire, can, launch, earlier?.id);
      const early = this.early.splice(0).filter((each) => each.sessionId === sessionId);
      log.open(sessionId);
      if (earlier && earlier.id !== sessionId)
        translator.notice(`${row.label} cannot resume a conversation, and starts afresh here.`);
      else if (earlier && wasHandedOver(earlier.path)) {
        const replay = replayed(
          early.map(({ update }) => update),
          cwd,
          row,
        );
        for (const item of unknownEnd(replay, log.all())) log.put(item);
      }
      const changed = (turn: string | null) => this.set({ turn });
      const turns = new Turns({ row, wire, sessionId, translator, asks: this.asks, report, changed });
      this.session = { id: sessionId, wire, turns };
      for (const notification of early)
        if (earlier) this.aside(notification);
        else this.update(notification);
      this.offered(offer);
      await this.applySettings(!!earlier);
      processes.join(sessionId);
      this.set({
        started: true,
        can: { images: !!can.promptCapabilities?.image, handover: !!(earlier && row.resume) },
      });
    } catch (error) {
      // The exit says more than a closed pipe does.
      if (wire.signal.aborted) return;
      wire.signal.removeEventListener('abort', closed);
      throw error;
    }
  }

  /** An agent that is signed out waits for the user in the terminal, and then gets one more try. */
  private async signIn(error: unknown): Promise<void> {
    const { label, signIn } = this.row;
    if (!signIn || !isSignedOut(error)) throw error;
    const detail = `${label} is not signed in. Sign in in the terminal. The session starts when \`${signIn.join(' ')}\` has ended there.`;
    const can = { handover: false, terminal: true };
    await this.processes.signIn(signIn, () => this.set({ requests: [dialogRequest(detail)], can }));
    this.set({ requests: [] });
    await this.open();
  }

  /** The model goes first, since the other choices may depend on it. One that is gone must not bar a resume. */
  private async applySettings(resumed: boolean): Promise<void> {
    const { model, ...others } = this.launch.settings;
    for (const [id, value] of Object.entries({ model, ...others })) {
      try {
        if (value !== undefined) await this.configure(id, value);
      } catch (error) {
        if (!resumed) throw error;
        this.translator.notice(explain(error, this.row), true);
      }
    }
  }

  /** Takes an update that is no part of the conversation, and tells whether this was one. */
  private aside({ update }: SessionNotification): boolean {
    const { report } = this.launch;
    const [details, offer] = [detailsOf(update), changedBy(update, this.offer)];
    if (details) report.details(details);
    if (offer) this.offered(offer);
    if (update.sessionUpdate === 'session_info_update' && update.title) report.title(update.title);
    return !!(details ?? offer);
  }

  private offered(offer: Offer): void {
    this.offer = { ...this.offer, ...offer };
    this.launch.report.details({ settings: settingsOf(this.offer) });
  }

  private set(state: Partial<AgentState>): void {
    this.state = { ...this.state, ...state };
    this.changes.notify();
    this.launch.report.changed();
  }
}
