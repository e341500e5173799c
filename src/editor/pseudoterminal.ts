import { signal } from '@preact/signals-core';
import * as vscode from 'vscode';
import type { TerminalStream } from '../client/terminal';
import type { Size } from '../protocol/commands';
import { MAX_COLS, MAX_ROWS } from '../protocol/limits';
import { isLive } from '../protocol/overview';
import type { Host } from './host';
import { inertLine } from './inert';
import { observe } from './observe';
import { TextView } from './text-view';

/**
 * VS Code never says what it has drawn, so output is acknowledged at a pace that it is sure to keep, in UTF-16 units
 * per millisecond. Under a flood the host then skips ahead instead of filling the window's queue.
 */
const PACE = 2000;
const FOCUS_LOST = '\x1b[O';

const clamp = (cells: number, most: number) => Math.max(2, Math.min(cells, most));
const sizeOf = ({ columns, rows }: vscode.TerminalDimensions): Size => ({
  cols: clamp(columns, MAX_COLS),
  rows: clamp(rows, MAX_ROWS),
});

/** A view of one session's terminal. Closing it leaves the session running. */
export class SessionTerminal implements vscode.Pseudoterminal {
  private readonly written = new vscode.EventEmitter<string>();
  private readonly overridden = new vscode.EventEmitter<vscode.TerminalDimensions>();
  private readonly renamed = new vscode.EventEmitter<string>();
  private stream: TerminalStream | undefined;
  private naming: vscode.Disposable | undefined;
  private room: Size | undefined;
  /** The session's size, while that is not the panel's. */
  private foreign: Size | undefined;
  /** Set while the session is larger than the panel. */
  private readonly cramped = signal<TextView | undefined>(undefined);
  private drawnAt = 0;

  readonly onDidWrite = this.written.event;
  readonly onDidOverrideDimensions = this.overridden.event;
  readonly onDidChangeName = this.renamed.event;

  constructor(
    private readonly host: Host,
    readonly session: string,
    /** Hears whether the user is at this terminal, as far as its input tells. */
    private readonly attended: (present: boolean) => void,
  ) {}

  get name(): string {
    const { client, overview } = this.host.machineOf(this.session);
    const session =
      this.host.session(this.session) ?? client.overview.value?.sessions.find(({ id }) => id === this.session);
    const live = this.cramped.value ? ' (sized for another screen)' : '';
    const state = !overview.value ? ' (offline)' : session && !isLive(session) ? ' (ended)' : live;
    return inertLine(session?.name ?? 'Baton') + state;
  }

  open(dimensions: vscode.TerminalDimensions | undefined): void {
    this.room ??= dimensions && sizeOf(dimensions);
    const view = {
      resize: (size: Size, repaints: boolean) => this.override(size, repaints),
      write: (data: string, parsed: () => void) => this.write(data, parsed),
    };
    this.stream = this.host.client.terminal(this.session, view, this.room);
    this.naming = observe(
      () => this.name,
      (name) => this.renamed.fire(name),
    );
  }

  /** VS Code calls it twice on a reload. */
  close(): void {
    this.stream?.close();
    this.stream = undefined;
    this.naming?.dispose();
    this.cramped.peek()?.close();
  }

  handleInput(data: string): void {
    this.attended(data !== FOCUS_LOST);
    const session = this.host.session(this.session);
    if (session && isLive(session)) this.stream?.input(data);
    else if (!data.startsWith('\x1b')) {
      const next = this.host.machines.of(this.session) ? 'Check its machine' : 'Run "Baton: Start host"';
      const hint = session ? 'has ended. Run "Baton: Restart session"' : `is offline. ${next}`;
      vscode.window.setStatusBarMessage(`$(warning) This session ${hint}.`, 5000);
    }
  }

  setDimensions(dimensions: vscode.TerminalDimensions): void {
    this.room = sizeOf(dimensions);
    this.stream?.fit(this.room);
    this.chooseView(false);
  }

  /** Draws at the session's size while another client holds it, so that lines wrap where the program expects. */
  private override(size: Size, repaints: boolean): void {
    const { cols, rows } = this.room ?? size;
    const own = size.cols === cols && size.rows === rows;
    this.foreign = own ? undefined : size;
    this.chooseView(repaints);
    // VS Code ignores `undefined` here, so the override is lifted by one that is larger than any panel.
    this.overridden.fire(own ? { columns: MAX_COLS, rows: MAX_ROWS } : { columns: size.cols, rows: size.rows });
  }

  private chooseView(repaints: boolean): void {
    const { foreign, room, host, session } = this;
    const view = this.cramped.peek();
    if (foreign && room && (foreign.cols > room.cols || foreign.rows > room.rows)) {
      const read = () => host.client.call('screen', { session });
      this.cramped.value = view ?? new TextView(read, (data) => this.written.fire(data));
      return;
    }
    view?.close();
    this.cramped.value = undefined;
    if (view?.picture && !repaints) this.stream?.attach();
  }

  private write(data: string, parsed: () => void): void {
    const view = this.cramped.peek();
    // The output goes through all the same, for the modes that decide what keys send.
    this.written.fire(data + (view?.picture ?? ''));
    view?.refresh();
    const now = performance.now();
    this.drawnAt = Math.max(this.drawnAt, now) + data.length / PACE;
    if (this.drawnAt - now < 5) parsed();
    else setTimeout(parsed, this.drawnAt - now);
  }
}
