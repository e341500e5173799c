import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Changes } from '../agents/changes';
import type { Answer, Args, Result } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import type { Request } from '../protocol/overview';
import type { Prompt } from '../protocol/timeline';
import { inTurn } from '../system/in-turn';
import type { Session } from './session';

/** How long after an adoption a waiting hook may take to call again. */
const HOOKS_RETURN_WITHIN = 2000;
const IN_DOUBT = "Baton's host stopped as it handed this answer over. The conversation shows whether it arrived.";

/** Messages between agents that wait: for the user to let them in, or for another machine. */
interface Mail {
  asks: { request: Request; answer(answer: Answer): void }[];
  unsent: Prompt[];
}

/** What a session asks of the user: its agent's requests, and those for other agents' messages. */
export class Requests {
  mail: Mail = { asks: [], unsent: [] };
  private hooksBack: Promise<void> | undefined;

  constructor(
    private readonly session: Pick<Session, 'journal' | 'queue' | 'runner' | 'timeline'>,
    private readonly changes: Changes,
    private readonly changed: () => void,
  ) {}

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

  /** A repeat, after a lost reply or a crash, waits for the first try and learns from the journal how that went. */
  answer(args: Args<'answer'>, by: string): Promise<Result<'answer'>> {
    const { journal, queue, runner, timeline } = this.session;
    const receipt = `answer ${args.id} to ${args.request}`;
    return inTurn(receipt, async () => {
      if (journal.get(receipt) === 'delivered') return 'delivered';
      const find = () => this.open.find(({ id }) => id === args.request);
      // A phone may be back with its answer before the hook that waits for it is.
      if (this.hooksBack) await Promise.race([this.hooksBack, this.changes.until(() => find() !== undefined, 60_000)]);
      const request = find();
      if (!request || request.state === 'sending') {
        if (journal.get(receipt) === 'sending') throw new Problem(IN_DOUBT, 'unconfirmed');
        return 'too-late';
      }
      checkAnswer(request, args);
      const ask = this.mail.asks.find((each) => each.request === request);
      let outcome: Result<'answer'> = 'too-late';
      journal.note(receipt, 'sending');
      try {
        ask?.answer(args);
        const taken = ask || (await runner.driver?.answer(request.id, args));
        if (taken) outcome = 'delivered';
        if (taken === 'unsaid') queue.add({ id: args.id, text: args.message ?? '' }, by);
      } finally {
        journal.note(receipt, outcome);
      }
      if (outcome === 'delivered' && request.item) timeline.answered(request.item, by);
      return outcome;
    });
  }
}

/** Refuses an answer that the agent could not act on, while the request can still be answered properly. */
function checkAnswer(request: Request, { option, answers }: Answer): void {
  if (request.state === 'terminal') {
    throw new Problem("Only the agent's own dialog can answer this now. Open its terminal.", 'terminal');
  }
  const ids = request.options.map(({ id }) => id);
  if (!ids.includes(option)) throw new Problem(`"${option}" is no option of this request. It has ${ids.join(', ')}.`);
  if (option === 'deny') return;
  const missing = request.questions?.find((_, index) => !answers?.[index]?.some((answer) => answer.trim()));
  if (missing) throw new Problem(`"${missing.text}" has no answer yet.`);
}
