import * as vscode from 'vscode';
import { DISCARDS, groupsOf, listText, PLACES, unmergedText } from '../client/unmerged';
import type { Session } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import type { Host } from './host';
import { inert } from './inert';
import { confirm, notify } from './notify';

/** A dialog does not scroll, so it shows this many lines of a list. */
const LISTED = 10;

/** Asks only where another agent works in the folder. Null if the user backs out. */
export async function askWorktree({ client }: Host, cwd: string): Promise<boolean | undefined | null> {
  if ((await client.call('worktreeOffer', { cwd })) !== 'first') return undefined;
  const choices = [
    { ...PLACES.worktree, iconPath: new vscode.ThemeIcon('git-branch'), worktree: true },
    { ...PLACES.folder, iconPath: new vscode.ThemeIcon('folder'), worktree: false },
  ];
  const placeHolder = 'Another agent works in this folder. Where should this one work?';
  return (await vscode.window.showQuickPick(choices, { placeHolder }))?.worktree ?? null;
}

export const openWorktree = ({ cwd }: Session) =>
  vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(cwd), { forceNewWindow: true });

export async function merge({ client }: Host, { id: session, name, title }: Session): Promise<void> {
  const { into, commits, files, mark } = await client.call('unmerged', { session });
  const question = `Merge ${oneLine(name)} into ${into}?`;
  let message: string | undefined;
  if (files.length) {
    const prompt = inert(`The commit message for ${oneLine(files.join(', '), 200)}.`);
    message = await vscode.window.showInputBox({ title: inert(question), prompt, value: title ?? name });
    if (message === undefined) return;
  } else if (commits.length) {
    if (!(await confirm(question, unmergedText({ into, commits, files, others: [], mark }, LISTED), 'Merge'))) return;
  }
  const progress = { location: vscode.ProgressLocation.Window, title: 'Merging' };
  const merged = await vscode.window.withProgress(progress, () => client.post('merge', { session, message }));
  if (merged.outcome !== 'conflict') return notify('showInformationMessage', merged.message);
  const detail = listText(merged.files, LISTED);
  if (!merged.prompt) return notify('showWarningMessage', `${merged.message} ${oneLine(merged.files.join(', '), 400)}`);
  if (!(await confirm(merged.message, detail, 'Hand to agent'))) return;
  await client.post('prompt', { session, text: merged.prompt });
  await vscode.commands.executeCommand('baton.chat', { session });
}

export async function discard({ client }: Host, { id: session, name }: Session): Promise<void> {
  const unmerged = await client.call('unmerged', { session });
  const lost = unmergedText(unmerged, LISTED);
  if (groupsOf(unmerged).some(({ entries }) => entries.length > LISTED)) {
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: unmergedText(unmerged) }));
  }
  const detail = `${DISCARDS} ${lost ? `This work exists nowhere else:\n\n${lost}` : 'No work is lost.'}`;
  if (!(await confirm(`Discard the worktree of ${oneLine(name)}?`, detail, 'Discard'))) return;
  await client.call('discard', { session, seen: unmerged.mark });
}
