import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '../../protocol/commands';
import { messageOf, Problem } from '../../protocol/errors';
import { squeeze } from '../../protocol/text';
import type { Item } from '../../protocol/timeline';
import type { Program } from '../../runtime/pty';
import type { AgentState, Delivery, Driver, Exit, Launch, Outgoing } from '../adapter';
import { Changes } from '../changes';
import { DialogCard } from '../dialog-card';
import type { Api } from './api';
import type { Chosen } from './choices';
import { Follower } from './follower';
import { callFor, commandIn, COMPACT, NEW } from './prompts';
import type { SessionInfo } from './records';

const RECONNECTS = 8;
const RECONNECT_DELAY = 500;
const DELIVERY_TIME = 60_000;
/** The terminal UI misses a request that comes before it is up, so prompts wait this long for its input box. */
const PAINT_TIME = 30_000;
const INPUT_BOX = /┃|ctrl\+p/;
const NO_PROVIDER = 'OpenCode has no provider yet. Type /connect in its terminal to sign in to one.';

interface Sending extends Outgoing {
  isCommand: boolean;
  /** The items that were there before it. OpenCode sends an old prompt again as it adds to it. */
  earlier: Set<string>;
  /** Its message, once OpenCode has stored it. */
  message?: string;
}

/** A conversation on OpenCode's server, with its own UI attached. */
export class OpenCodeDriver implements Driver {
  readonly program: Driver['program'];
  private readonly follower: Follower;
  private readonly changes = new Changes();
  private readonly sending = new Set<Sending>();
  private readonly programs: Program[] = [];
  private readonly dialog = new DialogCard(() => this.changed());
  private started = false;
  private interrupting: Promise<unknown> | undefined;
  private finish: (exit: Exit) => void = () => {};

  constructor(
    private readonly api: Api,
    private readonly launch: Launch,
    session: string,
    given: Chosen,
  ) {
    this.follower = new Follower(api, launch, session, given, {
      changed: () => this.changed(),
      interrupt: () => this.interrupt(),
      aborted: () => this.aborted(),
      prompt: (item) => this.claim(item),
    });
    const exited = new Promise<Exit>((resolve) => (this.finish = resolve));
    const stop = async () => {
      api.close();
      await Promise.all(this.programs.map((program) => program.stop()));
      this.finish({ code: 0 });
    };
    void exited.then(() => (api.close(), this.changes.notify()));
    this.program = { exited, stop };
  }

  get state(): AgentState {
    const { turn, requests } = this.follower;
    return { started: this.started, turn: turn.id, requests: [...requests.all, ...this.dialog.requests] };
  }

  /** Resolves once the conversation is shown and the terminal UI is starting. A server of the user's is not given. */
  async connect(attach: () => Program, server?: Program, painted = false): Promise<void> {
    const error = "OpenCode's server ended unexpectedly. Resume to carry on.";
    if (server) this.programs.push(server);
    void server?.exited.then(({ code }) => this.finish({ code, error }));
    const ui = attach();
    this.programs.push(ui);
    void ui.exited.then(this.finish);
    await new Promise<void>((resolve, reject) => void this.listen(resolve, reject));
    const { screen } = this.launch;
    const unwatch = screen.onChange(() => this.changes.notify());
    void this.changes
      .until(() => painted || this.api.closed || INPUT_BOX.test(screen.text()), PAINT_TIME)
      .then(() => (unwatch(), (this.started = true), this.changed()));
  }

  async ready(signal: AbortSignal): Promise<void> {
    const free = () => !this.follower.turn.id && !this.interrupting && !this.sending.size;
    await this.changes.until(() => this.started && !this.api.closed && !this.lacksModels && free(), signal);
  }

