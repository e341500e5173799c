import type { Delivery, Driver, Outgoing } from '../agents/adapter';
import type { Changes } from '../agents/changes';
import type { Args } from '../protocol/commands';
import { unwrap, withoutNews } from '../protocol/envelope';
import { Problem } from '../protocol/errors';
import { MAX_QUEUED_PROMPTS } from '../protocol/limits';
import type { Abilities } from '../protocol/overview';
import { plain, squeeze } from '../protocol/text';
import type { Item, Prompt } from '../protocol/timeline';
import { findUpload } from '../workspace/uploads';
import type { Turns } from './changes/turns';
import type { RecordFile, StoredPrompt } from './record';

const RECEIPTS = 500;
/** After this many tries that reached nothing, the user decides. */
const MAX_TRIES = 3;
/** A timer stands still while the machine sleeps, so a prompt's time is checked this often. */
const CLOCK_CHECK = 30_000;

interface Target {
  driver: Driver;
  can(): Abilities;
}

/** A session's prompts, from the moment that the host has them until the agent reports them. */
export class Queue {
  private target: Target | undefined;
  private pumping: Target | undefined;
  private waiting: AbortController | undefined;
  /** After an adoption: what the earlier host was in the middle of sending. */
  private interrupted: StoredPrompt[] = [];
  private doubting = false;
  private clock: NodeJS.Timeout | undefined;

  constructor(
    private readonly record: RecordFile,
    private readonly timeline: { readonly items: Item[] },
    private readonly turns: Turns,
    private readonly changed: () => void,
    private readonly changes: Changes,
  ) {}

  get prompts(): Prompt[] {
    return this.record.value.queue.map(({ after: _, ...prompt }) => {
      const message = unwrap(prompt.text);
      return message ? { ...prompt, ...message, message: true } : { ...prompt, text: withoutNews(prompt.text) };
    });
  }

  get sending(): boolean {
    return this.record.value.queue.some(({ state }) => state === 'sending');
  }

  get paused(): boolean {
    return this.record.value.paused && this.next() !== undefined;
  }

  add({ id, text, at, files: uploads }: Omit<Args<'prompt'>, 'session'>, by: string): void {
    const { queue, receipts, paused } = this.record.value;
    if (receipts.includes(id)) return;
    if (!plain(text).trim() && !uploads?.length) throw new Problem('The message is empty.');
    if (queue.length >= MAX_QUEUED_PROMPTS) {
      throw new Problem(`${MAX_QUEUED_PROMPTS} prompts are waiting already. Cancel some, or let the agent catch up.`);
    }
    const files = uploads
      ?.map((each) => findUpload(this.record.folder, each))
      .map(({ id, name, mime }) => ({ id, name, mime }));
    this.record.commit({
      queue: [...queue, { id, text, by, at, files, state: 'queued' }],
      receipts: [...receipts.slice(1 - RECEIPTS), id],
      // Another agent does not undo the user's interrupt.
      paused: paused && (at !== undefined || unwrap(text) !== undefined),
    });
    this.wake();
  }

  cancel(id: string): void {
    const { queue } = this.record.value;
    if (queue.some((prompt) => prompt.id === id && prompt.state === 'sending')) {
      throw new Problem('That prompt is on its way to the agent already. Interrupt the turn instead.');
    }
    this.record.commit({ queue: queue.filter((prompt) => prompt.id !== id) });
    this.wake();
  }

  async sendNow(id: string): Promise<void> {
    const { target } = this;
    const { queue } = this.record.value;
    // A client cannot write another agent's message anew, so this also sends one again that is in doubt.
    const waits = ({ state, text }: StoredPrompt) => state === 'queued' || (state === 'unconfirmed' && unwrap(text));
    const found = queue.find((prompt) => prompt.id === id && waits(prompt));
    if (!found) return;
    const prompt: StoredPrompt = { ...found, state: 'queued', at: undefined };
    this.record.commit({ queue: [prompt, ...queue.filter((other) => other !== found)], paused: false });
    const steer = target?.driver.state.turn && target.can().steer && target.driver.steer?.bind(target.driver);
    const steered = steer && this.deliver(target, prompt, steer);
    this.wake();
    await steered;
    this.wake();
  }

  setPaused(paused: boolean): void {
    this.doubting = false;
    if (paused === this.record.value.paused) return;
    this.record.note({ paused });
    this.wake();
  }

  /** Delivers to this driver from now on. A prompt whose time passed while none ran is one like any other. */
  connect(driver: Driver, can: Target['can']): void {
    this.target = { driver, can };
    this.interrupted = this.record.value.queue.filter(({ state }) => state === 'sending');
    this.expire();
    this.wake();
  }

  /** What is queued now waits for the user, and what was on its way is in doubt. */
  disconnect(): void {
    this.target = undefined;
    const queue = this.record.value.queue.flatMap((prompt) =>
      prompt.state === 'sending' ? this.check(prompt) : prompt,
    );
    if (this.record.value.queue.length) this.record.note({ queue, paused: true });
    this.wake();
  }

  /** Delivers no more, and leaves the rest to the next host. */
  freeze(): void {
    this.target = undefined;
    this.wake();
  }

  /** Drops the unconfirmed prompts that have turned up in the conversation after all. */
  confirm(): void {
    const { queue } = this.record.value;
    const rest = queue.flatMap((prompt) => (prompt.state === 'unconfirmed' ? this.check(prompt) : prompt));
    if (rest.length === queue.length) return;
    const cleared = this.doubting && !rest.some(({ state }) => state === 'unconfirmed');
    this.record.note({ queue: rest });
    if (cleared) this.setPaused(false);
    this.changed();
  }

