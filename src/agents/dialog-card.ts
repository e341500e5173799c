import { randomId } from '../protocol/ids';
import type { Request } from '../protocol/overview';

export const dialogRequest = (detail: string): Request => ({
  id: randomId(4),
  kind: 'dialog',
  title: 'Waiting in the terminal',
  detail,
  at: Date.now(),
  options: [],
  state: 'terminal',
});

/** Undefined for a request of an unknown shape, which must still show as waiting in the terminal. */
export function ifReadable<Card>(read: () => Card): Card | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The request that says "the agent waits in its terminal", so that a dialog unknown to Baton never looks like a hang. */
export class DialogCard {
  requests: Request[] = [];
  private detail: string | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly appeared: () => void) {}

  /** Shows a cause once it has lasted for the given milliseconds. Without one, the card goes at once. */
  show([detail, delay]: [string, number] | [] = []): void {
    if (detail === this.detail) return;
    this.detail = detail;
    this.requests = [];
    clearTimeout(this.timer);
    if (detail === undefined) return;
    this.timer = setTimeout(() => {
      this.requests = [dialogRequest(detail)];
      this.appeared();
    }, delay).unref();
  }
}
