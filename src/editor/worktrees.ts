import * as vscode from 'vscode';
import { NO_SUCCESSOR, successorsOf } from '../client/successors';
import { DISCARDS, groupsOf, listText, PLACES, unmergedText } from '../client/unmerged';
import { when } from '../client/when';
import { Problem } from '../protocol/errors';
import type { Session } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import { askText, pickOne } from './ask';
import type { Host } from './host';
import { inert, inertLine } from './inert';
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
  return (await pickOne(choices, { placeHolder }))?.worktree ?? null;
}

export async function openWorktree({ machines }: Host, { id, cwd }: Session): Promise<void> {
  if (machines.of(id)) throw new Problem(`This worktree is on another machine. Open ${oneLine(cwd, 400)} there.`);
  await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(cwd), { forceNewWindow: true });
}

/** Asks which agent is to take a session's work over, and starts it. */
export async function switchAgent(host: Host, from: Session): Promise<Session | undefined> {
  const { client, overview } = host.machineOf(from.id);
  const { agents: found } = await client.call('doctor', { quick: true });
  const choices = successorsOf(from, overview.value?.agents ?? [], found);
  if (!choices.length) throw new Problem(NO_SUCCESSOR);
  const chosen = await pickOne(
    choices.map((choice) => ({ ...choice, label: inertLine(choice.label) })),
    {
      title: 'Continue with another agent',
      placeHolder: 'It gets a digest of the conversation, and this session stops',
    },
  );
  if (!chosen) return undefined;
  const { id } = await client.post('switchAgent', { session: from.id, agent: chosen.agent, profile: chosen.profile });
  return when(() => host.session(id));
}

export async function merge({ client }: Host, { id: session, name, title }: Session): Promise<void> {
  const { into, commits, files, mark } = await client.call('unmerged', { session });
  const question = `Merge ${oneLine(name)} into ${into}?`;
  let message: string | undefined;
  if (files.length) {
    const prompt = inert(`The commit message for ${oneLine(files.join(', '), 200)}.`);
    message = await askText({
      title: inert(question),
      prompt,
      value: title ?? name,
    });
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