  private get said(): Item[] {
    return this.timeline.items.filter(
      ({ kind, cursor, parent }) => ['user', 'message'].includes(kind) && cursor && !parent,
    );
  }

  /** A prompt that was cut off on its way is looked for in the conversation. In doubt it is never sent again. */
  private check(prompt: StoredPrompt): StoredPrompt[] {
    const { said } = this;
    const since = said.slice(said.findLastIndex(({ id }) => id === prompt.after) + 1);
    const wanted = squeeze(plain(unwrap(prompt.text)?.text ?? withoutNews(prompt.text)));
    const isIt = ({ text }: Item) => (prompt.files ? squeeze(text).includes(wanted) : squeeze(text) === wanted);
    return since.some(isIt) ? [] : [{ ...prompt, state: 'unconfirmed' }];
  }

  private next(): StoredPrompt | undefined {
    return this.record.value.queue.find(({ state, at }) => state === 'queued' && at === undefined);
  }

  /** Moves the prompts whose time has come to the front, and tells whether there were any. */
  private expire(): boolean {
    const { queue } = this.record.value;
    const due = queue.filter(({ at }) => at !== undefined && at <= Date.now());
    const rest = queue.filter((prompt) => !due.includes(prompt));
    if (due.length) this.record.note({ queue: [...due.map((prompt) => ({ ...prompt, at: undefined })), ...rest] });
    return due.length > 0;
  }

  private wake(): void {
    clearTimeout(this.clock);
    this.waiting?.abort();
    if (this.target && this.expire()) this.record.note({ paused: false });
    const soonest = Math.min(...this.record.value.queue.map(({ at }) => at ?? Infinity)) - Date.now();
    if (this.target && soonest < Infinity) this.clock = setTimeout(() => this.wake(), Math.min(soonest, CLOCK_CHECK));
    this.changed();
    if (this.target && this.pumping !== this.target) void this.pump(this.target);
  }

  private async pump(target: Target): Promise<void> {
    const { driver } = (this.pumping = target);
    for (const prompt of this.interrupted.splice(0)) {
      const unsent = await (async () => driver.unsent?.(this.outgoing(prompt, target.can())))().catch(() => false);
      if (this.target !== target) break;
      if (unsent) this.replace({ ...prompt, state: 'queued' });
      else this.doubt(prompt);
    }
    let tries = 0;
    for (let prompt; this.target === target && !this.record.value.paused && (prompt = this.next());) {
      const waiting = (this.waiting = new AbortController());
      const midTurn = await Promise.race([driver.ready(waiting.signal), this.opening(target, waiting.signal)]);
      if (!midTurn && !waiting.signal.aborted) await this.turns.prepare().then(() => driver.ready(waiting.signal));
      if (waiting.signal.aborted) continue;
      waiting.abort();
      const delivery = await this.deliver(target, ...(midTurn ?? ([prompt, driver.send.bind(driver)] as const)));
      if (delivery !== 'busy') tries = delivery === 'later' ? tries + 1 : 0;
      if (tries >= MAX_TRIES) this.setPaused(true);
    }
    if (this.pumping === target) this.pumping = undefined;
  }

  /** Resolves if the running turn can take another agent's message, which then passes the user's prompts. */
  private async opening({ driver, can }: Target, signal: AbortSignal) {
    const message = this.record.value.queue.find(({ state, text }) => state === 'queued' && unwrap(text));
    const open = () => can().steer && !!driver.state.turn && !driver.state.requests.length;
    const steer = () => this.changes.until(open, signal).then(() => driver.steer?.bind(driver));
    const send = message && (await (driver.opening?.(message, signal) ?? steer()).catch(() => undefined));
    return send ? ([message, send] as const) : new Promise<never>(() => {});
  }

  private async deliver(target: Target, prompt: StoredPrompt, send: Driver['send']): Promise<Delivery> {
    const text = this.turns.withNews(prompt.text);
    const sending: StoredPrompt = { ...prompt, text, state: 'sending', after: this.said.at(-1)?.id };
    this.replace(sending);
    // A later host would find it queued, and send it a second time.
    if (!this.record.saved) {
      this.replace(prompt);
      this.setPaused(true);
      return 'later';
    }
    const delivery = await (async () => send(this.outgoing(sending, target.can())))().catch(
      (): Delivery => 'unconfirmed',
    );
    if (delivery === 'delivered') this.turns.delivered(text);
    if (this.target !== target) return delivery;
    if (delivery === 'unconfirmed') this.doubt(sending);
    else this.replace(prompt, delivery === 'delivered' ? [] : [prompt]);
    return delivery;
  }

  /** What follows may build on a prompt that did not arrive, so the queue waits until it turns up or the user acts. */
  private doubt(prompt: StoredPrompt): void {
    const left = this.check(prompt);
    this.replace(prompt, left);
    if (!left.length || this.record.value.paused) return;
    this.setPaused(true);
    this.doubting = true;
  }

  private outgoing({ id, text, by, files = [] }: StoredPrompt, can: Abilities): Outgoing {
    const uploads = files.map((file) => findUpload(this.record.folder, file.id));
    const images = uploads.filter(({ mime }) => can.images && mime.startsWith('image/'));
    const named = uploads.filter((upload) => !images.includes(upload)).map(({ path }) => `Attached file: ${path}`);
    return { id, by, images, text: [text, ...named].filter(Boolean).join('\n\n') };
  }

  private replace(prompt: StoredPrompt, by = [prompt]): void {
    this.record.note({ queue: this.record.value.queue.flatMap((old) => (old.id === prompt.id ? by : old)) });
    this.changed();
  }
}
