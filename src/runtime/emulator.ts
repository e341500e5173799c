import { Unicode11Addon } from '@xterm/addon-unicode11';
import { type IFunctionIdentifier, Terminal } from '@xterm/headless';
import type { Size } from '../protocol/commands';
import { oneLine } from '../protocol/text';
import { coreOf } from './internals';
import { REPAINT } from './sequences';
import { snapshot } from './snapshot';

export const SCROLLBACK = 2000;
const MAX_KEYBOARD_STACK = 16;

/** The headless xterm has no theme, so these are its answers for the text and the background. */
const COLOURS = { 10: 'd4d4/d4d4/d4d4', 11: '1e1e/1e1e/1e1e' };

/** The one emulator that knows a session's screen and answers its program. */
export class Emulator {
  readonly terminal: Terminal;
  private answers = '';
  private tripped = false;
  /** Settings that matter only to viewers, each as the sequence that last set it. */
  private readonly settings = new Map<string, string>();
  /** The kitty keyboard protocol's stack of flags, as sequences too. */
  private keyboard: string[] = [];

  constructor(size: Size) {
    const terminal = new Terminal({ ...size, scrollback: SCROLLBACK, allowProposedApi: true, logLevel: 'off' });
    this.terminal = terminal;
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = '11';
    terminal.onData((answer) => (this.answers += answer));
    for (const [code, colour] of Object.entries(COLOURS)) {
      terminal.parser.registerOscHandler(Number(code), (data) => {
        if (data === '?') this.answers += `\x1b]${code};rgb:${colour}\x1b\\`;
        return true;
      });
    }
    // Links reach viewers with the output. Kept here, they would pile up without limit.
    terminal.parser.registerOscHandler(8, () => true);
    // xterm 6.0 throws on "erase above" in the last cell of the screen, where it means "erase all".
    terminal.parser.registerCsiHandler({ final: 'J' }, ([how]) => {
      const { cursorX, cursorY } = terminal.buffer.active;
      if (how !== 1 || cursorX < terminal.cols - 1 || cursorY < terminal.rows - 1) return false;
      coreOf(terminal)._inputHandler.eraseInDisplay({ params: [2] });
      return (this.tripped = true);
    });
    this.trackSettings();
  }

  get size(): Size {
    return { cols: this.terminal.cols, rows: this.terminal.rows };
  }

  get inputModes(): string {
    const { bracketedPasteMode, sendFocusMode } = this.terminal.modes;
    const modes = [
      bracketedPasteMode && '\x1b[?2004h',
      sendFocusMode && '\x1b[?1004h',
      this.settings.get('modified keys'),
    ];
    return [...modes, ...this.keyboard].filter(Boolean).join('');
  }

  /**
   * Parses at once, where `Terminal.write` would wait for a timer. Returns the answers to any queries, and whether
   * the data trips xterm, in which case no viewer should get it.
   */
  write(data: string): { answers: string; tripped: boolean } {
    this.answers = '';
    this.tripped = false;
    try {
      coreOf(this.terminal)._inputHandler.parse(data);
    } catch {
      // No output may end the host, and with it every session.
      this.tripped = true;
    }
    return { answers: this.answers, tripped: this.tripped };
  }

  /** Repaints any terminal of this size as this one, with at most `scrollback` rows above the screen. */
  snapshot(scrollback: number): string {
    const settings = [...this.settings.values(), ...this.keyboard].join('');
    return REPAINT + snapshot(this.terminal, scrollback, settings);
  }

  private trackSettings(): void {
    const { terminal, settings } = this;
    const watch = (id: IFunctionIdentifier, note: (sequence: string, params: unknown[]) => void) =>
      terminal.parser.registerCsiHandler(id, (params) => {
        note(`\x1b[${id.prefix ?? ''}${params.flat().join(';')}${id.intermediates ?? ''}${id.final}`, params);
        return false;
      });
    terminal.onTitleChange((title) => settings.set('title', `\x1b]2;${oneLine(title, 256)}\x07`));
    watch({ prefix: '>', final: 'm' }, (sequence) => settings.set('modified keys', sequence));
    watch({ prefix: '=', final: 'u' }, (sequence) => this.pushKeyboard(sequence));
    watch({ prefix: '>', final: 'u' }, (sequence) => this.pushKeyboard(sequence));
    watch({ prefix: '<', final: 'u' }, (_, [count]) => {
      // A pop also takes the changes made since its push.
      for (let left = Number(count) || 1; left && this.keyboard.length;) if (this.keyboard.pop()?.[2] === '>') left--;
    });
    terminal.parser.registerEscHandler({ final: 'c' }, () => {
      settings.clear();
      this.keyboard = [];
      return false;
    });
  }

  private pushKeyboard(sequence: string): void {
    this.keyboard = [...this.keyboard.slice(1 - MAX_KEYBOARD_STACK), sequence];
  }
}
