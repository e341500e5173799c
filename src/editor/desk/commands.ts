import * as vscode from 'vscode';
import type { Shown } from '../../protocol/webview';
import type { Host } from '../host';
import { observe } from '../observe';
import type { Surfaces } from '../surfaces';
import type { PendingEdits } from './edits';

const FIX = 'Ask agent to fix';

/** What the editor knows, at the agents' service. None of it is loaded before there is a host. */
export function openDesk(host: Host, surfaces: Surfaces) {
  let serving: Promise<{ edits: PendingEdits; all: vscode.Disposable }> | undefined;

  const offerFix: vscode.CodeActionProvider = {
    provideCodeActions({ uri }, _, { diagnostics: all }) {
      const diagnostics = all.filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning);
      if (!diagnostics.length || !host.online.peek()) return [];
      const command = { title: FIX, command: 'baton.askToFix', arguments: [uri, diagnostics] };
      return [{ title: FIX, kind: vscode.CodeActionKind.QuickFix, diagnostics, command }];
    },
  };

  const serve = () =>
    (serving ??= Promise.all([import('./desk'), import('./edits')]).then(([{ serveDesk }, { PendingEdits }]) => {
      const edits = new PendingEdits(host);
      const kinds = { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] };
      const fixes = vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, offerFix, kinds);
      return { edits, all: vscode.Disposable.from(serveDesk(host), edits, fixes) };
    }));
  const watcher = observe(
    () => host.online.value,
    (online) => online && void serve(),
  );

  return {
    commands: {
      sendSelection: async () => (await import('./handover')).sendSelection(host, surfaces),
      askToFix: async (uri?: vscode.Uri, problems?: vscode.Diagnostic[]) =>
        (await import('./handover')).askToFix(host, surfaces, uri, problems),
      openFile: async (shown: Shown, path: string, line?: number) =>
        (await import('./handover')).openFile(host, shown, path, line),
      reviewEdit: async (session: string, request: string) => (await serve()).edits.show(session, request),
      allowEdit: async (uri: unknown) => (await serve()).edits.answer(uri, 'allow'),
      denyEdit: async (uri: unknown) => (await serve()).edits.answer(uri, 'deny'),
    },
    dispose() {
      watcher.dispose();
      void serving?.then(({ all }) => all.dispose());
    },
  };
}
