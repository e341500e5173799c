import * as vscode from 'vscode';
import type { Announcement, Ask } from '../../protocol/desk';
import { messageOf } from '../../protocol/errors';
import type { Host } from '../host';
import { observe } from '../observe';
import { Diagnostics } from './diagnostics';
import { pathOf, places } from './places';
import { listTasks, runTask } from './tasks';

function announcement(): Announcement {
  const { textDocuments, isTrusted } = vscode.workspace;
  return {
    folders: places().map(({ real }) => real),
    can: isTrusted ? ['diagnostics', 'tasks'] : [],
    unsaved: textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file').map(({ uri }) => pathOf(uri)),
    // Never the workspace's value, which an agent can write.
    tests: vscode.workspace.getConfiguration('baton').inspect('testAfterTurn')?.globalValue === true,
  };
}

/** Tells the host what this window knows, and answers its questions. */
export function serveDesk(host: Host): vscode.Disposable {
  const diagnostics = new Diagnostics();
  const asked = new Map<number, AbortController>();
  let announced: string | undefined;

  // If either fails, the connection has ended, and the next one starts afresh.
  const announce = () => {
    const now = announcement();
    if (!host.online.peek() || announced === (announced = JSON.stringify(now))) return;
    host.client.call('announce', now).catch(() => {});
  };
  const tell = (ask: number, answer: object) => void host.client.call('tell', { ask, ...answer }).catch(() => {});

  async function answer(ask: Ask, say: (value: unknown) => void, stop: AbortSignal): Promise<void> {
    switch (ask.question) {
      case 'errors':
        return say(await diagnostics.errors(ask.args));
      case 'check':
        return diagnostics.check(ask.args, say, stop);
      case 'tasks':
        return say(await listTasks(ask.args));
      case 'run':
        return runTask(ask.args, say, stop);
      default:
        throw new Error('This window runs an older Baton. Reload it.');
    }
  }

  host.client.onAsk = (ask) => {
    if (!ask.question) return asked.get(ask.id)?.abort();
    const stop = new AbortController();
    asked.set(ask.id, stop);
    // A new host counts from the start again.
    const send = (reply: object) => asked.get(ask.id) === stop && tell(ask.id, reply);
    void answer(ask, (value) => send({ value }), stop.signal)
      .then(
        () => send({ done: true }),
        (error) => send({ error: messageOf(error) }),
      )
      .then(() => asked.get(ask.id) === stop && asked.delete(ask.id));
  };

  const { workspace } = vscode;
  return vscode.Disposable.from(
    diagnostics,
    observe(
      () => host.online.value,
      () => {
        asked.clear();
        announced = undefined;
        announce();
      },
    ),
    // A change without content is one of the dirty state.
    workspace.onDidChangeTextDocument(({ contentChanges }) => contentChanges.length || announce()),
    workspace.onDidOpenTextDocument(announce),
    workspace.onDidSaveTextDocument(announce),
    workspace.onDidCloseTextDocument(announce),
    workspace.onDidChangeWorkspaceFolders(announce),
    workspace.onDidGrantWorkspaceTrust(announce),
    workspace.onDidChangeConfiguration(announce),
  );
}
