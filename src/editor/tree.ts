import { basename, sep } from 'node:path';
import * as vscode from 'vscode';
import { isLive, type Overview, type Session } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import type { Host, Trouble } from './host';
import { inert } from './inert';
import { observe } from './observe';
import { agentOf, count, lookOf, waiting } from './status';

/** What a row hands to its commands. */
export interface Target {
  session?: string;
  folder?: string;
}

interface Row extends Target {
  id: string;
  label: string;
  description: string;
  tooltip: string;
  icon: string;
  color?: string | undefined;
  /** The words that the menus in package.json look for. */
  flags: string[];
  children?: Row[];
}

const ARCHIVE = 'archive';

function sessionRow(overview: Overview, session: Session): Row {
  const { id, name, title, turn, queued } = session;
  const { word, icon, color } = lookOf(session);
  const agent = agentOf(overview, session);
  const state = session.archived ? 'archived' : isLive(session) ? 'live' : 'ended';
  const now = session.requests[0]?.title ?? session.reason ?? session.activity;
  const line = (parts: (string | null | undefined | 0)[]) => parts.filter(Boolean).join(' · ');
  return {
    id,
    session: id,
    label: oneLine(name),
    description: oneLine(line([word, queued && `${queued} queued`, title])),
    // A plain string, in which VS Code reads no markup.
    tooltip: [title, line([agent?.label ?? session.agent, session.cwd, session.branch]), line([word, now])]
      .flatMap((text) => (text ? oneLine(text, 400) : []))
      .join('\n'),
    icon,
    color,
    flags: ['session', state, ...(agent?.chat ? ['chat'] : []), ...(turn ? ['turn'] : [])],
  };
}

/** This window's projects come first, and then the order is by name, so that no row moves under the pointer. */
function rowsOf(overview: Overview): Row[] {
  const groups = new Map<string, Row & { children: Row[] }>();
  const projects = overview.projects.toSorted((a, b) => b.path.length - a.path.length);
  for (const session of overview.sessions.filter(({ archived }) => !archived)) {
    const project = projects.find(({ path }) => (session.cwd + sep).startsWith(path + sep));
    const folder = project?.path ?? session.cwd;
    const group = groups.get(folder) ?? {
      id: folder,
      folder,
      label: oneLine(project?.name ?? basename(folder)),
      description: '',
      tooltip: oneLine(folder, 400),
      icon: 'folder',
      flags: project ? ['project'] : [],
      children: [],
    };
    if (session.cwd === folder) group.description = oneLine(session.branch ?? '');
    group.children.push(sessionRow(overview, session));
    groups.set(folder, group);
  }
  const elsewhere = ({ id }: Row) => Number(!vscode.workspace.getWorkspaceFolder(vscode.Uri.file(id)));
  const rows: Row[] = [...groups.values()].sort(
    (a, b) => elsewhere(a) - elsewhere(b) || a.label.localeCompare(b.label),
  );
  const children = overview.sessions.filter(({ archived }) => archived).map((s) => sessionRow(overview, s));
  const archive = { id: ARCHIVE, label: 'Archived', description: `${children.length}`, tooltip: '', icon: 'archive' };
  return children.length ? [...rows, { ...archive, flags: [], children }] : rows;
}

function itemOf({ id, label, description, tooltip, icon, color, flags, children, session }: Row): vscode.TreeItem {
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  return {
    id,
    label,
    description,
    tooltip,
    iconPath: new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined),
    contextValue: flags.join(' '),
    collapsibleState: !children ? None : id === ARCHIVE ? Collapsed : Expanded,
    accessibilityInformation: { label: `${label}, ${description}` },
    command: session ? { command: 'baton.open', title: 'Open', arguments: [{ session }] } : undefined,
  };
}

const messageFor = ({ message, action }: Trouble) => `${inert(message)} [${action.title}](command:${action.command})`;

/** The sidebar: sessions by project, a badge for those that wait, and what is wrong with the host. */
export function showTree(host: Host): vscode.Disposable {
  let rows: Row[] = [];
  const changed = new vscode.EventEmitter<void>();
  const view = vscode.window.createTreeView<Row>('baton.sessions', {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (row) => (row ? row.children : rows),
      getTreeItem: itemOf,
    },
  });
  return vscode.Disposable.from(
    view,
    changed,
    observe(
      () => (host.overview.value ? rowsOf(host.overview.value) : []),
      (next) => {
        rows = next;
        changed.fire();
      },
    ),
    observe(
      () => waiting(host.sessions.value).length,
      (value) =>
        (view.badge = { value, tooltip: value ? `${count(value, 'session needs', 'sessions need')} you` : '' }),
    ),
    observe(
      () => host.troubles.value.map(messageFor).join('\n'),
      (message) => (view.message = message || undefined),
    ),
  );
}
