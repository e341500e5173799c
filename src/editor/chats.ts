import { signal, type Signal } from '@preact/signals-core';
import * as vscode from 'vscode';
import type { PastConversation } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import type { Shown } from '../protocol/webview';
import type { Host } from './host';
import { observe } from './observe';
import { Page, PANEL_OPTIONS, tabIcon } from './page';
import { line } from './rows';
import { holderOf } from './status';

const VIEW_TYPE = 'baton.chat';
/** Starts the key under which a session's draft and outbox are kept. They outlive the tab, not only a reload. */
const STORED = 'chat:';

interface Tab {
  panel: vscode.WebviewPanel;
  page: Page;
  /** The session, or else the past conversation. */
  id: Signal<string>;
  past: PastConversation | undefined;
}

/** This window's chat tabs, one for each session or past conversation. */
export class Chats implements vscode.Disposable {
  readonly visible = signal<string[]>([]);
  readonly active = signal<string | undefined>(undefined);
  private readonly tabs = new Set<Tab>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly host: Host,
    private readonly memory: vscode.Memento,
  ) {
    this.subscriptions = vscode.Disposable.from(
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: async (panel, { session, past }: Shown = {}) => {
          const id = session ?? past?.id;
          const removed = session && host.online.peek() && !host.session(session) && !host.machines.of(session);
          if (!id || removed || this.find(id)) panel.dispose();
          else this.adopt(panel, id, past);
        },
      }),
      observe(
        () =>
          host.overview.value?.sessions
            .map(({ id }) => id)
            .concat(host.machines.all.value.flatMap(({ known }) => known.value.sessions)),
        (sessions) => sessions && this.keepOnly(sessions),
      ),
    );
  }

  /** With `past`, `id` is that conversation's, and the tab only reads it. */
  show(id: string, past?: PastConversation): void {
    const open = this.find(id);
    if (open) return open.panel.reveal();
    this.adopt(vscode.window.createWebviewPanel(VIEW_TYPE, 'Baton', vscode.ViewColumn.Active, PANEL_OPTIONS), id, past);
  }

  /** Turns the tab of a past conversation, or of an agent outside Baton, into that of the session which took it up. */
  continued(shown: string, session: string): void {
    const tab = this.find(shown);
    if (!tab || shown === session) return;
    this.find(session)?.panel.dispose();
    tab.past = undefined;
    tab.id.value = session;
    tab.page.setUp();
    this.survey();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private find(id: string): Tab | undefined {
    return [...this.tabs].find((tab) => tab.id.peek() === id);
  }

  private adopt(panel: vscode.WebviewPanel, first: string, past: PastConversation | undefined): void {
    const id = signal(first);
    const stored = () => this.memory.get<Record<string, string>>(STORED + id.peek(), {});
    const page = new Page(panel, this.host, {
      name: 'chat',
      continued: (session) => this.continued(id.peek(), session),
      setup: () => ({ ...(tab.past ? { past: tab.past } : { session: id.peek() }), stored: stored() }),
      store: (key, value) => void this.memory.update(STORED + id.peek(), { ...stored(), [key]: value }),
    });
    const tab: Tab = { panel, page, id, past };
    this.tabs.add(tab);
    const watchers = vscode.Disposable.from(
      observe(
        () => {
          const shown = this.host.session(id.value);
          const title = shown ? line(oneLine(shown.name), shown.mode) : tab.past && oneLine(tab.past.title, 40);
          return { title, icon: tab.past ? 'history' : shown?.status === 'needs-you' ? 'waiting' : 'baton' } as const;
        },
        ({ title, icon }) => {
          if (title) panel.title = title;
          panel.iconPath = tabIcon(this.host, icon);
        },
      ),
      // It may be resumed anywhere, such as on a phone.
      observe(
        () => holderOf(this.host.ownSessions.value, id.value)?.id,
        (holder) => holder && tab.past && this.continued(id.peek(), holder),
      ),
    );
    panel.onDidChangeViewState(() => this.survey());
    panel.onDidDispose(() => {
      watchers.dispose();
      this.tabs.delete(tab);
      this.survey();
    });
    this.survey();
  }

  private survey(): void {
    const tabs = [...this.tabs].filter(({ past }) => !past);
    this.visible.value = tabs.filter(({ panel }) => panel.visible).map(({ id }) => id.peek());
    this.active.value = tabs.find(({ panel }) => panel.active)?.id.peek();
  }

  private keepOnly(sessions: string[]): void {
    for (const { panel, id, past } of this.tabs) if (!past && !sessions.includes(id.peek())) panel.dispose();
    // A host that could not read its state lists no sessions, though they may come back.
    if (this.host.overview.peek()?.problems.length) return;
    for (const key of this.memory.keys()) {
      if (key.startsWith(STORED) && !sessions.includes(key.slice(STORED.length)))
        void this.memory.update(key, undefined);
    }
  }
}
