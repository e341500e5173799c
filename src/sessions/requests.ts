import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Changes } from '../agents/changes';
import type { Answer, Args, Result } from '../protocol/commands';
import type { Request } from '../protocol/overview';
import type { Prompt } from '../protocol/timeline';
import { AnswerReceipts, checkAnswer } from './answers';
import type { Journal } from './journal';
import type { Session } from './session';

/** How long after an adoption a waiting hook may take to call again. */
const HOOKS_RETURN_WITHIN = 2000;

/** Messages between agents that wait: for the user to let them in, or for another machine. */
interface Mail {
  asks: { request: Request; answer(answer: Answer): void }[];
  unsent: Prompt[];
}

/** What a session asks of the user: its agent's requests, and those for other agents' messages. */
export class Requests {
  mail: Mail = { asks: [], unsent: [] };
  private readonly receipts: AnswerReceipts;
  private hooksBack: Promise<void> | undefined;

  constructor(
    private readonly session: Pick<Session, 'runner' | 'timeline'>,
    journal: Journal,
    private readonly changes: Changes,
    private readonly changed: () => void,
  ) {
    this.receipts = new AnswerReceipts(journal);
  }

  get open(): Request[] {
    const { driver } = this.session.runner;
    return driver ? [...driver.state.requests, ...this.mail.asks.map(({ request }) => request)] : [];
  }

  adopting(adopted: Promise<unknown>): void {
    this.hooksBack = adopted.then(() => sleep(HOOKS_RETURN_WITHIN, undefined, { ref: false }));
  }

  showMail(mail: Partial<Mail>): void {
    if (isDeepStrictEqual(this.mail, { ...this.mail, ...mail })) return;
    this.mail = { ...this.mail, ...mail };
    this.changed();
  }

  answer(args: Args<'answer'>, by: string): Promise<Result<'answer'>> {
    return this.receipts.once(args.id, async () => {
      const find = () => this.open.find(({ id }) => id === args.request);
      // A phone may be back with its answer before the hook that waits for it is.
      if (this.hooksBack) await Promise.race([this.hooksBack, this.changes.until(() => find() !== undefined, 60_000)]);
      const [{ driver }, request] = [this.session.runner, find()];
      if (!request || request.state === 'sending') return this.receipts.recall(args);
      checkAnswer(request, args);
      const ask = this.mail.asks.find((each) => each.request === request);
      if (ask) ask.answer(args);
      else if (!(await this.receipts.hand(args, () => driver?.answer(request.id, args)))) return 'too-late';
      if (request.item) this.session.timeline.answered(request.item, by);
      return 'delivered';
    });
  }
}
