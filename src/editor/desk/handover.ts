// Hands code and problems from the editor to an agent, and opens the files that an agent names.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { shortPath } from '../../agents/calls';
import { withoutMentions } from '../../protocol/envelope';
import { Problem } from '../../protocol/errors';
import { MAX_PROMPT } from '../../protocol/limits';
import { isLive, type Session } from '../../protocol/overview';
import { oneLine } from '../../protocol/text';
import { faultText, fenced } from '../../protocol/verdict';
import type { Shown } from '../../protocol/webview';
import { isWithin } from '../../system/within';
import { askText, pickOne } from '../ask';
import type { Host } from '../host';
import { inertLine } from '../inert';
import type { Surfaces } from '../surfaces';
import { foundIn } from './diagnostics';
import { pathOf, uriOf } from './places';

const UNSAVED = 'This is from the editor, where the file has unsaved changes.';

/** The one session that works on this file, or else the one that the user picks. */
async function sessionFor(host: Host, surfaces: Surfaces, uri: vscode.Uri): Promise<Session | undefined> {
  const able = host.ownSessions.peek().filter((each) => isLive(each) && each.can.prompt && surfaces.hasChat(each));
  if (!able.length) throw new Problem('No agent is running. Start one, then try again.', 'no-agent');
  const near = able.filter(({ cwd }) => isWithin(cwd, pathOf(uri)));
  if (near.length === 1) return near[0];
  const choices = (near.length ? near : able)
    .sort((a, b) => Number(b.id === surfaces.current) - Number(a.id === surfaces.current))
    .map((session) => ({
      session,
      label: inertLine(session.name),
      description: inertLine(session.title ?? session.cwd),
    }));
  return (await pickOne(choices, { placeHolder: 'Choose the session to send it to' }))?.session;
}

async function send(host: Host, { id, name }: Session, parts: (string | false)[]): Promise<void> {
  await host.client.post('prompt', { session: id, text: parts.filter(Boolean).join('\n\n') });
  vscode.window.setStatusBarMessage(`$(check) Sent to ${inertLine(name)}.`, 5000);
}

function quote({ cwd }: Session, document: vscode.TextDocument, { start, end }: vscode.Range, text: string): string {
  const last = end.character || end.line === start.line ? end.line + 1 : end.line;
  const lines = last > start.line + 1 ? `${start.line + 1}-${last}` : last;
  return `${shortPath(pathOf(document.uri), cwd)}:${lines}\n${fenced(text, document.languageId)}`;
}

export async function sendSelection(host: Host, surfaces: Surfaces): Promise<void> {
  const { document, selections = [] } = vscode.window.activeTextEditor ?? {};
  const parts = selections
    .filter(({ isEmpty }) => !isEmpty)
    .map((range) => ({ range, text: document?.getText(range) ?? '' }));
  if (!document || !parts.length) throw new Problem('Select some text in an editor first.');
  if (parts.reduce((sum, { text }) => sum + text.length, 0) > MAX_PROMPT / 2)
    throw new Problem('This selection is too long for a message. Select less, or name the file in the chat.');
  const session = await sessionFor(host, surfaces, document.uri);
  if (!session) return;
  const prompt = `What should ${inertLine(session.name)} do with the selection?`;
  const wish = await askText({ prompt });
  if (wish === undefined) return;
  const quotes = parts.map(({ range, text }) => quote(session, document, range, text));
  await send(host, session, [wish.trim(), ...quotes, document.isDirty && UNSAVED]);
}

/** Without arguments, for the problems on the cursor's line. */
export async function askToFix(
  host: Host,
  surfaces: Surfaces,
  uri?: vscode.Uri,
  given?: vscode.Diagnostic[],
): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const document = uri ? await vscode.workspace.openTextDocument(uri) : editor?.document;
  const line = editor?.selection.active.line ?? -1;
  const problems =
    given ??
    (document ? vscode.languages.getDiagnostics(document.uri) : []).filter(
      ({ range }) => range.start.line <= line && line <= range.end.line,
    );
  const [first] = problems;
  if (!document || !first) throw new Problem('Put the cursor on a line that has a problem first.');
  const session = await sessionFor(host, surfaces, document.uri);
  if (!session) return;
  const path = shortPath(pathOf(document.uri), session.cwd);
  const list = problems.map((problem) => `- ${faultText({ path, ...foundIn(problem) })}`).join('\n');
  const { range, text } = document.lineAt(first.range.start.line);
  const code = quote(session, document, range, text.slice(0, 1000));
  await send(host, session, [
    withoutMentions(`Fix what the editor reports:\n${list}\n\n${code}`),
    document.isDirty && UNSAVED,
  ]);
}

/** `name` is as the agent wrote it: a path, or only the end of one. */
export async function openFile(host: Host, { session: id = '', past }: Shown, name: string, line = 1): Promise<void> {
  if (host.machines.of(id)) throw new Problem('This file is on another machine.');
  const cwd = (host.session(id) ?? past)?.cwd ?? '';
  let path: string | undefined = name;
  if (!existsSync(resolve(cwd, name))) {
    const found = host.session(id) ? await host.client.call('files', { session: id, query: name }) : [];
    const fitting = found.filter((each) => each.endsWith(`/${name}`));
    if (!fitting.length) throw new Problem(`There is no file ${oneLine(name)} in ${oneLine(cwd)}.`);
    const choices = fitting.map((label) => ({ label }));
    path = fitting[1] ? (await pickOne(choices, { placeHolder: 'Choose the file' }))?.label : fitting[0];
  }
  const at = new vscode.Position(Math.max(0, line - 1), 0);
  if (path)
    await vscode.commands.executeCommand('vscode.open', uriOf(resolve(cwd, path)), {
      selection: new vscode.Range(at, at),
    });
}
