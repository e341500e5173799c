import type { Diff } from '../../protocol/overview';
import { shortPath, textOf, type ToolInput } from '../calls';
import { patchOf } from '../diff';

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
