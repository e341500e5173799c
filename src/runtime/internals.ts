import type { IBufferCell, Terminal } from '@xterm/headless';

/** A cell's or the pen's style. Two look the same if `fg` and `bg` are equal and neither has a fancy underline. */
export interface Style extends IBufferCell {
  fg: number;
  bg: number;
  hasExtendedAttrs(): number;
  getUnderlineStyle(): number;
  getUnderlineColor(): number;
  isUnderlineColorRGB(): boolean;
  isUnderlineColorPalette(): boolean;
}

export type Charset = Record<string, string> | undefined;

/** What the normal and the alternate screen each keep. */
export interface BufferState {
  ybase: number;
  scrollTop: number;
  scrollBottom: number;
  tabs: Record<number, boolean>;
  savedX: number;
  savedY: number;
  savedCurAttrData: Style;
}

/** The parts of xterm that its API lacks. The screen's property test fails if an update moves one. */
export interface Core {
  buffers: { normal: BufferState; alt: BufferState };
  coreService: {
    isCursorHidden: boolean;
    decPrivateModes: { cursorStyle?: 'block' | 'underline' | 'bar'; cursorBlink?: boolean };
  };
  coreMouseService: { activeEncoding: string };
  _charsetService: { glevel: number; _charsets: Charset[] };
  _inputHandler: {
    parse(data: string): void;
    eraseInDisplay(how: { params: number[] }): void;
    _curAttrData: Style;
    _parser: { precedingJoinState: number };
  };
}

export const coreOf = (terminal: Terminal): Core => (terminal as unknown as { _core: Core })._core;
