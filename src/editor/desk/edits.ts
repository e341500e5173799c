import { readFile } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import * as vscode from 'vscode';
import { Problem } from '../../protocol/errors';
import { oneLine, reveal } from '../../protocol/text';
import type { Host } from '../host';
import { inert } from '../inert';
import { notify } from '../notify';
import { observe } from '../observe';
import { allTabs } from './places';
import { sidesOf } from './proposal';

const SCHEME = 'baton-edit';

/** The session and the request whose edit a side of a diff shows. */
const namedBy = (uri: unknown): string[] =>
  uri instanceof vscode.Uri && uri.scheme === SCHEME ? uri.query.split(' ') : [];

/** Shows the edits that wait for approval in VS Code's diff editor, each for as long as it waits. */
export class PendingEdits implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly host: Host) {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: ({ query }) => this.texts.get(query),
      }),
      observe(
        () => host.online.value && host.sessions.value.flatMap(({ requests }) => requests.map(({ id }) => id)),
        (requests) => requests && this.closeAnswered(),
      ),
    );
  }

  async show(id: string, request: string): Promise<void> {
    const [session, diff] = [this.host.session(id), this.find(id, request)?.diff];
    if (!session || !diff) throw new Problem('That request was already answered or withdrawn.');
    // Another machine's files are not on this disk.
    const here = !this.host.machines.of(id);
    const file = here ? await readFile(resolve(session.cwd, diff.path), 'utf8').catch(() => undefined) : undefined;
    const sides = sidesOf(diff.patch, file);
    const name = oneLine(reveal(basename(diff.path)));
    const [before, after] = (['before', 'after'] as const).map((side) => {
      const query = `${id} ${request} ${side}`;
      this.texts.set(query, sides[side]);
      return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query });
    });
    const title = `${name} (${here && sides.whole ? '' : 'excerpt, '}proposed by ${oneLine(session.name)})`;
    await vscode.commands.executeCommand('vscode.diff', before, after, inert(title), { preview: false });
    this.closeAnswered();
    if (session.unsaved?.[request])
      notify('showWarningMessage', `${name} has unsaved changes, which this edit does not include.`);
  }

  /** Answers the request of the diff whose button was pressed, or else of the one in front. */
  async answer(uri: unknown, option: 'allow' | 'deny'): Promise<void> {
    const [session, request] = namedBy(uri ?? vscode.window.activeTextEditor?.document.uri);
    if (request) await vscode.commands.executeCommand('baton.answer', session, request, option);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private find(session = '', request = '') {
    return this.host.session(session)?.requests.find(({ id }) => id === request);
  }

  private closeAnswered(): void {
    const over = ([session, request]: string[]) => session && !this.find(session, request);
    for (const query of this.texts.keys()) if (over(query.split(' '))) this.texts.delete(query);
    const tabs = allTabs().filter(
      ({ input }) => input instanceof vscode.TabInputTextDiff && over(namedBy(input.modified)),
    );
    if (tabs.length) void vscode.window.tabGroups.close(tabs, true);
  }
}
