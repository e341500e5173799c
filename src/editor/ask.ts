// When the palette or a pick closes, VS Code gives the focus back to a chat's webview a moment later. That would
// dismiss the next question, so none of Baton's closes on losing the focus.
import * as vscode from 'vscode';

export const pickOne = <T extends vscode.QuickPickItem>(items: T[] | Promise<T[]>, options: vscode.QuickPickOptions) =>
  vscode.window.showQuickPick(items, { ...options, canPickMany: false, ignoreFocusOut: true });

export const askText = (options: vscode.InputBoxOptions) =>
  vscode.window.showInputBox({ ...options, ignoreFocusOut: true });
