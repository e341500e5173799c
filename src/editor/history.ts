import { basename, dirname } from 'node:path';
import { signal } from '@preact/signals-core';
import * as vscode from 'vscode';
import type { Result } from '../protocol/commands';
import { count } from '../protocol/count';
import { messageOf, Problem } from '../protocol/errors';
import { isLive, type Overview, type PastConversation } from '../protocol/overview';
import { ago, oneLine } from '../protocol/text';
import { askText } from './ask';
import type { Host } from './host';
import { inert } from './inert';
import { observe, setContext } from './observe';
import { inThisWindow, line, RowsView, type Row } from './rows';
import { agentOf, holderOf } from './status';

type Listing = Result<'history'> & { text: string };

function rowOf(overview: Overview, past: PastConversation): Row {
  const held = holderOf(overview.sessions, past.id);
  const agent = oneLine(agentOf(overview, past)?.label ?? past.agent);
  const running = held ? 'Running' : past.running && 'Running outside Baton';
  return {
    id: past.id,
    conversation: past.id,
    label: oneLine(past.title, 60) || 'Untitled',
    description: line(running || ago(past.updatedAt), agent),
    tooltip: `${oneLine(past.title)}\n${line(running, agent, new Date(past.updatedAt).toLocaleString())}`,
    icon: running ? 'pulse' : 'comment',
    color: running ? 'charts.green' : undefined,
    flags: held ? [] : [running ? 'outside' : 'past'],
    click: 'baton.openConversation',
  };
}

/** This window's projects come first, and then those used last. */
function rowsOf(overview: Overview, { conversations, text }: Listing): Row[] {
  const groups = new Map<string, Row[]>();
  for (const past of conversations) {
    if (!groups.has(past.cwd)) groups.set(past.cwd, []);
    groups.get(past.cwd)?.push(rowOf(overview, past));
  }
  const folders = [...groups].map(([cwd, children]) => ({ cwd, children, here: inThisWindow(cwd) }));
  const names = folders.map(({ cwd }) => basename(cwd));
  const ambiguous = (name: string) => names.indexOf(name) !== names.lastIndexOf(name);
  return folders
    .sort((a, b) => Number(b.here) - Number(a.here))
    .map(({ cwd, children, here }, at) => ({
      // VS Code keeps a row folded by its id, and a search unfolds all.
      id: JSON.stringify([cwd, text]),
      label: oneLine(basename(cwd) || cwd),
      description: line(`${children.length}`, ambiguous(basename(cwd)) && oneLine(dirname(cwd))),
      tooltip: oneLine(cwd, 400),
      collapsed: !text && !here && at > 0,
      children,
    }));
}

function messageFor({ conversations: { length }, problems, text }: Listing): string {
  const found = text && `${count(length, 'conversation holds', 'conversations hold')} “${oneLine(text, 60)}”.`;
  const none = !length && !problems.length ? 'No agent has stored a conversation yet.' : '';
  return inert([found || none, ...problems].join(' ').trim());
}

/** The agents' past conversations, by project. It is read only while the user has it in sight. */
export class HistoryView implements vscode.Disposable {
  private readonly listing = signal<Listing | undefined>(undefined);
  private readonly text = signal('');
  /** Counts the reasons to read again that no state of the host's shows. */
  private readonly asked = signal(0);
  private readonly rows: RowsView;
  private readonly subscriptions: vscode.Disposable;
  private reads = 0;

  constructor(private readonly host: Host) {
    const shown = () => (host.online.value ? this.listing.value : undefined);
    const rows = (this.rows = new RowsView('baton.history', () => {
      const listing = shown();
      return listing && host.overview.value ? rowsOf(host.overview.value, listing) : [];
    }));
    const held = () => host.sessions.value.map((each) => [each.conversation, each.title, isLive(each)]);
    this.subscriptions = vscode.Disposable.from(
      rows,
      observe(
        () =>
          rows.wanted.value && rows.visible.value && host.online.value && [this.text.value, this.asked.value, held()],
        (due) => due && void vscode.window.withProgress({ location: { viewId: 'baton.history' } }, () => this.read()),
      ),
      // An agent may have been run by hand meanwhile.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.asked.value++),
      observe(
        () => {
          const listing = shown();
          return listing && messageFor(listing);
        },
        (message) => (rows.view.message = message || undefined),
      ),
      setContext('historyWanted', () => rows.wanted.value && host.online.value),
      setContext('historySearched', () => this.text.value !== ''),
    );
  }

  async show(text = this.text.peek()): Promise<void> {
    await this.host.ensure();
    this.text.value = text;
    this.asked.value++;
    this.rows.wanted.value = true;
    await vscode.commands.executeCommand('baton.history.focus');
  }

  async search(): Promise<void> {
    const text = await askText({
      prompt: 'Search the titles and the text of past conversations.',
      value: this.text.peek(),
      validateInput: ({ length }) => (length > 1000 ? 'Use at most 1,000 characters.' : ''),
    });
    if (text !== undefined) await this.show(text.trim());
  }

  find(conversation: string | undefined): PastConversation {
    const found = this.listing.peek()?.conversations.find(({ id }) => id === conversation);
    if (!found) throw new Problem('That conversation is no longer in the history.');
    return found;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async read(): Promise<void> {
    const [read, text] = [++this.reads, this.text.peek()];
    const result = await this.host.client
      .call('history', { text: text || undefined })
      .catch((error: unknown) => ({ conversations: [], problems: [messageOf(error)] }));
    if (read === this.reads) this.listing.value = { ...result, text };
  }
}