  async send(prompt: Outgoing): Promise<Delivery> {
    const { api, follower } = this;
    const command = commandIn(prompt.text, follower.commands);
    if (command?.name === NEW.name) return this.startNew();
    const compacts = command?.name === COMPACT.name;
    const usual = compacts ? { model: follower.chosen['model'] ?? follower.offer.model } : {};
    const [route, body] = await callFor(prompt, { ...follower.chosen, ...usual }, command);
    const earlier = new Set(follower.mirror.items.map(({ id }) => id));
    const sending: Sending = { ...prompt, earlier, isCommand: command !== undefined };
    const { turn } = follower;
    turn.prompted();
    const { failures } = turn;
    this.sending.add(sending);
    let finished = false;
    // A command is answered only when its turn is over, so the events say when it has arrived.
    api.post(`/session/${follower.mirror.root}/${route}`, body, 0).then(
      () => ((finished = command !== undefined), this.changes.notify()),
      (error: unknown) => api.closed || turn.error({ name: messageOf(error) }, false),
    );
    const arrived = () => finished || (compacts ? turn.id !== null : sending.message !== undefined);
    const over = () => finished || api.closed || turn.failures > failures;
    const begun = () =>
      turn.id !== null || follower.mirror.last(({ parentID }) => parentID && parentID === sending.message);
    await this.changes.until(() => over() || Boolean(arrived() && begun()), DELIVERY_TIME);
    if (command) await follower.label(sending.message, prompt.text.trim()).catch(() => {});
    this.sending.delete(sending);
    this.changes.notify();
    return arrived() ? 'delivered' : 'unconfirmed';
  }

  /** OpenCode takes it up after the model's current reply. */
  steer(prompt: Outgoing): Promise<Delivery> {
    return this.send(prompt);
  }

  interrupt(): void {
    this.interrupting ??= this.api
      .post(`/session/${this.follower.mirror.root}/abort`)
      .then(() => this.dismiss())
      .catch(() => {})
      .finally(() => ((this.interrupting = undefined), this.changed()));
  }

  async answer(request: string, answer: Answer): Promise<boolean | 'unsaid'> {
    const isQuestion = this.state.requests.some(({ id, kind }) => id === request && kind === 'question');
    const counted = await this.follower.requests.answer(request, answer);
    return counted && isQuestion && answer.option === 'deny' && answer.message?.trim() ? 'unsaid' : counted;
  }

  async configure(setting: string, value: string): Promise<void> {
    const { models } = this.follower.offer;
    if (setting !== 'model') return this.follower.choose({ [setting]: value });
    const model = models.find((each) => each.value === value);
    if (!model) throw new Problem(`OpenCode has no model "${value}". \`opencode models\` lists those that it has.`);
    const { effort = '' } = this.follower.chosen;
    this.follower.choose({ model: value, effort: model.efforts.includes(effort) ? effort : undefined });
  }

  attended(attended: boolean): void {
    this.follower.attended = attended;
  }

  private get lacksModels(): boolean {
    return this.follower.synced && !this.follower.offer.models.length;
  }

  private async listen(connected: () => void, failed: (error: unknown) => void): Promise<void> {
    const { api, follower } = this;
    let first = true;
    for (let tries = 0; tries < RECONNECTS && !api.closed; tries++) {
      try {
        for await (const event of api.events()) {
          // One event of an unknown shape costs only itself.
          if (event.type !== 'server.connected') await follower.handle(event).catch(() => {});
          else await follower.resync().then(() => ((tries = 0), (first = false), connected()));
        }
      } catch (error) {
        if (first) return failed(error);
      }
      await sleep(RECONNECT_DELAY, undefined, { ref: false });
    }
    const error = `OpenCode's server at ${api.address.url} no longer answers. Resume to try again.`;
    failed(new Problem(error));
    if (!api.closed) this.finish({ code: 1, error });
  }

  private async startNew(): Promise<Delivery> {
    const { id } = await this.api.post<SessionInfo>('/session');
    await this.follower.open(id);
    await this.api.post('/tui/select-session', { sessionID: id });
    return 'delivered';
  }

  /** Says who sent a prompt, and for a command what they typed. */
  private claim(item: Item): Item {
    const isIt = ({ message, earlier, isCommand, text }: Sending) =>
      message ? message === item.id : !earlier.has(item.id) && (isCommand || squeeze(text) === squeeze(item.text));
    const sending = [...this.sending].find(isIt);
    if (!sending) return item;
    sending.message = item.id;
    return { ...item, ...(sending.by && { by: sending.by }), ...(sending.isCommand && { text: sending.text.trim() }) };
  }

  private aborted(): void {
    if (!this.interrupting) this.launch.report.interrupted();
    void this.dismiss();
  }

  private dismiss(): Promise<void> {
    return this.follower.requests.dismiss((session) => this.follower.mirror.translator.owns(session));
  }

  private changed(): void {
    this.dialog.show(this.lacksModels ? [NO_PROVIDER, 0] : []);
    this.launch.report.changed();
    this.changes.notify();
  }
}
