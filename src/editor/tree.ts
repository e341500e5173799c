import { basename, sep } from 'node:path';
import * as vscode from 'vscode';
import { count } from '../protocol/count';
import { isLive, type Overview, type Session } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import type { Host } from './host';
import { inert } from './inert';
import type { Machine } from './machines';
import { observe } from './observe';
import { inThisWindow, line, RowsView, type Row } from './rows';
import { agentOf, lookOf, offersOf, waiting } from './status';

function sessionRow(overview: Overview, session: Session): Row {
  const { id, name, title, mode, queued } = session;
  const { word, icon, color } = lookOf(session);
  const agent = agentOf(overview, session);
  const state = session.archived ? 'archived' : isLive(session) ? 'live' : 'ended';
  const now = session.requests[0]?.title ?? session.reason ?? session.activity;
  return {
    id,
    session: id,
    label: oneLine(name),
    description: oneLine(
      line(mode ? `${word} [${mode}]` : word, queued && `${queued} queued`, session.worktree && 'worktree', title),
    ),
    tooltip: [title, line(agent?.label ?? session.agent, mode, session.cwd, session.branch), line(word, now)]
      .flatMap((text) => (text ? oneLine(text, 400) : []))
      .join('\n'),
    icon,
    color,
    flags: ['session', state, ...(agent?.chat ? ['chat'] : []), ...offersOf(session)],
    click: 'baton.open',
  };
}

/** This window's projects come first, and then the order is by name, so that no row moves under the pointer. */
function rowsOf(overview: Overview): Row[] {
  const groups = new Map<string, Row & { children: Row[] }>();
  const projects = overview.projects.toSorted((a, b) => b.path.length - a.path.length);
  for (const session of overview.sessions.filter(({ archived }) => !archived)) {
    const cwd = session.worktree?.project ?? session.cwd;
    const project = projects.find(({ path }) => (cwd + sep).startsWith(path + sep));
    const folder = project?.path ?? cwd;
    const group = groups.get(folder) ?? {
      id: folder,
      folder,
      label: oneLine(project?.name ?? basename(folder)),
      description: '',
      tooltip: oneLine(folder, 400),
      flags: project ? ['project'] : [],
      children: [],
    };
    if (session.cwd === folder) group.description = oneLine(session.branch ?? '');
    group.children.push(sessionRow(overview, session));
    groups.set(folder, group);
  }
  const elsewhere = ({ id }: Row) => Number(!inThisWindow(id));
  const rows: Row[] = [...groups.values()].sort(
    (a, b) => elsewhere(a) - elsewhere(b) || a.label.localeCompare(b.label),
  );
  const children = overview.sessions.filter(({ archived }) => archived).map((s) => sessionRow(overview, s));
  const archive = { id: 'archive', label: 'Archived', description: `${children.length}` };
  return children.length ? [...rows, { ...archive, collapsed: true, children }] : rows;
}

/** Only its sessions have commands, since those of a project would act on this machine's disk. */
function machineRow({ pairing: { hostKey, origin }, known, overview, client }: Machine): Row {
  const link = client.link.value;
  const away = ({ folder, ...row }: Row): Row => ({
    ...row,
    id: `${hostKey} ${row.id}`,
    flags: folder ? [] : row.flags,
    children: row.children?.map(away),
  });
  const children = overview.value ? rowsOf(overview.value).map(away) : [];
  const time = (at: number) =>
    new Date(at).toLocaleString([], { weekday: 'short', hour: 'numeric', minute: 'numeric' });
  const states = { connecting: 'Connecting…', online: children.length ? '' : 'No sessions', refused: 'Cannot connect' };
  return {
    // VS Code keeps a row folded that it first drew without children.
    id: `${hostKey} ${children.length > 0}`,
    machine: hostKey,
    label: known.value.name,
    description: link.state === 'offline' ? `Offline since ${time(link.since)}` : states[link.state],
    tooltip: line(origin, 'message' in link && oneLine(link.message, 400)),
    icon: overview.value ? 'remote-explorer' : 'debug-disconnect',
    flags: ['machine'],
    children,
  };
}

/** The sidebar: sessions by project, a badge for those that wait, and what is wrong with the host. */
export function showTree(host: Host): vscode.Disposable {
  const rows = new RowsView('baton.sessions', () => [
    ...(host.overview.value ? rowsOf(host.overview.value) : []),
    ...host.machines.all.value.map(machineRow),
  ]);
  const { view } = rows;
  return vscode.Disposable.from(
    rows,
    observe(
      () => waiting(host.sessions.value).length,
      (value) =>
        (view.badge = { value, tooltip: value ? `${count(value, 'session needs', 'sessions need')} you` : '' }),
    ),
    observe(
      () => host.troubles.value.map(({ message }) => inert(message)).join('\n'),
      (message) => (view.message = message || undefined),
    ),
  );
}
