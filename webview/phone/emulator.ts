import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal } from '@xterm/xterm';
import styles from '@xterm/xterm/css/xterm.css' with { type: 'text' };
import type { TerminalView } from '../../src/client/terminal';
import type { Size } from '../../src/protocol/commands';

document.head.append(Object.assign(document.createElement('style'), { textContent: styles }));

/** Text shrinks to show a wider terminal whole, but stays readable: past that it scrolls sideways. */
const FONT = { usual: 12, least: 8 };

/** Draws a session's terminal at whatever size it has, inside a box that scrolls. It takes no input itself. */
export class Emulator implements TerminalView {
  private readonly terminal: Terminal;
  private readonly observer = new ResizeObserver(() => this.layOut());
  /** A cell at the usual font size. */
  private readonly cell: { width: number; height: number };
  /** The box at its tallest for this width, which is without the keyboard. */
  private room = { width: 0, height: 0 };
  private following = true;

  constructor(private readonly box: HTMLElement) {
    const { fontFamily, color, backgroundColor } = getComputedStyle(box);
    this.terminal = new Terminal({
      allowProposedApi: true,
      disableStdin: true,
      scrollback: 0,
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
    box.ontouchmove = box.onwheel = () => (this.following = false);
    this.observer.observe(box);
  }

  get modes() {
    return this.terminal.modes;
  }

  /** The size that the phone has room for. The keyboard does not change it. */
  get size(): Size {
    const cells = (length: number, cell: number) => Math.max(10, Math.min(300, Math.floor(length / cell)));
    return { cols: cells(this.room.width, this.cell.width), rows: cells(this.room.height, this.cell.height) };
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
    this.follow();
  }

  dispose(): void {
    this.observer.disconnect();
    this.terminal.dispose();
  }

  private get screen(): HTMLElement {
    return this.box.querySelector('.xterm-screen') ?? this.box;
  }

  private layOut(): void {
    const { clientWidth: width, clientHeight: height } = this.box;
    this.room = { width, height: width === this.room.width ? Math.max(height, this.room.height) : height };
    const fitting = (FONT.usual * width) / (this.cell.width * this.terminal.cols);
    this.terminal.options.fontSize = Math.max(FONT.least, Math.min(FONT.usual, Math.floor(fitting * 4) / 4));
    this.follow();
  }

  /** Keeps the last row in use above the keyboard. */
  private follow(): void {
    if (!this.following) return;
    const { rows, buffer } = this.terminal;
    const { cursorY } = buffer.active;
    const blank = (row: number) => !buffer.active.getLine(row)?.translateToString(true);
    let last = rows - 1;
    while (last > cursorY && blank(last)) last--;
    this.box.scrollTop = ((last + 1) / rows) * this.screen.offsetHeight - this.box.clientHeight;
  }
}
