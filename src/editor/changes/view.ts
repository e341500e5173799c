import { realpathSync } from 'node:fs';
import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { SCOPES, type ChangedFile, type ChangeList, type Scope } from '../../protocol/changes';
import { count } from '../../protocol/count';
import { Problem } from '../../protocol/errors';
import { ago, oneLine, reveal } from '../../protocol/text';
import { pickOne } from '../ask';
import { Clicks } from '../clicks';
import type { Host } from '../host';
import { inert, inertLine } from '../inert';
import { observe } from '../observe';
import { line } from '../rows';
import { serveContents, sidesOf } from './contents';
import { undo, type UndoTarget } from './undo';

const TITLES: Record<Scope, string> = {
  turn: 'Last turn',
  session: 'Whole session',
  unseen: 'Since you last looked',
  branch: 'Branch against its base',
};
const LOOKS = {
  added: ['diff-added', 'gitDecoration.addedResourceForeground'],
  deleted: ['diff-removed', 'gitDecoration.deletedResourceForeground'],
  modified: ['diff-modified', 'gitDecoration.modifiedResourceForeground'],
  renamed: ['diff-renamed', 'gitDecoration.renamedResourceForeground'],
} as const;

interface Choice {
  session: string;
  scope: Scope;
  step?: string;
}

const run = vscode.commands.executeCommand;
const hasLines = ({ kind }: ChangedFile) => kind === 'text' || kind === 'link';
const idOf = ({ status, path }: ChangedFile) => `${status} ${path}`;

function itemOf(file: ChangedFile, clicks: Clicks): vscode.TreeItem {
  const { path, oldPath, status, kind, added, removed, mode, viewed } = file;
  const [icon, color] = LOOKS[status];
  const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
  const facts = line(
    kind === 'text' ? added + removed && `+${added} −${removed}` : kind,
    oldPath && `from ${oldPath}`,
    mode && `${mode.before} → ${mode.after}`,
  );
  const { dir, base } = posix.parse(path);
  const said = reveal(line(path, status, facts));
  return {
    id: idOf(file),
    label: oneLine(reveal(base)),
    description: oneLine(reveal(line(dir, facts))),
    tooltip: said,
    accessibilityInformation: { label: said },
    iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
    checkboxState: {
      state: viewed ? Checked : Unchecked,
      tooltip: 'Viewed',
      accessibilityInformation: { label: 'Viewed' },
    },
    contextValue: status,
    command: clicks.on(idOf(file)),
  };
}

/** One session's changes: in VS Code's multi-file diff editor, and as a list for what that has no buttons for. */
export class ChangesView implements vscode.Disposable {
  private shown: (Choice & { list: ChangeList }) | undefined;
  private loads = 0;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly clicks = new Clicks('baton.changedFiles', (id) => run('baton.compareChange', id));
  private readonly view = vscode.window.createTreeView<ChangedFile>('baton.changedFiles', {
    treeDataProvider: {
      onDidChangeTreeData: this.changed.event,
      getChildren: (file) => (file ? [] : this.shown?.list.files),
      getTreeItem: (file) => itemOf(file, this.clicks),
    },
  });
  private readonly subscriptions: vscode.Disposable;

  readonly commands = {
    chooseChanges: () => this.choose(),
    openChanges: () => this.shown && this.show(this.shown),
    closeChanges: () => this.close(),
    compareChange: (id: string) => this.compare(id),
    openChangedFile: ({ path }: ChangedFile) => this.open(path),
    undoShown: () => this.shown && this.undo({ session: this.shown.session, step: this.shown.list.step }),
    undoFile: ({ path }: ChangedFile) =>
      this.shown && this.undo({ session: this.shown.session, step: this.shown.list.step, path }),
  };

