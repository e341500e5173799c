import { signal } from '@preact/signals';
import type { Client } from '../../src/client/client';
import type { Answer, Result } from '../../src/protocol/commands';
import { messageOf, Problem } from '../../src/protocol/errors';
import type { Request } from '../../src/protocol/overview';
import { tick } from './haptics';

/** Long enough to read, and for a second tap to land on the same card. */
const DELIVERED_SHOWS_FOR = 1500;

/** What became of an answer given here. It holds its request, whose card outlives it to say so. */
export interface Receipt {
  session: string;
  request: Request;
  answer: Answer;
  outcome: 'sending' | 'delivered' | 'too-late' | 'unconfirmed' | 'refused';
  error?: string;
}

export const receipts = signal<Receipt[]>([]);

export function dismiss({ session, request }: Pick<Receipt, 'session' | 'request'>): void {
  receipts.value = receipts.peek().filter((other) => other.session !== session || other.request.id !== request.id);
}

export function sendAnswer(client: Client, session: string, request: Request, answer: Answer): Promise<void> {
  tick();
  return follow({ session, request, answer }, client.post('answer', { session, request: request.id, ...answer }));
}

/** Gives a receipt to each answer that an earlier run left in the outbox, so that it too says what came of it. */
export function resumeAnswers(client: Client): void {
  for (const { command, args, at } of client.outbox.letters.peek()) {
    if (command !== 'answer') continue;
    const { session, request: id } = args;
    const known = client.overview.peek()?.sessions.find((each) => each.id === session)?.requests;
    const unknown: Request = { id, at, kind: 'approval', state: 'open', title: 'Your earlier answer', options: [] };
    const request = known?.find((each) => each.id === id) ?? unknown;
    void follow({ session, request, answer: args }, client.outbox.resultOf<'answer'>(args.id));
  }
}

async function follow(given: Omit<Receipt, 'outcome'>, result: Promise<Result<'answer'>>): Promise<void> {
  const note = (outcome: Receipt['outcome'], error?: string) => {
    dismiss(given);
    receipts.value = [...receipts.peek(), { ...given, outcome, error }];
  };
  note('sending');
  try {
    const outcome = await result;
    note(outcome);
    if (outcome === 'delivered') setTimeout(() => dismiss(given), DELIVERED_SHOWS_FOR);
  } catch (error) {
    note(error instanceof Problem && error.code === 'unconfirmed' ? 'unconfirmed' : 'refused', messageOf(error));
  }
}
