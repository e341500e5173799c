import type { IBuffer, IBufferLine } from '@xterm/headless';
import type { Style } from './internals';

const PLAIN = '\x1b[0m';

/** Writes cells as the output that would draw them, changing the pen only where the style changes. */
export class Painter {
  out = '';
  private pen = PLAIN;
  /** The last style that was looked at, which most cells share with their neighbour. */
  private last = { fg: 0, bg: 0, pen: PLAIN };

  constructor(private readonly cols: number) {}

  /** Draws from row `first` to the end, on a blank screen with the cursor at the top left. */
  rows(buffer: IBuffer, first: number): void {
    const cell = buffer.getNullCell() as Style;
    for (let y = first, line; (line = buffer.getLine(y)); y++) {
      const full = this.row(line, cell);
      // Past the end, `getLine` starts again at the top.
      const next = y + 1 < buffer.length && buffer.getLine(y + 1);
      if (!next) break;
      next.getCell(0, cell);
      // Wrapped rows must stay one line, to be copied and reflowed as one. Most wrap again by themselves.
      if (next.isWrapped && full && cell.getChars() && cell.getWidth() && cell.isBgDefault()) continue;
      // A new row takes the pen's background.
      this.use(PLAIN);
      if (!next.isWrapped) this.out += '\r\n';
      else if (full) this.out += ' \r\x1b[X';
      else {
        this.out += `\x1b[${this.cols}G  \r\x1b[X\x1b[A\x1b[${this.cols}G`;
        this.use(background(line.getCell(this.cols - 1, cell) as Style));
        this.out += '\x1b[X\x1b[E';
      }
    }
  }

  /** Sets the pen to `style`, or to plain. */
  style(style?: Style): void {
    if (!style) return this.use(PLAIN);
    const { fg, bg } = style;
    if (fg !== this.last.fg || bg !== this.last.bg || style.hasExtendedAttrs()) this.last = { fg, bg, pen: sgr(style) };
    this.use(this.last.pen);
  }

  /** Returns whether it wrote in the last column, which leaves the cursor about to wrap. */
  private row(line: IBufferLine, cell: Style): boolean {
    let gap = 0;
    let gapPen = PLAIN;
    const closeGap = () => {
      if (!gap) return;
      if (gapPen !== PLAIN) {
        this.use(gapPen);
        this.out += `\x1b[${gap}X`;
      }
      this.out += `\x1b[${gap}C`;
      gap = 0;
    };
    for (let x = 0; x < this.cols && line.getCell(x, cell);) {
      const chars = cell.getChars();
      const width = cell.getWidth();
      if (chars && width && x + width <= this.cols) {
        closeGap();
        this.style(cell);
        this.out += chars;
        x += width;
      } else {
        const pen = background(cell);
        if (pen !== gapPen) closeGap();
        gapPen = pen;
        gap++;
        x++;
      }
    }
    const full = !gap;
    if (gapPen !== PLAIN) closeGap();
    return full;
  }

  private use(pen: string): void {
    if (pen !== this.pen) this.out += this.pen = pen;
  }
}

const background = (style: Style) =>
  style.isBgDefault() ? PLAIN : `\x1b[0${colour(40, style.getBgColor(), style.isBgRGB(), style.getBgColorMode())}m`;

function sgr(style: Style): string {
  let codes = '';
  if (style.isBold()) codes += ';1';
  if (style.isDim()) codes += ';2';
  if (style.isItalic()) codes += ';3';
  if (style.isUnderline()) codes += style.getUnderlineStyle() > 1 ? `;4:${style.getUnderlineStyle()}` : ';4';
  if (style.isBlink()) codes += ';5';
  if (style.isInverse()) codes += ';7';
  if (style.isInvisible()) codes += ';8';
  if (style.isStrikethrough()) codes += ';9';
  if (style.isOverline()) codes += ';53';
  if (!style.isFgDefault()) codes += colour(30, style.getFgColor(), style.isFgRGB(), style.getFgColorMode());
  if (!style.isBgDefault()) codes += colour(40, style.getBgColor(), style.isBgRGB(), style.getBgColorMode());
  const rgb = style.isUnderlineColorRGB();
  const underline = style.getUnderlineColor();
  // Without a colour of its own, an underline reports the text's, or white if it had one before.
  if ((rgb || style.isUnderlineColorPalette()) && underline !== style.getFgColor() && underline !== 0xffffff) {
    codes += colour(50, underline, rgb);
  }
  return `\x1b[0${codes}m`;
}

/** xterm's mode for the 16 colours that have codes of their own. */
const BASIC = 0x1000000;

function colour(base: number, value: number, rgb: boolean, mode?: number): string {
  if (rgb) return `;${base + 8};2;${(value >> 16) & 255};${(value >> 8) & 255};${value & 255}`;
  return mode === BASIC ? `;${base + (value & 7) + (value & 8 ? 60 : 0)}` : `;${base + 8};5;${value}`;
}
