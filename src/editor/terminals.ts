import { signal } from '@preact/signals-core';
import * as vscode from 'vscode';
import type { Overview } from '../protocol/overview';
import type { Host } from './host';
import { observe } from './observe';
import { SessionTerminal } from './pseudoterminal';

/** The sessions whose terminals are open, and the active one. VS Code restores no extension's terminals itself. */
const REMEMBERED = 'terminals';

interface Remembered {
  open: string[];
  active?: string | undefined;
}

function sessionOf(terminal: vscode.Terminal | undefined): string | undefined {
  const options = terminal?.creationOptions;
  return options && 'pty' in options && options.pty instanceof SessionTerminal ? options.pty.session : undefined;
}

/** This window's terminals that show sessions. */
export class Terminals implements vscode.Disposable {
  /** The session whose terminal had the user's last input. VS Code does not say where the focus is. */
  readonly attended = signal<string | undefined>(undefined);
  private readonly subscriptions: vscode.Disposable;
  private restored = false;
  private shuttingDown = false;

  constructor(
    private readonly host: Host,
    private readonly memory: vscode.Memento,
  ) {
    const { window, TerminalExitReason, TextEditorSelectionChangeKind: Kind } = vscode;
    this.subscriptions = vscode.Disposable.from(
      window.onDidOpenTerminal(() => this.remember()),
      window.onDidCloseTerminal(({ exitStatus }) => {
        this.shuttingDown ||= exitStatus?.reason === TerminalExitReason.Shutdown;
        this.remember();
      }),
      window.onDidChangeActiveTerminal((terminal) => {
        if (sessionOf(terminal) !== this.attended.peek()) this.leave();
        this.remember();
      }),
      window.onDidChangeTextEditorSelection(
        ({ kind }) => (kind === Kind.Keyboard || kind === Kind.Mouse) && this.leave(),
      ),
      observe(
        () => {
          const withTerminal = (overview?: Overview) =>
            overview?.sessions.flatMap(({ id, can }) => (can.terminal ? id : []));
          const others = host.machines.all.value.flatMap(
            ({ overview, known }) => withTerminal(overview.value) ?? known.value.sessions,
          );
          return withTerminal(host.overview.value)?.concat(others);
        },
        (sessions) => sessions && this.reconcile(sessions),
      ),
    );
  }

  get active(): string | undefined {
    return sessionOf(vscode.window.activeTerminal);
  }

  /** VS Code makes a profile's terminal itself, but leaves a closed panel closed. */
  forProfile(session: string): vscode.ExtensionTerminalOptions {
    const opening = vscode.window.onDidOpenTerminal((terminal) => {
      if (sessionOf(terminal) !== session) return;
      opening.dispose();
      terminal.show();
    });
    return this.options(session);
  }

  show(session: string, preserveFocus = false): void {
    this.open(session).show(preserveFocus);
  }

  leave(): void {
    this.attended.value = undefined;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private options(session: string): vscode.ExtensionTerminalOptions {
    const pty = new SessionTerminal(
      this.host,
      session,
      (present) => (this.attended.value = present ? session : undefined),
    );
    return { name: pty.name, pty, iconPath: new vscode.ThemeIcon('hubot'), isTransient: true };
  }

  private open(session: string): vscode.Terminal {
    const open = vscode.window.terminals.find((terminal) => !terminal.exitStatus && sessionOf(terminal) === session);
    return open ?? vscode.window.createTerminal(this.options(session));
  }

  /** Closes the terminals that sessions no longer have and, on the first connection, reopens those from before a reload. */
  private reconcile(sessions: string[]): void {
    for (const terminal of vscode.window.terminals) {
      const session = sessionOf(terminal);
      if (session && !sessions.includes(session)) terminal.dispose();
    }
    if (this.restored) return;
    this.restored = true;
    const { open, active } = this.memory.get<Remembered>(REMEMBERED, { open: [] });
    for (const session of open.filter((id) => sessions.includes(id))) {
      const terminal = this.open(session);
      if (session === active) terminal.show(true);
    }
  }

  private remember(): void {
    if (!this.restored || this.shuttingDown) return;
    const open = vscode.window.terminals.flatMap((terminal) => sessionOf(terminal) ?? []);
    void this.memory.update(REMEMBERED, { open, active: this.active } satisfies Remembered);
  }
}
