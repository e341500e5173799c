import { computed, effect, untracked } from '@preact/signals-core';
import * as vscode from 'vscode';

/**
 * Calls `apply` now, and whenever what `read` makes of its signals differs as JSON. Most changes of the overview
 * concern no given part of the editor, and each call into VS Code is a message to another process.
 */
export function observe<T>(read: () => T, apply: (value: T) => void): vscode.Disposable {
  const value = computed(read);
  const json = computed(() => JSON.stringify(value.value));
  const dispose = effect(() => {
    void json.value;
    untracked(() => apply(value.value));
  });
  return { dispose };
}

/** Keeps a key that the `when` clauses in package.json test. */
export const setContext = (key: string, read: () => unknown): vscode.Disposable =>
  observe(read, (value) => void vscode.commands.executeCommand('setContext', `baton.${key}`, value));
