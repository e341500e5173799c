import type { Delivery, Driver } from '../agents/adapter';
import { Problem } from '../protocol/errors';
import { MAX_QUEUED_PROMPTS } from '../protocol/limits';
import { plain } from '../protocol/text';
import type { Item, Prompt } from '../protocol/timeline';
import type { RecordFile, StoredPrompt } from './record';

const RECEIPTS = 500;
/** After this many tries that reached nothing, the user decides. */
const MAX_TRIES = 3;

const squeeze = (text: string) => plain(text).replace(/\s+/g, '');

/** A session's prompts, from the moment that the host has them until the agent reports them. */
export class Queue {
  private driver: Driver | undefined;
  private pumping: Driver | undefined;
  private waiting: AbortController | undefined;

  constructor(
    private readonly record: RecordFile,
    /** The user's newest items in the conversation, oldest first. */
    private readonly said: () => Item[],
    private readonly changed: () => void,
  ) {}

  get prompts(): Prompt[] {
    return this.record.value.queue.map(({ id, text, by, state }) => ({ id, text, by, state }));
  }

  get paused(): boolean {
    return this.record.value.paused && this.next() !== undefined;
  }

  add(id: string, text: string, by: string): void {
    const { queue, receipts } = this.record.value;
    if (receipts.includes(id)) return;
    if (!plain(text).trim()) throw new Problem('The message is empty.');
    if (queue.length >= MAX_QUEUED_PROMPTS) {
      throw new Problem(`${MAX_QUEUED_PROMPTS} prompts are waiting already. Cancel some, or let the agent catch up.`);
    }
    const added: StoredPrompt = { id, text, by, state: 'queued' };
    this.record.commit({ queue: [...queue, added], receipts: [...receipts.slice(1 - RECEIPTS), id], paused: false });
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

  setPaused(paused: boolean): void {
    if (paused === this.record.value.paused) return;
    this.record.note({ paused });
    this.wake();
  }

  /** Delivers to this driver from now on. Without one, what is queued waits for the user. */
  connect(driver: Driver | undefined): void {
    this.driver = driver;
    if (!driver && this.record.value.queue.length) {
      const queue = this.record.value.queue.flatMap((prompt) =>
        prompt.state === 'sending' ? this.check(prompt) : prompt,
      );
      this.record.note({ queue, paused: true });
    }
    this.wake();
  }

  /** Drops the unconfirmed prompts that have turned up in the conversation after all. */
  confirm(): void {
    const { queue } = this.record.value;
    const rest = queue.flatMap((prompt) => (prompt.state === 'unconfirmed' ? this.check(prompt) : prompt));
    if (rest.length === queue.length) return;
    this.record.note({ queue: rest });
    this.changed();
  }

  /** A prompt that was cut off on its way is looked for in the conversation. In doubt it is never sent again. */
  private check(prompt: StoredPrompt): StoredPrompt[] {
    const said = this.said();
    const since = said.slice(said.findLastIndex(({ id }) => id === prompt.after) + 1);
    return since.some(({ text }) => squeeze(text) === squeeze(prompt.text))
      ? []
      : [{ ...prompt, state: 'unconfirmed' }];
  }

  private next(): StoredPrompt | undefined {
    return this.record.value.queue.find(({ state }) => state === 'queued');
  }

  private wake(): void {
    this.waiting?.abort();
    this.changed();
    if (this.driver && this.pumping !== this.driver) void this.pump(this.driver);
  }

  private async pump(driver: Driver): Promise<void> {
    this.pumping = driver;
    let tries = 0;
    for (let prompt; this.driver === driver && !this.record.value.paused && (prompt = this.next());) {
      const { signal } = (this.waiting = new AbortController());
      await driver.ready(signal);
      if (signal.aborted) continue;
      const sending: StoredPrompt = { ...prompt, state: 'sending', after: this.said().at(-1)?.id };
      this.replace(sending);
      const delivery = await driver.send(prompt).catch((): Delivery => 'unconfirmed');
      if (this.driver !== driver) break;
      tries = delivery === 'later' ? tries + 1 : 0;
      if (delivery === 'delivered') this.replace(prompt, []);
      else if (delivery === 'later') this.replace(prompt);
      else this.replace(sending, this.check(sending));
      // What follows may build on a prompt that did not arrive.
      if (delivery === 'unconfirmed' || tries >= MAX_TRIES) this.setPaused(true);
    }
    if (this.pumping === driver) this.pumping = undefined;
  }

  private replace(prompt: StoredPrompt, by = [prompt]): void {
    this.record.note({ queue: this.record.value.queue.flatMap((old) => (old.id === prompt.id ? by : old)) });
    this.changed();
  }
}
