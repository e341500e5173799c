import { oneLine, plain } from '../protocol/text';

export interface Format {
  json?: boolean;
}

/** The command was not written as its help says. */
export class Misuse extends Error {}

/** Text from agents and users passes through here, so no control character reaches the terminal. */
export const say = (text: string): void => void process.stdout.write(`${plain(text)}\n`);

/** For the person, not for the script that reads standard output. */
export const note = (text: string): void => void process.stderr.write(`${plain(text)}\n`);

/** Prints `data` for `--json`, and else the text, if there is any. */
export function print({ json }: Format, data: unknown, text: () => string): void {
  const output = json ? toJson(data) : text();
  if (output) say(output);
}

/** JSON may hold these control characters as they are, but a terminal must not get them. */
export function toJson(data: unknown, indent?: number): string {
  const escape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(data ?? null, null, indent).replace(/[\x7f-\x9f]/g, escape);
}

export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => oneLine(cell, 1000)));
  const widths = cells[0]?.map((_, x) => Math.max(...cells.map((row) => widthOf(row[x] ?? '')))) ?? [];
  const pad = (cell: string, x: number) => cell + ' '.repeat((widths[x] ?? 0) - widthOf(cell));
  return cells.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

/** Columns in a terminal, near enough to line a table up. */
function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  const wide = /[\p{Ideographic}\p{Emoji_Presentation}\u3000-\u30ff\uac00-\ud7a3\uff01-\uff60]/gu;
  return text.replace(/\p{M}/gu, '').replace(wide, '..').replace(/./gu, '.').length;
}
