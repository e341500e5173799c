// What is known about a turn's work, and the words for it on every surface.
import { count } from './count';
import { withoutMentions } from './envelope';
import { oneLine } from './text';

/** An error that a language server reports. */
export interface Fault {
  path: string;
  /** From 1. */
  line: number;
  message: string;
  /** Who reports it, and its code: `ts(2322)`. */
  source: string;
}

export interface TaskState {
  name: string;
  state: 'running' | 'passed' | 'failed' | 'unknown';
  exitCode?: number;
  /** Why it is `unknown`. */
  reason?: string;
}

export interface Verdict {
  /** The turn, as its changes and its undo name it. */
  turn: string;
  /** The `turn` of the items that its card follows. */
  after: string;
  /** How many changed, or null where there are no snapshots. */
  files: number | null;
  /** How many of them a language server looked at, and how many others still exist. */
  checked: number;
  unchecked: number;
  /** Why some were not checked. */
  reason?: string;
  /** The language servers have yet to answer. */
  checking?: boolean;
  /** Errors that the turn brought, and those on lines that it left alone in files that nothing had checked before. */
  fresh: number;
  unsure: number;
  /** The first of both, with paths from the session's folder. */
  errors: (Fault & { unsure?: boolean })[];
  /** With the end of its output, if it failed. */
  test?: TaskState & { output?: string };
  /** How much of the turn has been taken back since. After `all`, nothing that was found is left. */
  undone?: 'all' | 'some';
}

/** What the overview holds of a session's newest verdict. It changes whenever one of its verdicts does. */
export interface Headline {
  text: string;
  pending: boolean;
  bad: boolean;
  revision: number;
}

export const isPending = ({ checking, test }: Verdict): boolean => !!checking || test?.state === 'running';
export const isBad = ({ fresh, test }: Verdict): boolean => fresh > 0 || test?.state === 'failed';

export const filesText = ({ files, undone }: Verdict): string =>
  files === null
    ? 'Changes unknown'
    : `${count(files, 'file')} changed${undone === 'some' ? ', some undone since' : ''}`;

/** It says "no new errors" only of files that were looked at. */
export function errorsText({ checking, checked, unchecked, fresh, unsure, undone }: Verdict): string {
  if (undone === 'all') return 'undone';
  if (checking) return 'checking…';
  const found = [fresh && count(fresh, 'new error'), unsure && `${count(unsure, 'error')} that may be older`];
  if (!checked && !fresh && !unsure) return 'not checked';
  const clean = unchecked ? `no new errors in ${count(checked, 'file')}` : 'no new errors';
  return [found.filter(Boolean).join(', ') || clean, unchecked && `${count(unchecked, 'file')} not checked`]
    .filter(Boolean)
    .join(', ');
}

export const testText = ({ state }: TaskState): string =>
  `tests ${{ running: 'running…', passed: 'passed', failed: 'failed', unknown: 'not run' }[state]}`;

export const verdictText = (verdict: Verdict): string =>
  [filesText(verdict), errorsText(verdict), verdict.test && testText(verdict.test)].filter(Boolean).join(' · ');

export const faultText = ({ path, line, message, source }: Fault): string =>
  `${path}:${line}: ${oneLine(message, 1000)}${source && ` [${source}]`}`;

/** Puts text in a fence that it cannot close. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** The prompt that hands a verdict back to the agent. */
export function fixPrompt({ errors, fresh, unsure, test }: Verdict): string {
  const lines = errors.map((error) => `- ${faultText(error)}${error.unsure ? ' (may be older than your turn)' : ''}`);
  const more = fresh + unsure - errors.length;
  const parts = [
    lines.length && `The editor reports these errors after your changes. Fix them.\n${lines.join('\n')}`,
    more > 0 && `There are ${more} more.`,
    test?.state === 'failed' &&
      `The task "${test.name}" failed with exit code ${test.exitCode} after your changes. Fix the cause.`,
    test?.output && fenced(test.output),
  ];
  return withoutMentions(parts.filter(Boolean).join('\n\n'));
}
