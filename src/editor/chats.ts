import { signal } from '@preact/signals-core';
import * as vscode from 'vscode';
import { oneLine } from '../protocol/text';
import type { Host } from './host';
import { observe } from './observe';
import { Page, PANEL_OPTIONS, tabIcon } from './page';

const VIEW_TYPE = 'baton.chat';
/** Starts the key under which a session's draft and outbox are kept. They outlive the tab, not only a reload. */
const STORED = 'chat:';

/** This window's chat tabs, one for each session. */
export class Chats implements vscode.Disposable {
  readonly visible = signal<string[]>([]);
  readonly active = signal<string | undefined>(undefined);
  private readonly panels = new Map<string, vscode.WebviewPanel>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly host: Host,
    private readonly memory: vscode.Memento,
  ) {
    this.subscriptions = vscode.Disposable.from(
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: async (panel, state: { session?: string } | undefined) => {
          const session = state?.session;
          const removed = session && host.online.peek() && !host.session(session);
          if (!session || removed || this.panels.has(session)) panel.dispose();
          else this.adopt(session, panel);
        },
      }),
      observe(
        () => host.overview.value?.sessions.map(({ id }) => id),
        (sessions) => sessions && this.keepOnly(sessions),
      ),
    );
  }

  show(session: string): void {
    const open = this.panels.get(session);
    if (open) open.reveal();
    else
      this.adopt(
        session,
        vscode.window.createWebviewPanel(VIEW_TYPE, 'Baton', vscode.ViewColumn.Active, PANEL_OPTIONS),
      );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private adopt(session: string, panel: vscode.WebviewPanel): void {
    const stored = () => this.memory.get<Record<string, string>>(STORED + session, {});
    const store = (key: string, value: string | undefined) =>
      void this.memory.update(STORED + session, { ...stored(), [key]: value });
    new Page(panel, this.host, { name: 'chat', setup: () => ({ session, stored: stored() }), store });
    const tab = observe(
      () => {
        const shown = this.host.session(session);
        return { name: shown?.name, waits: shown?.status === 'needs-you' };
      },
      ({ name, waits }) => {
        if (name) panel.title = oneLine(name);
        panel.iconPath = tabIcon(this.host, waits ? 'waiting' : 'baton');
      },
    );
    this.panels.set(session, panel);
    panel.onDidChangeViewState(() => this.survey());
    panel.onDidDispose(() => {
      tab.dispose();
      this.panels.delete(session);
      this.survey();
    });
    this.survey();
  }

  private survey(): void {
    const panels = [...this.panels];
    this.visible.value = panels.filter(([, { visible }]) => visible).map(([session]) => session);
    this.active.value = panels.find(([, { active }]) => active)?.[0];
  }

  private keepOnly(sessions: string[]): void {
    for (const [session, panel] of this.panels) if (!sessions.includes(session)) panel.dispose();
    // A host that could not read its state lists no sessions, though they may come back.
    if (this.host.overview.peek()?.problems.length) return;
    for (const key of this.memory.keys()) {
      if (key.startsWith(STORED) && !sessions.includes(key.slice(STORED.length)))
        void this.memory.update(key, undefined);
    }
  }
}
