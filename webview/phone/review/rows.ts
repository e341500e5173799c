// A diff or a file as numbered rows, and what changed within a line.
import { diffArrays } from 'diff/lib/diff/array.js';
import type { Hunk } from '../../../src/protocol/changes';
import { count } from '../../../src/protocol/count';

export interface Row {
  /** A `note` is no line of the file. */
  kind: 'same' | 'added' | 'removed' | 'note';
  /** A removed line has its number from before. */
  line: number;
  text: string;
  /** The line that replaced this one, or that this one replaced. */
  other?: string;
  /** The changed rows that it stands among, until they are `compared`. */
  run?: Row[];
}

/** Longer lines, and those that differ in more words, are shown as changed all over. */
const LONGEST = 2000;
const MOST_EDITS = 100;
/** In a change with more pairs of lines, each is paired with the one at its own position. */
const MOST_PAIRS = 400;
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}_]+|\s+|./gsu;

const bare = (text: string) => text.slice(text.startsWith('\ufeff') ? 1 : 0, text.endsWith('\r') ? -1 : undefined);

export function rowsOfText(text: string): Row[] {
  const lines = text.replace(/\n$/, '').split('\n');
  return lines.map((line, index) => ({ kind: 'same', line: index + 1, text: bare(line) }));
}

export function rowsOfHunks(hunks: Hunk[]): Row[] {
  const rows: Row[] = [];
  const note = (text: string) => rows.push({ kind: 'note', line: 0, text });
  let next = 1;
  for (const { oldStart, newStart, lines } of hunks) {
    const skipped = newStart - next;
    if (skipped > 0) note(count(skipped, 'unchanged line'));
    let old = oldStart;
    let run: Row[] = [];
    const change = (row: Row) => run.push(row) && rows.push(row);
    next = newStart;
    for (const line of lines) {
      const [sign, text] = [line[0], line.slice(1)];
      if (sign === '\\') note('No newline at the end');
      else if (sign === '-') change({ kind: 'removed', line: old++, text, run });
      else if (sign === '+') change({ kind: 'added', line: next++, text, run });
      else {
        rows.push({ kind: 'same', line: next++, text: bare(text) });
        run = [];
        old++;
      }
    }
  }
  return rows;
}

/** Makes a row ready to show, with the rest of its run. Doing that for all of a long diff would hold the page up. */
export function compared(wanted: Row): Row {
  const { run = [] } = wanted;
  pair(run);
  for (const row of run) {
    row.run = undefined;
    const text = bare(row.text);
    const other = row.other && bare(row.other);
    // A carriage return or a byte order mark shows only where it is the change.
    if (text === other) continue;
    row.text = text;
    row.other = other;
  }
  return wanted;
}

/** Finds, in one run of changed rows, the added line that replaced each removed one: the most alike first. */
function pair(run: Row[]): void {
  const [removed = [], added = []] = ['removed', 'added'].map((side) => run.filter(({ kind }) => kind === side));
  const join = (a?: Row, b?: Row) => a && b && ([a.other, b.other] = [b.text, a.text]);
  const pairs = removed.length * added.length;
  if (pairs < 2 || pairs > MOST_PAIRS) return removed.forEach((row, index) => join(row, added[index]));
  const wordsOf = ({ text }: Row) =>
    new Set(
      text
        .slice(0, LONGEST)
        .match(WORD)
        ?.filter((word) => word.trim()),
    );
  const theirs = added.map(wordsOf);
  const all = removed.map(wordsOf).flatMap((own, i) =>
    theirs.map((other, j) => {
      const common = [...own].filter((word) => other.has(word)).length;
      return { i, j, alike: (common + 0.1) / (own.size + other.size + 1) };
    }),
  );
  const chosen: typeof all = [];
  for (const each of all.sort((a, b) => b.alike - a.alike)) {
    if (chosen.every(({ i, j }) => (each.i - i) * (each.j - j) > 0)) chosen.push(each);
  }
  for (const { i, j } of chosen) join(removed[i], added[j]);
}

/** The start and end of each part of a row that its other line lacks. None if the two have little in common. */
export function changedParts({ kind, text, other }: Row): [number, number][] {
  if (other === undefined || text.length + other.length > 2 * LONGEST) return [];
  const [before, after] = kind === 'added' ? [other, text] : [text, other];
  const edits = diffArrays(before.match(WORD) ?? [], after.match(WORD) ?? [], { maxEditLength: MOST_EDITS }) ?? [];
  const parts: [number, number][] = [];
  let [at, common] = [0, 0];
  for (const { value, added, removed } of edits) {
    if (kind === 'added' ? removed : added) continue;
    const words = value.join('');
    const last = parts.at(-1);
    if (!added && !removed) common += words.trim().length;
    else if (last && !text.slice(last[1], at).trim()) last[1] = at + words.length;
    else parts.push([at, at + words.length]);
    at += words.length;
  }
  return common * 4 >= Math.min(before.trim().length, after.trim().length) ? parts : [];
}
