import { plain, squeeze } from '../../protocol/text';
import type { Screen } from '../../runtime/screen';

/** A longer paste, or one with several newlines, is folded and reaches the model wrapped in tags. */
const MAX_PASTE = 350;
/** With fewer rows, any pasted newline is folded. */
const ROWS_FOR_NEWLINES = 12;

const isRule = (row: string) => row.startsWith('──');

export interface InputBox {
  /** What shows of its text, without white space. */
  text: string;
  empty: boolean;
  /** The start of the text is scrolled out of sight. */
  scrolled: boolean;
  /** Claude Code's one slot for a draft is taken. */
  stashed: boolean;
  /** It has changed the text, and asks for another Enter. */
  reviewing: boolean;
}

/** Claude Code's input box, if it is on the screen and has the cursor. Any dialog takes its place. */
export function readInputBox(screen: Pick<Screen, 'rows' | 'cursor'>): InputBox | undefined {
  const rows = screen.rows();
  const top = rows.findLastIndex((row, y) => y < screen.cursor.y && isRule(row));
  const bottom = rows.findIndex((row, y) => y > top && isRule(row));
  const mark = /^[❯>!](?=\s|$)/.exec(rows[top + 1] ?? '')?.[0];
  const scrolled = rows[top]?.includes('↑') ?? false;
  if (top < 0 || (bottom >= 0 && bottom <= screen.cursor.y) || !(mark || scrolled)) return undefined;
  // A suggestion is no text of the user's. It is drawn faint, but for its first letter, which is under the cursor.
  const lines = screen.rows({ skipDim: true }).slice(top + 1, bottom < 0 ? undefined : bottom);
  const bright = squeeze(lines.map((line) => line.slice(2)).join(''));
  const suggests = screen.cursor.x === 2 && bright.length === 1 && lines[0]?.slice(2) !== rows[top + 1]?.slice(2);
  const text = suggests ? '' : bright;
  const stashed = rows.slice(Math.max(0, top - 2), top + 1).some((row) => /\s{2}.*\bstashed\s*$/.test(row));
  const reviewing =
    text !== '' && rows.slice(Math.max(0, top - 2), top).some((row) => /^ .*Removed \d+ invisible/.test(row));
  return {
    text,
    empty: !text && mark !== '!' && !scrolled && screen.cursor.y === top + 1,
    scrolled,
    stashed,
    reviewing,
  };
}

export function holds(box: InputBox | undefined, prompt: string): boolean {
  const text = squeeze(plain(prompt));
  return (
    box !== undefined &&
    box.text !== '' &&
    (box.scrolled ? text.endsWith(box.text) : text === box.text.replace(/^(\[Image#\d+\])+/, ''))
  );
}

/** Whether the box has the prompt behind other text. */
export function follows(box: InputBox | undefined, prompt: string): boolean {
  const text = squeeze(plain(prompt));
  return box !== undefined && text !== '' && box.text.endsWith(text) && !holds(box, prompt);
}

/** The keys that put a prompt into the box as text, whatever it holds. */
export function keysFor(prompt: string, rows: number): string {
  // A leading `!` would run a shell command. The last space closes a completion list, whose Enter would pick an
  // entry, and keeps a final backslash from turning Enter into a newline.
  const text = `${plain(prompt).trimEnd().replace(/^!/, ' !')} `;
  const newline = rows < ROWS_FOR_NEWLINES ? '\n' : paste('\n');
  const pieces = new RegExp(`.{1,${MAX_PASTE}}`, 'gsu');
  return text
    .split('\n')
    .map((line) => (line.match(pieces) ?? []).map(paste).join(''))
    .join(newline);
}

export const paste = (text: string) => `\x1b[200~${text}\x1b[201~`;
