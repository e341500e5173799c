import * as vscode from 'vscode';
import { messageOf, Problem } from '../protocol/errors';
import type { Log } from '../system/log';
import type { Host } from './host';
import { observe } from './observe';

const onDisk = () => vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === 'file') ?? [];

/** The folder of the file being edited, or else the window's first. */
export function defaultFolder(): string {
  const folders = onDisk();
  const file = vscode.window.activeTextEditor?.document.uri;
  const edited = file && vscode.workspace.getWorkspaceFolder(file);
  const folder = folders.find(({ index }) => index === edited?.index) ?? folders[0];
  if (!folder) throw new Problem('An agent works in a folder. Open one, then start the session again.', 'no-folder');
  if (!vscode.workspace.isTrusted) {
    throw new Problem(
      'An agent runs the code in this folder. Trust the folder, then start the session again.',
      'untrusted',
    );
  }
  return folder.uri.fsPath;
}

/** Makes a trusted window's folders known projects, in which a phone may start sessions too. */
export function announceProjects(host: Host, log: Log): vscode.Disposable {
  const announce = () => {
    const known = host.overview.peek()?.projects.map(({ path }) => path);
    if (!known || !vscode.workspace.isTrusted) return;
    for (const path of onDisk().map(({ uri }) => uri.fsPath)) {
      if (!known.includes(path)) host.client.call('addProject', { path }).catch((error) => log(messageOf(error)));
    }
  };
  return vscode.Disposable.from(
    observe(() => host.online.value, announce),
    vscode.workspace.onDidChangeWorkspaceFolders(announce),
    vscode.workspace.onDidGrantWorkspaceTrust(announce),
  );
}
