// A terminal emulator that stands where a user's would: at the far end of a screen, or under the CLI.
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal } from '@xterm/headless';

export class Viewer {
  terminal;
  /** All that it was sent. */
  received = '';
  /** What it answered, which is nothing unless a query reached it. */
  answers = '';

  constructor(size = { cols: 80, rows: 24 }) {
    this.terminal = new Terminal({ ...size, scrollback: 5000, allowProposedApi: true, logLevel: 'off' });
    this.terminal.loadAddon(new Unicode11Addon());
    this.terminal.unicode.activeVersion = '11';
    this.terminal.onData((data) => (this.answers += data));
  }

  write(data) {
    this.received += data;
    this.terminal._core.writeSync(data);
  }

  /** Its scrollback and screen as text. */
  get text() {
    const buffer = this.terminal.buffer.active;
    return Array.from({ length: buffer.length }, (_, y) => buffer.getLine(y).translateToString(true).trimEnd())
      .join('\n')
      .trimEnd();
  }
}

const STYLE = [
  ...['FgColor', 'FgColorMode', 'BgColor', 'BgColorMode', 'UnderlineStyle', 'UnderlineColor'].map(
    (name) => `get${name}`,
  ),
  ...['Bold', 'Dim', 'Italic', 'Inverse', 'Strikethrough'].map((name) => `is${name}`),
];

/** Everything about a terminal that a person or a program can observe, but for its scrollback. */
export function stateOf(terminal) {
  const { active } = terminal.buffer;
  const rows = Array.from({ length: terminal.rows }, (_, y) => {
    const line = active.getLine(active.baseY + y);
    let row = y && line.isWrapped && active.getLine(active.baseY + y - 1).translateToString(true) ? 'wrapped ' : '';
    for (let x = 0; x < terminal.cols; x++) {
      const cell = line.getCell(x);
      const style = STYLE.map((aspect) => cell[aspect]());
      const blank = !cell.getChars().trim() && !cell.isInverse() && !cell.isUnderline();
      row +=
        !blank && cell.getChars() ? `${cell.getChars()}(${style})` : `_${cell.isBgDefault() ? '' : cell.getBgColor()}`;
      if (cell.getChars() && cell.getWidth() === 2) x++;
    }
    return row;
  });
  const { coreService, coreMouseService } = terminal._core;
  return {
    rows,
    screen: active.type,
    cursor: [active.cursorX, active.cursorY, coreService.isCursorHidden, coreService.decPrivateModes.cursorStyle],
    modes: { ...terminal.modes, mouseEncoding: coreMouseService.activeEncoding },
  };
}
