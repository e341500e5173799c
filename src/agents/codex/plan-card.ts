import { randomId } from '../../protocol/ids';
import type { Request } from '../../protocol/overview';
import { ALLOW, DENY } from '../calls';

/** Codex's own UI asks this by itself, once a turn has ended with a plan. The server waits for nothing. */
const DIALOG = /^\W*(\d)\. No, stay in Plan mode.*\s+.*\besc\b.*\s*(?![^])/m;

/** The same question as a request. An answer to either closes the other. */
export class PlanCard {
  request: Request | undefined;
  private dialog: 'none' | 'due' | 'shown' = 'none';

  constructor(
    private readonly screen: () => string,
    private readonly press: (key: string) => void,
  ) {}

  /** Takes the plan that waits for an answer, if any. Returns false once it has been answered in the dialog. */
  update(plan: string | undefined): boolean {
    if (plan !== this.request?.plan) {
      const card = { id: randomId(4), at: Date.now(), title: 'Approve the plan', options: [ALLOW, DENY], plan };
      this.request = plan ? { ...card, kind: 'plan', state: 'open' } : undefined;
      if (plan) this.dialog = 'due';
    }
    if (this.dialog === 'none') return true;
    const stay = DIALOG.exec(this.screen())?.[1];
    if (!stay && this.dialog === 'due') return true;
    this.dialog = stay && plan ? 'shown' : 'none';
    // Left open, it would offer to implement the plan a second time.
    if (stay && !plan) this.press(stay);
    if (!stay) this.request = undefined;
    return Boolean(stay) || !plan;
  }
}
