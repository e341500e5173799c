import { signal } from '@preact/signals';
import type { Client } from '../../src/client/client';
import type { Answer } from '../../src/protocol/commands';
import { messageOf } from '../../src/protocol/errors';
import type { Request } from '../../src/protocol/overview';
import { tick } from './haptics';

/** Long enough to read, and for a second tap to land on the same card. */
const DELIVERED_SHOWS_FOR = 1500;

/** What became of an answer given here. It holds its request, whose card outlives it to say so. */
export interface Receipt {
  session: string;
  request: Request;
  answer: Answer;
  outcome: 'sending' | 'delivered' | 'too-late' | 'refused';
  error?: string;
}

export const receipts = signal<Receipt[]>([]);

export function dismiss({ session, request }: Pick<Receipt, 'session' | 'request'>): void {
  receipts.value = receipts.peek().filter((other) => other.session !== session || other.request.id !== request.id);
}

export async function sendAnswer(client: Client, session: string, request: Request, answer: Answer): Promise<void> {
  const note = (outcome: Receipt['outcome'], error?: string) => {
    dismiss({ session, request });
    receipts.value = [...receipts.peek(), { session, request, answer, outcome, error }];
  };
  tick();
  note('sending');
  try {
    const outcome = await client.post('answer', { session, request: request.id, ...answer });
    note(outcome);
    if (outcome === 'delivered') setTimeout(() => dismiss({ session, request }), DELIVERED_SHOWS_FOR);
  } catch (error) {
    note('refused', messageOf(error));
  }
}
