import { SerializeAddon } from '@xterm/addon-serialize';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal } from '@xterm/headless';
import type { Size } from '../protocol/commands';
import { REPAINT } from './sequences';

export const SCROLLBACK = 2000;

/** The headless xterm has no theme, so these are its answers for the text and the background. */
const COLOURS = { 10: 'd4d4/d4d4/d4d4', 11: '1e1e/1e1e/1e1e' };

/** The parts of xterm that its API lacks. */
interface Core {
  writeSync(data: string): void;
  coreService: { isCursorHidden: boolean };
  coreMouseService: { activeEncoding: string };
}

/** The one emulator that knows a session's screen and answers its program. */
export class Emulator {
  readonly terminal: Terminal;
  private readonly core: Core;
  private readonly serializer = new SerializeAddon();
  private answers = '';

  constructor(size: Size) {
    const terminal = new Terminal({ ...size, scrollback: SCROLLBACK, allowProposedApi: true, logLevel: 'off' });
    this.terminal = terminal;
    this.core = (terminal as unknown as { _core: Core })._core;
    terminal.loadAddon(this.serializer);
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = '11';
    terminal.onData((answer) => (this.answers += answer));
    for (const [code, colour] of Object.entries(COLOURS)) {
      terminal.parser.registerOscHandler(Number(code), (data) => {
        if (data === '?') this.answers += `\x1b]${code};rgb:${colour}\x1b\\`;
        return true;
      });
    }
  }

  get size(): Size {
    return { cols: this.terminal.cols, rows: this.terminal.rows };
  }

  /** Parses at once, where `Terminal.write` would wait for a timer. Returns the answers to any queries. */
  write(data: string): string {
    this.answers = '';
    this.core.writeSync(data);
    return this.answers;
  }

  snapshot(scrollback: number): string {
    const hidden = this.core.coreService.isCursorHidden ? '\x1b[?25l' : '';
    const mouse = this.core.coreMouseService.activeEncoding === 'SGR' ? '\x1b[?1006h' : '';
    return REPAINT + this.serializer.serialize({ scrollback }) + hidden + mouse;
  }
}
