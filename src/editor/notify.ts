import * as vscode from 'vscode';
import { messageOf, Problem } from '../protocol/errors';
import type { Log } from '../system/log';
import { inert } from './inert';

export interface Action {
  title: string;
  command: string;
  argument?: object;
}

type Level = 'showInformationMessage' | 'showWarningMessage' | 'showErrorMessage';

export const SHOW_LOG: Action = { title: 'Show log', command: 'baton.showLog' };

/** The next step for a `Problem`, by its code. */
const REMEDIES: Record<string, Action[]> = {
  'no-folder': [{ title: 'Open folder', command: 'vscode.openFolder' }],
  'no-agent': [{ title: 'Start agent session', command: 'baton.start' }],
  untrusted: [{ title: 'Manage trust', command: 'workbench.trust.manage' }],
};

/** Shows any text safely, with a button for each action. */
export function notify(level: Level, message: string, ...actions: Action[]): void {
  void vscode.window[level](inert(message), ...actions).then(
    (action) => action && vscode.commands.executeCommand(action.command, action.argument),
  );
}

/** Asks in a dialog, and gives whether the user chose `action`. */
export async function confirm(question: string, detail: string | undefined, action: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(inert(question), { modal: true, detail }, action)) !== undefined;
}

export function notifyOfError(error: unknown, log: Log): undefined {
  if (error instanceof Problem) return void notify('showErrorMessage', error.message, ...(REMEDIES[error.code] ?? []));
  log((error instanceof Error && error.stack) || messageOf(error));
  notify('showErrorMessage', `Baton failed unexpectedly: ${messageOf(error)}`, SHOW_LOG);
}

/**
 * A progress notification is the only kind that stays until its extension closes it. Its one button only closes it,
 * so `markup` has the actions as links. VS Code takes a string as that button's label, though its types say boolean.
 */
export function notifyUntilClosed(markup: string): () => void {
  const cancellable = 'Dismiss' as unknown as boolean;
  let close = () => {};
  const closed = new Promise<void>((resolve) => (close = resolve));
  const options = { location: vscode.ProgressLocation.Notification, title: markup, cancellable };
  void vscode.window.withProgress(options, (progress) => {
    // A full bar stands still.
    progress.report({ increment: 100 });
    return closed;
  });
  return close;
}
