import { signal, type ReadonlySignal } from '@preact/signals-core';
import * as vscode from 'vscode';
import { Clicks } from './clicks';
import { observe } from './observe';

/** What a row or a link hands to its commands. */
export interface Target {
  session?: string;
  folder?: string;
  agent?: string;
  conversation?: string;
  /** Another machine's host key. */
  machine?: string;
}

export interface Row extends Target {
  id: string;
  label: string;
  description?: string;
  /** A plain string, in which VS Code reads no markup. */
  tooltip?: string;
  icon?: string;
  color?: string | undefined;
  /** The words that the menus in package.json look for. */
  flags?: string[];
  /** The command that a click runs. */
  click?: string;
  children?: Row[];
  collapsed?: boolean;
}

export const line = (...parts: (string | null | undefined | false | 0)[]): string => parts.filter(Boolean).join(' · ');

/** The names whose value is truthy. */
export const flagsOf = (tests: Record<string, unknown>): string[] => Object.keys(tests).filter((name) => tests[name]);

export const inThisWindow = (folder: string): boolean => !!vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder));

function itemOf(row: Row, clicks: Clicks): vscode.TreeItem {
  const { id, label, description, tooltip, icon, color, click } = row;
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  return {
    id,
    label,
    description,
    tooltip,
    iconPath: icon && new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined),
    contextValue: row.flags?.join(' '),
    collapsibleState: !row.children?.length ? None : row.collapsed ? Collapsed : Expanded,
    accessibilityInformation: { label: description ? `${label}, ${description}` : label },
    command: click ? clicks.on(id) : undefined,
  };
}

const flatten = (rows: Row[]): Row[] => rows.flatMap((row) => [row, ...flatten(row.children ?? [])]);
const outline = (rows: Row[]) => JSON.stringify(rows, ['id', 'children']);
const look = (row: Row) => JSON.stringify({ ...row, children: undefined });

/** Changes `rows` in place to match `next`, which has the same outline, and gives those that changed. */
function update(rows: Row[], next: Row[]): Row[] {
  const fresh = flatten(next);
  return flatten(rows).filter((row, at) => {
    const now = fresh[at];
    return now && look(now) !== look(row) && Object.assign(row, now, { children: row.children });
  });
}

/** A view in the sidebar, whose rows follow the signals that `read` uses. */
export class RowsView implements vscode.Disposable {
  readonly view: vscode.TreeView<Row>;
  readonly visible: ReadonlySignal<boolean>;
  /** The user has opened it. A view that is merely restored with its window must run no agent. */
  readonly wanted = signal(false);
  private readonly subscriptions: vscode.Disposable;

  constructor(id: string, read: () => Row[]) {
    let rows: Row[] = [];
    const changed = new vscode.EventEmitter<Row[] | undefined>();
    const clicks = new Clicks(id, (clicked) => {
      const row = flatten(rows).find((each) => each.id === clicked);
      return row?.click && vscode.commands.executeCommand(row.click, row);
    });
    this.view = vscode.window.createTreeView<Row>(id, {
      treeDataProvider: {
        onDidChangeTreeData: changed.event,
        getChildren: (row) => (row ? row.children : rows),
        getTreeItem: (row) => itemOf(row, clicks),
      },
    });
    const visible = (this.visible = signal(this.view.visible));
    // The window reports a restored view as visible before it answers any later call.
    let restored = false;
    void vscode.commands.executeCommand('noop').then(() => (restored = true));
    this.subscriptions = vscode.Disposable.from(
      this.view,
      changed,
      clicks,
      this.view.onDidChangeVisibility((event) => {
        if (restored && event.visible) this.wanted.value = true;
        visible.value = event.visible;
      }),
      observe(read, (next) => {
        // While all of a tree is redrawn, VS Code loses the row that an action was meant for.
        if (outline(next) === outline(rows)) {
          const updated = update(rows, next);
          if (updated.length) changed.fire(updated);
          return;
        }
        clicks.keep(flatten([...rows, ...next]).map((row) => row.id));
        rows = next;
        changed.fire(undefined);
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
