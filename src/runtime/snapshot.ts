import type { Terminal } from '@xterm/headless';
import { type BufferState, type Charset, coreOf, type Style } from './internals';
import { Painter } from './paint';

const MOUSE = { none: 0, x10: 9, vt200: 1000, drag: 1002, any: 1003 };
const SHAPE = { block: 2, underline: 4, bar: 6 };

const moveTo = (x: number, y: number) => `\x1b[${Math.max(0, y) + 1};${x + 1}H`;
/** Line drawing is the only other character set that programs still use. */
const nameOf = (charset: Charset) => (charset?.q === '─' ? '0' : 'B');

/**
 * Output that puts a fresh terminal in the state of this one, so that all later output has the same effect on both.
 * xterm's serialize addon falls short of that: it drops modes, regions and the saved cursor, and misplaces wrapped rows.
 */
export function snapshot(terminal: Terminal, scrollback: number, settings: string): string {
  const { normal, active } = terminal.buffer;
  const { buffers, _inputHandler: handler } = coreOf(terminal);
  const { originMode, insertMode } = terminal.modes;
  const painter = new Painter(terminal.cols);

  painter.rows(normal, Math.max(0, normal.baseY - scrollback));
  if (active.type === 'alternate') {
    restore(painter, terminal, buffers.normal, '\x1b[?1049h');
    painter.out += '\x1b[2J\x1b[H';
    painter.rows(active, 0);
  }
  const state = active.type === 'alternate' ? buffers.alt : buffers.normal;
  restore(painter, terminal, state, '\x1b7');
  painter.out += modes(terminal) + settings;

  // No move leaves a cursor about to wrap, or ready for a combining mark. Writing the last character again does.
  const { cursorX, cursorY, baseY } = active;
  const line = active.getLine(baseY + cursorY);
  const x = cursorX - (cursorX > 1 && line?.getCell(cursorX - 2)?.getWidth() === 2 ? 2 : 1);
  const last = line?.getCell(x) as Style | undefined;
  const joins = handler._parser.precedingJoinState && last?.getChars() && x + last.getWidth() === cursorX;
  const cell = cursorX >= terminal.cols || joins ? last : undefined;
  // Any sequence after that character would part it from its mark. Without one, these modes were on when it came.
  if (joins) painter.out += writingModes(terminal);
  painter.out += moveTo(cell ? x : cursorX, cursorY - (originMode ? state.scrollTop : 0));
  if (cell) {
    if (joins && insertMode) painter.out += `\x1b[${cell.getWidth()}P`;
    painter.style(cell);
    painter.out += cell.getChars() || ' ';
  }
  painter.style(handler._curAttrData);
  return joins ? painter.out : painter.out + writingModes(terminal);
}

/** The modes that change what writing a character does. */
function writingModes(terminal: Terminal): string {
  const { glevel, _charsets } = coreOf(terminal)._charsetService;
  const [g0, g1] = _charsets;
  return (
    (g0 ? `\x1b(${nameOf(g0)}` : '') +
    (g1 ? `\x1b)${nameOf(g1)}` : '') +
    (glevel === 1 ? '\x0e' : '') +
    (terminal.modes.insertMode ? '\x1b[4h' : '') +
    (terminal.modes.wraparoundMode ? '' : '\x1b[?7l')
  );
}

/** Sets one screen's tab stops, scroll region and saved cursor. `save` is the sequence that saves it. */
function restore(painter: Painter, { cols, rows }: Terminal, state: BufferState, save: string): void {
  const columns = Array.from({ length: cols - 1 }, (_, x) => x + 1);
  if (columns.some((x) => Boolean(state.tabs[x]) !== (x % 8 === 0))) {
    painter.out += `\x1b[3g${columns.map((x) => (state.tabs[x] ? `\x1b[${x + 1}G\x1bH` : '')).join('')}`;
  }
  if (state.scrollTop > 0 || state.scrollBottom < rows - 1) {
    painter.out += `\x1b[${state.scrollTop + 1};${state.scrollBottom + 1}r`;
  }
  painter.style(state.savedCurAttrData);
  painter.out += moveTo(state.savedX, state.savedY - state.ybase) + save;
  painter.style();
}

function modes(terminal: Terminal): string {
  const { modes } = terminal;
  const { coreService, coreMouseService } = coreOf(terminal);
  const { cursorStyle, cursorBlink } = coreService.decPrivateModes;
  const on = [
    modes.applicationCursorKeysMode && 1,
    modes.originMode && 6,
    modes.reverseWraparoundMode && 45,
    MOUSE[modes.mouseTrackingMode],
    modes.sendFocusMode && 1004,
    coreMouseService.activeEncoding === 'SGR' && 1006,
    coreMouseService.activeEncoding === 'SGR_PIXELS' && 1016,
    modes.bracketedPasteMode && 2004,
  ].filter(Boolean);
  return (
    on.map((mode) => `\x1b[?${mode}h`).join('') +
    (modes.applicationKeypadMode ? '\x1b=' : '') +
    (cursorStyle ? `\x1b[${SHAPE[cursorStyle] - (cursorBlink ? 1 : 0)} q` : '') +
    (coreService.isCursorHidden ? '\x1b[?25l' : '')
  );
}
