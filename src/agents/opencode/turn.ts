import { randomId } from '../../protocol/ids';
import { oneLine } from '../../protocol/text';
import type { Item } from '../../protocol/timeline';
import type { Report } from '../adapter';
import { ABORTED, type Failure, type Status } from './records';
import { noticeOf } from './translate';

/** OpenCode waits out a usage limit in silence. A wait longer than this ends the turn instead, so the user hears of it. */
const LONG_WAIT = 2 * 60_000;
/** After a failure OpenCode says "idle" twice, and a prompt sent between the two would never run. */
const SECOND_IDLE = 2000;
const RETRY = 'retry';

/** Whether OpenCode is working, and the troubles on the way that its store does not keep. */
export class Turn {
  id: string | null = null;
  /** Counts failures, so that a sender can tell that one came. */
  failures = 0;
  private failed = false;
  private retrying = false;
  private ending: NodeJS.Timeout | undefined;

  constructor(
    private readonly report: Report,
    private readonly actions: { interrupt(): void; changed(): void },
  ) {}

  /** A new prompt's failure is news again. */
  prompted(): void {
    this.failed = false;
  }

  status(status: Status): void {
    const second = this.ending !== undefined;
    clearTimeout(this.ending);
    this.ending = undefined;
    if (this.retrying) this.report.timeline({ type: 'drop', id: RETRY });
    this.retrying = false;
    if (status.type !== 'idle') this.id ??= randomId(4);
    else if (!this.failed || second || !this.id) this.id = null;
    else this.ending = setTimeout(() => this.status(status), SECOND_IDLE).unref();
    if (status.type === 'retry') this.retry(status);
    this.actions.changed();
  }

  /** `stored` says that a reply will carry the error, and so show it. */
  error(error: Failure, stored: boolean): void {
    if (!stored && !this.failed && error.name !== ABORTED) this.notice(randomId(4), noticeOf(error));
    if (error.data?.statusCode === 429) this.report.halted({ cause: 'limit', resetsAt: null });
    this.failed = true;
    this.failures++;
    this.actions.changed();
  }

  private retry({ message, attempt, next }: Extract<Status, { type: 'retry' }>): void {
    const cause = oneLine(message, 500);
    if (next - Date.now() > LONG_WAIT && /limit|quota|too many|exceeded/i.test(message)) {
      this.notice(randomId(4), { text: cause, error: true });
      this.report.halted({ cause: 'limit', resetsAt: next });
      return this.actions.interrupt();
    }
    this.retrying = true;
    this.notice(RETRY, { text: `Trying again (attempt ${attempt}): ${cause}` });
  }

  private notice(id: string, content: Pick<Item, 'text' | 'error'>): void {
    this.report.timeline({ type: 'put', item: { ...content, id, kind: 'notice', turn: '' } });
  }
}
