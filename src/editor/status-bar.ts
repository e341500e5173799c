import * as vscode from 'vscode';
import { count } from '../protocol/count';
import { isLive } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import type { Host } from './host';
import { inertLine } from './inert';
import { observe } from './observe';
import { lookOf, waiting } from './status';

interface Summary {
  text: string;
  /** A plain string, in which VS Code reads no markup. */
  tooltip: string;
  command: string;
  urgent?: boolean;
}

function summarize(host: Host): Summary | undefined {
  const live = host.sessions.value.filter(isLive);
  const tooltip = live.map((session) => `${oneLine(session.name)}: ${lookOf(session).word}`).join('\n');
  const [first, ...others] = waiting(live);
  if (first) {
    const who = others.length ? `${others.length + 1} sessions need` : `${inertLine(first.name, 24)} needs`;
    return { text: `$(bell-dot) ${who} you`, tooltip, command: 'baton.next', urgent: true };
  }
  const [trouble] = host.troubles.value;
  if (trouble) return { text: '$(warning) Baton', tooltip: trouble.message, command: trouble.action.command };
  if (!live.length) return undefined;
  const working = live.filter(({ status }) => status === 'working').length;
  const text = working ? `$(loading~spin) ${working} working` : `$(hubot) ${count(live.length, 'session')}`;
  return { text, tooltip, command: 'baton.sessions.focus' };
}

/** One item that says whether anything needs the user. It takes no room while no session runs. */
export function showStatusBar(host: Host): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('baton.status', vscode.StatusBarAlignment.Left);
  item.name = 'Baton';
  const draw = (summary: Summary | undefined) => {
    if (!summary) return item.hide();
    item.text = summary.text;
    item.tooltip = summary.tooltip;
    item.command = summary.command;
    item.backgroundColor = summary.urgent ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item.show();
  };
  return vscode.Disposable.from(
    item,
    observe(() => summarize(host), draw),
  );
}
