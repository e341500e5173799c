import type { Findings } from '../../protocol/desk';
import { squeeze } from '../../protocol/text';
import type { Fault } from '../../protocol/verdict';

/** The lines of a changed file as the turn found it, each squeezed. Null if they cannot be known. */
export type Original = Set<string> | null;

/** An error stays the same one wherever its line moves to, and whichever line its message points at. */
const keyOf = ({ path, source, message, text }: Findings['faults'][number]) =>
  JSON.stringify([path, source, message.replace(/(\bline |:)\d+/gi, '$1'), squeeze(text)]);

/**
 * The errors of `after` that are not known to be older than the turn, the certain ones first. An error is new if the
 * turn wrote its line, or if its file was checked before the turn and did not have it.
 */
export function newErrors(
  before: Findings | undefined,
  after: Findings,
  changed: Map<string, Original>,
): (Fault & { unsure?: boolean })[] {
  const known = new Set(before?.looked);
  const old = new Map<string, number>();
  for (const key of before?.faults.map(keyOf) ?? []) old.set(key, (old.get(key) ?? 0) + 1);
  const found = after.faults.flatMap((fault) => {
    const { text, ...shown } = fault;
    const original = changed.get(fault.path);
    // First, because a quick agent may have written before the editor had answered.
    if (original && !original.has(squeeze(text))) return [{ ...shown, unsure: false }];
    const key = keyOf(fault);
    const left = old.get(key) ?? 0;
    old.set(key, left - 1);
    if (left > 0) return [];
    return [{ ...shown, unsure: !known.has(fault.path) }];
  });
  return found.sort((a, b) => Number(a.unsure) - Number(b.unsure));
}
