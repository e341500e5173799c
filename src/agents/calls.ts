// How every adapter words a tool call, and what their cards have in common.
import { isAbsolute, relative } from 'node:path';
import type { Option, Request } from '../protocol/overview';
import { oneLine } from '../protocol/text';

export const ALLOW: Option = { id: 'allow', kind: 'allow', label: 'Allow' };
export const DENY: Option = { id: 'deny', kind: 'deny', label: 'Deny' };

/** A request as an adapter words it. */
export type Shown = Omit<Request, 'id' | 'at' | 'state'>;

export function questionCard(questions: NonNullable<Request['questions']>): Shown {
  const title = questions.length > 1 ? `Answer ${questions.length} questions` : 'Answer a question';
  return { kind: 'question', title, questions, options: [ALLOW, DENY] };
}

export type ToolInput = Record<string, unknown>;

/** The input fields that say most about a call, best first. */
const SUBJECTS = ['command', 'file_path', 'notebook_path', 'pattern', 'url', 'query', 'skill', 'description', 'path'];

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

export function shortPath(path: string, cwd: string): string {
  const within = cwd && isAbsolute(path) ? relative(cwd, path) : '';
  return within && !within.startsWith('..') && !isAbsolute(within) ? within : path;
}

/** One line about a call, such as `Edit src/main.ts`. */
export function summaryOf(name: string, input: ToolInput, cwd: string): string {
  const key = SUBJECTS.find((field) => textOf(input[field]));
  const subject = key ? textOf(input[key]) : textOf((input['questions'] as ToolInput[] | undefined)?.[0]?.['question']);
  return oneLine(`${name} ${key?.endsWith('path') ? shortPath(subject, cwd) : subject}`, 200);
}
