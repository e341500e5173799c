/** Controls (but newline and tab), and characters that are invisible or change the direction of text. */
const HIDDEN = /[^\P{Cc}\n\t]|[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]|[^\P{Zs} ]/gu;

/** Spells out what the eye would miss, so that what the user approves is what runs. */
export function reveal(text: string): string {
  return text.replace(HIDDEN, (char) => `‹U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}›`);
}

/** Makes text safe to type or print: newlines become `\n`, and no control character but tab remains. */
export function plain(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(/[^\P{Cc}\n\t]/gu, '');
}

/** Cuts to at most `max` UTF-16 units, never inside a character. */
export function cut(text: string, max: number): string {
  return text.length > max ? text.slice(0, max).replace(/[\ud800-\udbff]$/, '') : text;
}

/** One line for a title or a row: no controls, no direction changes, and an ellipsis past `max`. */
export function oneLine(text: string, max = 120): string {
  const line = plain(cut(text.trimStart(), max * 8))
    .replace(/\p{Bidi_Control}/gu, '')
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > max ? `${cut(line, max - 1)}…` : line;
}

/** Without white space, for comparing text that a terminal or an agent has wrapped or trimmed. */
export const squeeze = (text: string): string => text.replace(/\s+/g, '');

/** For comparing names, whatever their letter case and however their accents are composed. */
export const fold = (text: string): string => text.normalize().toLowerCase();

export function ago(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} days ago`;
}
