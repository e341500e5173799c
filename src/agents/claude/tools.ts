import { isAbsolute, relative } from 'node:path';
import type { Diff } from '../../protocol/overview';
import { oneLine } from '../../protocol/text';
import { patchOf } from '../diff';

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

/** The change that a file tool would make. */
export function diffOf(name: string, input: ToolInput, cwd: string): Diff | undefined {
  const path = shortPath(textOf(input['file_path']), cwd);
  if (name === 'Write') return { path, patch: patchOf('', textOf(input['content'])) };
  if (name !== 'Edit' && name !== 'MultiEdit') return undefined;
  const edits = Array.isArray(input['edits']) ? (input['edits'] as ToolInput[]) : [input];
  const patches = edits.map((edit) => patchOf(textOf(edit['old_string']), textOf(edit['new_string'])));
  return { path, patch: patches.join('\n@@\n') };
}

/** A call's whole input as text: a command as it is, and anything else as JSON. */
export function inputOf(name: string, input: ToolInput): string {
  if (name === 'Bash' || name === 'PowerShell') return textOf(input['command']);
  return (name === 'ExitPlanMode' && textOf(input['plan'])) || JSON.stringify(input, null, 2);
}
