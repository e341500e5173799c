import type { Answer } from '../../protocol/commands';
import { randomId } from '../../protocol/ids';
import type { Request } from '../../protocol/overview';
import { CANCELLED, type Ask } from './cards';

interface Open {
  request: Request;
  ask: Ask;
  /** The agent's id of the call that waits. */
  call?: string;
  settle(outcome: object): void;
}

/** The requests that an agent waits on. */
export class Asks {
  private readonly open = new Set<Open>();

  constructor(private readonly changed: (requests: Request[]) => void) {}

  /** Resolves to the agent's response. */
  add(ask: Ask, signal?: AbortSignal, call?: string): Promise<object> {
    return new Promise((resolve) => {
      const report = () => this.changed([...this.open].map(({ request }) => request));
      const settle = (outcome: object) => {
        resolve({ outcome });
        if (this.open.delete(entry)) report();
      };
      const entry: Open = {
        ask,
        call,
        settle,
        request: { ...ask.card, id: randomId(4), at: Date.now(), state: 'open' },
      };
      signal?.addEventListener('abort', () => settle(CANCELLED));
      this.open.add(entry);
      report();
    });
  }

  /** Gives what is left to do, or nothing if the request is gone. */
  answer(id: string, answer: Answer): { denied?: string; unsaid?: string } | undefined {
    const entry = [...this.open].find(({ request }) => request.id === id);
    if (!entry) return undefined;
    const { outcome, unsaid } = entry.ask.reply(answer);
    entry.settle(outcome);
    const denies = entry.request.options.find((option) => option.id === answer.option)?.kind === 'deny';
    return { denied: denies ? entry.call : undefined, unsaid: unsaid?.trim() };
  }

  /** Cancels one call's requests, or all. */
  cancel(call?: string): void {
    for (const entry of this.open) if (call === undefined || entry.call === call) entry.settle(CANCELLED);
  }
}
