import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { linesBefore } from '../../agents/lines';
import type { Verdict } from '../../protocol/verdict';

/** So many of a session's newest verdicts are shown. */
const SHOWN = 200;
const CUT_OFF = "Baton's host stopped first.";

interface Entry {
  revision: number;
  verdict: Verdict;
}

const fileIn = (folder: string) => join(folder, 'verdicts.jsonl');

/** Notes each state of a verdict. The newline comes first, so that a line that a crash cut short spoils no other. */
export function noteVerdict(folder: string, entry: Entry): void {
  appendFileSync(fileIn(folder), `\n${JSON.stringify(entry)}`, { mode: 0o600 });
}

/** The last state of those noted after `since`. What was under way at `started` will never end, and says so. */
export function readVerdicts(folder: string, since: number, started: number): Verdict[] {
  const found = new Map<string, Verdict>();
  for (const { record } of linesBefore(fileIn(folder), Infinity)) {
    const { revision = 0, verdict } = (record ?? {}) as Partial<Entry>;
    if (!Array.isArray(verdict?.errors) || found.has(verdict.turn)) continue;
    if (revision <= since || found.size === SHOWN) break;
    if (revision <= started && verdict.checking) Object.assign(verdict, { checking: false, reason: CUT_OFF });
    if (revision <= started && verdict.test?.state === 'running')
      Object.assign(verdict.test, { state: 'unknown', reason: CUT_OFF });
    found.set(verdict.turn, verdict);
  }
  return [...found.values()].reverse();
}
