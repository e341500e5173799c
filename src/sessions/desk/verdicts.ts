import type { Verdict } from '../../protocol/verdict';
import { isUndone, readLedger, type StoredStep } from '../changes/ledger';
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

/** Says which turns are undone now. The ledger in `folder` decides, since an undo can be undone too. */
export function afterUndos(verdicts: Verdict[], folder: string): Verdict[] {
  let steps: StoredStep[] = [];
  try {
    steps = (verdicts.length && readLedger(folder)?.steps) || [];
  } catch {
    // The list of changes reports it.
  }
  return verdicts.map((verdict) => {
    const { turn, after, files } = verdict;
    const step = steps.find(({ id }) => id === turn);
    if (step && isUndone(steps, step))
      return { turn, after, files, undone: 'all', checked: 0, unchecked: 0, fresh: 0, unsure: 0, errors: [] };
    const some = steps.some((other) => other.undo?.of === turn && !isUndone(steps, other));
    return some ? { ...verdict, undone: 'some' } : verdict;
  });
}
