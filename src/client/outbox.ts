import { signal } from '@preact/signals-core';
import type { Args, Result } from '../protocol/commands';
import { Problem } from '../protocol/errors';

/** The commands that the host recognises by their id, and that are therefore safe to send twice. */
export type Resendable = 'prompt' | 'start' | 'merge' | 'switchAgent' | 'answer';

export type Letter = {
  [C in Resendable]: {
    command: C;
    args: Args<C>;
    at: number;
    /** Why the host refused a prompt. It stays until it is discarded, so that its text is not lost. */
    error?: string;
  };
}[Resendable];

/** Where letters outlive a reload. Each has the key `args.id`. */
export interface OutboxStore {
  load(): Letter[];
  put(letter: Letter): void;
  remove(id: string): void;
}

type Call = (command: Resendable, args: Letter['args']) => Promise<unknown>;

/** Holds commands until the host has answered them, and sends them again on each new connection. */
export class Outbox {
  /** Oldest first. */
  readonly letters = signal<Letter[]>([]);
  private readonly senders = new Map<string, { resolve(value: unknown): void; reject(error: unknown): void }>();

  constructor(
    private readonly call: Call,
    private readonly store?: OutboxStore,
  ) {
    this.letters.value = store?.load().toSorted((a, b) => a.at - b.at) ?? [];
  }

  async post<C extends Resendable>(command: C, args: Args<C>): Promise<Result<C>> {
    const at = Math.max(Date.now(), (this.letters.peek().at(-1)?.at ?? 0) + 1);
    const letter = { command, args, at } as Letter;
    this.store?.put(letter);
    const result = this.resultOf<C>(letter.args.id);
    this.letters.value = [...this.letters.peek(), letter];
    void this.send(letter);
    return result;
  }

  /** What the host will say to a letter, also to one from an earlier run. */
  resultOf<C extends Resendable>(id: string): Promise<Result<C>> {
    return new Promise((resolve, reject) => {
      this.senders.set(id, { resolve: resolve as (value: unknown) => void, reject });
    });
  }

  /** Forgets a letter. One that was already on its way may still arrive. */
  discard(id: string): void {
    this.store?.remove(id);
    this.letters.value = this.letters.peek().filter(({ args }) => args.id !== id);
  }

  resend(): void {
    for (const letter of this.letters.peek()) if (!letter.error) void this.send(letter);
  }

  private async send(letter: Letter): Promise<void> {
    const { id } = letter.args;
    try {
      const result = await this.call(letter.command, letter.args);
      this.discard(id);
      this.senders.get(id)?.resolve(result);
    } catch (error) {
      if (!(error instanceof Problem) || error.code === 'offline') return;
      if (letter.command === 'prompt') this.keep({ ...letter, error: error.message });
      else this.discard(id);
      this.senders.get(id)?.reject(error);
    }
    this.senders.delete(id);
  }

  private keep(refused: Letter): void {
    // One that was discarded on its way must not come back with the next reload.
    if (!this.letters.peek().some(({ args }) => args.id === refused.args.id)) return;
    this.store?.put(refused);
    this.letters.value = this.letters.peek().map((letter) => (letter.args.id === refused.args.id ? refused : letter));
  }
}