  constructor(
    private readonly host: Host,
    report: (error: unknown) => void,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.view,
      this.changed,
      this.clicks,
      serveContents(host),
      this.view.onDidChangeCheckboxState(({ items }) => {
        for (const [file, state] of items)
          this.mark(file, state === vscode.TreeItemCheckboxState.Checked).catch(report);
      }),
      this.view.onDidChangeVisibility(() => this.refresh()),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.refresh()),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => void this.saved(uri).catch(() => {})),
      observe(
        () => host.sessions.value.map(({ id, turn, lastUndo }) => [id, turn, lastUndo]),
        () => this.refresh(),
      ),
    );
  }

  async show(choice: Choice): Promise<void> {
    const list = await this.load(choice);
    if (!list) return;
    if (list.unavailable) throw new Problem(list.unavailable);
    const { session, scope } = choice;
    await run('setContext', 'baton.reviewing', true);
    await run('baton.changedFiles.focus');
    const files = list.files.filter(hasLines).map((file) => {
      const [before, after] = sidesOf(session, list.root, file);
      return [after, file.before ? before : undefined, file.after ? after : undefined];
    });
    if (files.length) await run('vscode.changes', this.view.description, files);
    if (list.snapshot && scope !== 'turn')
      await this.host.client.call('markSeen', { session, snapshot: list.snapshot });
  }

  async undo({ session, step, path }: UndoTarget): Promise<void> {
    await undo(this.host, { session, step, path });
    this.refresh();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Gives nothing if a later choice has overtaken this one. */
  private async load({ session, scope, step }: Choice, load = ++this.loads): Promise<ChangeList | undefined> {
    const list = await this.host.client.call('changes', { session, scope, step });
    if (load !== this.loads) return undefined;
    // While the list is redrawn, VS Code loses the row that an action was meant for.
    const kept = this.shown && isDeepStrictEqual(this.shown.list.files, list.files) && this.shown.list.files;
    this.clicks.keep([...(this.shown?.list.files ?? []), ...list.files].map(idOf));
    this.shown = { session, scope, step, list: { ...list, files: kept || list.files } };
    const title = list.base ? `Against ${list.base}` : step && list.steps.find(({ id }) => id === step)?.title;
    this.view.description = inertLine(line(this.host.session(session)?.name, title || TITLES[scope]));
    this.summarize();
    if (!kept) this.changed.fire();
    return list;
  }

  /** What was new when it was opened stays on show, though it is seen by now. */
  private refresh(): void {
    const { shown, host } = this;
    if (!shown || !host.online.peek()) return;
    if (!host.session(shown.session)) this.close();
    else if (this.view.visible && shown.scope !== 'unseen') this.load(shown, this.loads).catch(() => {});
  }

  private summarize(): void {
    const { files = [], more, step, steps, unavailable } = this.shown?.list ?? {};
    const viewed = `${files.filter((file) => file.viewed).length} of ${count(files.length, 'file')} viewed`;
    const undone = steps?.find(({ id }) => id === step)?.undone;
    const summary = files.length ? line(viewed, more && `${more} more not listed`, undone && 'undone') : 'No changes.';
    this.view.message = inert(unavailable ?? summary);
  }

  private close(): void {
    this.shown = undefined;
    this.loads++;
    void run('setContext', 'baton.reviewing', false);
  }

  private async choose(): Promise<void> {
    if (!this.shown) return;
    const { session, list } = this.shown;
    const steps = list.steps.map(({ id, kind, at, title, files, undone }) => ({
      label: `$(${kind === 'undo' ? 'discard' : 'comment'}) ${inert(title) || 'A turn'}`,
      description: line(count(files, 'file'), ago(at), undone && 'undone'),
      choice: { session, scope: 'turn' as const, step: id },
    }));
    const items: (vscode.QuickPickItem & { choice?: Choice })[] = [
      ...SCOPES.map((scope) => ({ label: TITLES[scope], choice: { session, scope } })),
      { label: 'Turns and undos', kind: vscode.QuickPickItemKind.Separator },
      ...steps,
    ];
    const chosen = await pickOne(items, { placeHolder: 'Choose the changes to show' });
    if (chosen?.choice) await this.show(chosen.choice);
  }

  private async compare(id: string): Promise<void> {
    const file = this.shown?.list.files.find((each) => idOf(each) === id);
    if (!this.shown || !file) return;
    if (!hasLines(file) && file.kind !== 'binary') {
      throw new Problem(`Baton has no content of ${oneLine(file.path)} to compare: it is too large, or a submodule.`);
    }
    const title = oneLine(`${posix.basename(file.path)} (${this.view.description})`);
    await run('vscode.diff', ...sidesOf(this.shown.session, this.shown.list.root, file), title, {
      preserveFocus: true,
    });
  }

  private async open(path: string): Promise<void> {
    if (!this.shown) return;
    if (this.host.machines.of(this.shown.session)) throw new Problem('This file is on another machine.');
    await run('vscode.open', vscode.Uri.file(join(this.shown.list.root, path)));
  }

  private async mark(file: ChangedFile, viewed: boolean): Promise<void> {
    if (!this.shown) return;
    file.viewed = viewed;
    this.summarize();
    await this.host.client.call('markViewed', {
      session: this.shown.session,
      path: file.path,
      after: file.after,
      viewed,
    });
  }

  private async saved({ scheme, fsPath }: vscode.Uri): Promise<void> {
    if (scheme !== 'file') return;
    this.refresh();
    if (!this.host.ownSessions.peek().some(({ turn }) => turn)) return;
    await this.host.client.call('fileSaved', { path: realpathSync.native(fsPath) });
  }
}
