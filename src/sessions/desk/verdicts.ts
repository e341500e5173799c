import type { Verdict } from '../../protocol/verdict';
import type { Journal } from '../journal';

/** So many of a session's newest verdicts are shown. */
const SHOWN = 200;
const CUT_OFF = "Baton's host stopped first.";

/** The last state of those noted after `since`. What was under way at `started` will never end, and says so. */
export function readVerdicts(journal: Journal, since: number, started: number): Verdict[] {
  const found = new Map<string, Verdict>();
  for (const { revision = 0, verdict } of journal.verdicts.newestFirst()) {
    if (!Array.isArray(verdict?.errors) || found.has(verdict.turn)) continue;
    if (revision <= since || found.size === SHOWN) break;
    if (revision <= started && verdict.checking) Object.assign(verdict, { checking: false, reason: CUT_OFF });
    if (revision <= started && verdict.test?.state === 'running')
      Object.assign(verdict.test, { state: 'unknown', reason: CUT_OFF });
    found.set(verdict.turn, verdict);
  }
  return [...found.values()].reverse();
}
