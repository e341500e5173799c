import * as vscode from 'vscode';
import { NOT_COVERED, type FileNote } from '../../protocol/changes';
import { randomId } from '../../protocol/ids';
import { oneLine } from '../../protocol/text';
import type { Host } from '../host';
import { confirm, notify } from '../notify';

const MAX_NAMED = 15;

export interface UndoTarget {
  session: string;
  step?: string;
  path?: string;
}

function listed(files: FileNote[]): string {
  const lines = files.slice(0, MAX_NAMED).map(({ path, reason }) => `${oneLine(path)}: ${reason}`);
  return [...lines, ...(files.length > MAX_NAMED ? [`and ${files.length - MAX_NAMED} more`] : [])].join('\n');
}

/** Asks only where someone else's work may go too, since an undo can be reversed. */
export async function undo({ client }: Host, target: UndoTarget): Promise<void> {
  const args = { ...target, id: randomId() };
  let result = await client.call('undo', args);
  if (result.outcome === 'confirm') {
    const detail = [result.message, listed(result.files), NOT_COVERED].join('\n\n');
    if (!(await confirm('Undo changes that may not be the agent’s?', detail, 'Undo'))) return;
    result = await client.call('undo', { ...args, step: result.step, confirmed: true });
  }
  const { message, files } = result;
  if (result.outcome !== 'done') {
    return void vscode.window.showWarningMessage(message, { modal: true, detail: listed(files) });
  }
  const reverse = { title: 'Reverse', command: 'baton.undo', argument: { session: target.session, step: result.step } };
  const left = files.length ? ` Left as they are: ${listed(files).replaceAll('\n', '; ')}.` : '';
  notify(
    left ? 'showWarningMessage' : 'showInformationMessage',
    message + left,
    ...(result.restored.length ? [reverse] : []),
  );
}
