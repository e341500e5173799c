import type { Answer, Result } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import type { Request } from '../protocol/overview';

const REMEMBERED = 100;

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

  once(id: string, answer: () => Promise<Result<'answer'>>): Promise<Result<'answer'>> {
    const result = this.results.get(id) ?? answer();
    this.results.set(id, result);
    if (this.results.size > REMEMBERED) this.results.delete(this.results.keys().next().value ?? '');
    return result;
  }
}
