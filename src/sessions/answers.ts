import type { Answer, Args, Result } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import type { Request } from '../protocol/overview';
import type { Journal } from './journal';

const REMEMBERED = 100;
/** No answer's id has a dot. */
const NOBODY = '.';

const keyOf = (request: string) => `answer to ${request}`;

/** Refuses an answer that the agent could not act on, while the request can still be answered properly. */
export function checkAnswer(request: Request, { option, answers }: Answer): void {
  if (request.state === 'terminal') {
    throw new Problem("Only the agent's own dialog can answer this now. Open its terminal.", 'terminal');
  }
  const ids = request.options.map(({ id }) => id);
  if (!ids.includes(option)) throw new Problem(`"${option}" is no option of this request. It has ${ids.join(', ')}.`);
  if (option === 'deny') return;
  const missing = request.questions?.find((_, index) => !answers?.[index]?.some((answer) => answer.trim()));
  if (missing) throw new Problem(`"${missing.text}" has no answer yet.`);
}

/** The results of recent answers, so that one that is sent again after a lost reply learns how it went. */
export class AnswerReceipts {
  private readonly results = new Map<string, Promise<Result<'answer'>>>();

  constructor(private readonly journal: Journal) {}

  /** Notes the answer before the agent gets it, since the host may be killed before it can say how that went. */
  async hand({ id, request }: Args<'answer'>, give: () => Promise<boolean> | undefined): Promise<boolean> {
    const key = keyOf(request);
    const before = this.journal.get(key) ?? NOBODY;
    let taken = false;
    this.journal.note(key, id);
    try {
      return (taken = !!(await give()));
    } finally {
      if (!taken && this.journal.get(key) === id) this.journal.note(key, before === id ? NOBODY : before);
    }
  }

  /** For a request that is over: whether an earlier host gave the agent this very answer. */
  recall({ id, request }: Args<'answer'>): Result<'answer'> {
    return this.journal.get(keyOf(request)) === id ? 'delivered' : 'too-late';
  }

  once(id: string, answer: () => Promise<Result<'answer'>>): Promise<Result<'answer'>> {
    const result = this.results.get(id) ?? answer();
    this.results.set(id, result);
    if (this.results.size > REMEMBERED) this.results.delete(this.results.keys().next().value ?? '');
    return result;
  }
}
