import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal } from '@xterm/xterm';
import styles from '@xterm/xterm/css/xterm.css' with { type: 'text' };
import type { TerminalView } from '../../src/client/terminal';
import type { Size } from '../../src/protocol/commands';
import { watchGestures } from './gestures';
import { linkAt, type Row } from './links';

document.head.append(Object.assign(document.createElement('style'), { textContent: styles }));

/** Text shrinks to show a wider terminal whole, but stays readable: past that it scrolls sideways. */
const FONT = { usual: 12, least: 8 };
const ZOOM = { least: 4, most: 32 };
const SCROLLBACK = 2000;
/** A link is looked for this many rows around a tap. */
const LINK_ROWS = 60;

/** Draws a session's terminal at whatever size it has, inside a box that pans and zooms. It takes no keys itself. */
export class Emulator implements TerminalView {
  private readonly terminal: Terminal;
  private readonly observer = new ResizeObserver(() => this.layOut());
  /** A cell at the usual font size. */
  private readonly cell: { width: number; height: number };
  /** The box at its tallest for this width, which is without the keyboard. */
  private room = { width: 0, height: 0 };
  private following = true;
  /** The font size for which `size` counts, and the one that the user has pinched to since. */
  private font = FONT.usual;
  private zoom: number | undefined;
  /** Pixels of a drag that do not make a row yet. */
  private dragged = 0;

  /** `report` takes the turns of the wheel that a drag makes, for a program that scrolls by itself. */
  constructor(
    private readonly box: HTMLElement,
    private readonly report: (data: string) => void,
  ) {
    const { fontFamily, color, backgroundColor } = getComputedStyle(box);
    this.terminal = new Terminal({
      allowProposedApi: true,
      disableStdin: true,
      scrollback: SCROLLBACK,
      cursorInactiveStyle: 'block',
      fontFamily,
      fontSize: FONT.usual,
      theme: { foreground: color, background: backgroundColor },
    });
    const { terminal } = this;
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = '11';
    terminal.open(box);
    // xterm draws no cursor until it has had the focus or switched screens.
    terminal.write('\x1b[?1049l');
    terminal.onRender(() => this.follow());
    this.cell = { width: this.screen.offsetWidth / terminal.cols, height: this.screen.offsetHeight / terminal.rows };
    watchGestures(box, {
      pan: (x, y) => this.pan(x, y),
      pinch: (ratio) => this.pinch(ratio),
      tap: (x, y) => this.tap(x, y),
    });
    this.observer.observe(box);
  }

  get modes() {
    return this.terminal.modes;
  }

  /** The size that the phone has room for. The keyboard does not change it. */
  get size(): Size {
    const cells = (length: number, cell: number) =>
      Math.max(10, Math.min(300, Math.floor(((length / cell) * FONT.usual) / this.font)));
    return { cols: cells(this.room.width, this.cell.width), rows: cells(this.room.height, this.cell.height) };
  }

  /** The scrollback and the screen, with the lines that the terminal broke made whole. */
  get text(): string {
    const rows = this.rows(0, this.terminal.buffer.active.length);
    return rows
      .map(({ text }, n) => (rows[n + 1]?.wrapped ? text : `${text.trimEnd()}\n`))
      .join('')
      .trimEnd();
  }

  /** Makes `size` count with the text as large as the user has pinched it. */
  keepZoom(): void {
    this.font = Math.max(FONT.least, this.zoom ?? this.font);
    this.zoom = undefined;
    this.layOut();
  }

  resize({ cols, rows }: Size): void {
    // What was written before is parsed later, and was meant for the old size.
    this.terminal.write('', () => {
      this.terminal.resize(cols, rows);
      this.layOut();
    });
  }

  write(data: string, parsed: () => void): void {
    this.terminal.write(data, parsed);
  }

  toEnd(): void {
    this.following = true;
    this.box.scrollLeft = 0;
    this.terminal.scrollToBottom();
    this.follow();
  }

  dispose(): void {
    this.observer.disconnect();
    this.terminal.dispose();
  }

  private get screen(): HTMLElement {
    return this.box.querySelector('.xterm-screen') ?? this.box;
  }

  private rows(from: number, to: number): Row[] {
    return Array.from({ length: to - from }, (_, n) => {
      const line = this.terminal.buffer.active.getLine(from + n);
      return { text: line?.translateToString(true) ?? '', wrapped: line?.isWrapped ?? false };
    });
  }

  /** Moves over the screen first, and past its edge through the scrollback. */
  private pan(x: number, y: number): void {
    const { box, terminal } = this;
    const { viewportY, baseY, type } = terminal.buffer.active;
    const room = box.scrollHeight - box.clientHeight - box.scrollTop;
    const within = y < 0 ? Math.max(y, -box.scrollTop) : viewportY < baseY ? 0 : Math.min(y, room);
    box.scrollBy(x, within);
    this.following = y >= 0 && viewportY === baseY && (room <= y || (this.following && !y));
    this.dragged += y - within;
    const height = this.screen.offsetHeight / terminal.rows;
    const lines = Math.trunc(this.dragged / height);
    this.dragged -= lines * height;
    if (!lines) return;
    if (type === 'normal') terminal.scrollLines(lines);
    else if (terminal.modes.mouseTrackingMode !== 'none') {
      const middle = `${Math.ceil(terminal.cols / 2)};${Math.ceil(terminal.rows / 2)}`;
      this.report(`\x1b[<${lines < 0 ? 64 : 65};${middle}M`.repeat(Math.abs(lines)));
    }
  }

  private pinch(ratio: number): void {
    const zoom = (this.zoom ?? this.terminal.options.fontSize ?? this.font) * ratio;
    this.zoom = Math.max(ZOOM.least, Math.min(ZOOM.most, zoom));
    this.layOut();
  }

  private tap(x: number, y: number): void {
    const { cols, rows, buffer } = this.terminal;
    const { left, top, width, height } = this.screen.getBoundingClientRect();
    const row = buffer.active.viewportY + Math.floor(((y - top) / height) * rows);
    const column = Math.floor(((x - left) / width) * cols);
    // A wide character takes two columns.
    const index = buffer.active.getLine(row)?.translateToString(false, 0, column).length ?? 0;
    const from = Math.max(0, row - LINK_ROWS);
    const url = linkAt(this.rows(from, Math.min(buffer.active.length, row + LINK_ROWS)), cols, row - from, index);
    if (url) open(url, '_blank', 'noopener,noreferrer');
  }

  private layOut(): void {
    const { clientWidth: width, clientHeight: height } = this.box;
    this.room = { width, height: width === this.room.width ? Math.max(height, this.room.height) : height };
    const fitting = (FONT.usual * width) / (this.cell.width * this.terminal.cols);
    const font = this.zoom ?? Math.max(FONT.least, Math.min(this.font, fitting));
    this.terminal.options.fontSize = Math.floor(font * 4) / 4;
    this.follow();
  }

  /** Keeps the last row in use above the keyboard. */
  private follow(): void {
    if (!this.following) return;
    const { rows, buffer } = this.terminal;
    const { cursorY } = buffer.active;
    const blank = (row: number) => !buffer.active.getLine(buffer.active.baseY + row)?.translateToString(true);
    let last = rows - 1;
    while (last > cursorY && blank(last)) last--;
    this.box.scrollTop = ((last + 1) / rows) * this.screen.offsetHeight - this.box.clientHeight;
  }
}
