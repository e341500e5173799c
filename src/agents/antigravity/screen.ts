// Antigravity reports neither its dialogs nor an interrupt, so both are read from its screen.
import type { Option } from '../../protocol/overview';
import type { Screen } from '../../runtime/screen';

const isRule = (row: string) => /^─{10,}$/.test(row);
const footerOf = (rows: string[]) => rows.filter(Boolean).slice(-4).join(' ');

export const looksIdle = (rows: string[]): boolean => footerOf(rows).includes('? for shortcuts');

/** A list that takes the keys, such as an approval, a picker or the question whether to trust a folder. */
export const showsMenu = (rows: string[]): boolean => footerOf(rows).includes('↑/↓ Navigate');

/** The footer names the mode before the model, unless it is the default one. */
export const readMode = (rows: string[]): string =>
  /(?:^|\s)(accept-edits|plan|auto) · /.exec(rows.slice(rows.findLastIndex(isRule) + 1).join(' '))?.[1] ?? 'default';

/** The text in the input box, or undefined if something else has its place. */
export function readInputBox(screen: Pick<Screen, 'rows'>): string | undefined {
  const rows = screen.rows();
  const bottom = rows.findLastIndex(isRule);
  const top = rows.findLastIndex((row, y) => y < bottom && isRule(row));
  if (top < 0 || !rows[top + 1]?.startsWith('>') || showsMenu(rows)) return undefined;
  // A placeholder is drawn faint, and is no text of the user's.
  return screen
    .rows({ skipDim: true })
    .slice(top + 1, bottom)
    .join('\n')
    .slice(1)
    .trim();
}

export interface Approval {
  /** The panel's heading, such as "Create file". */
  heading: string;
  /** All that it says above its choices. */
  text: string;
  command: string | undefined;
  /** `key` picks the choice. */
  options: (Option & { key: string })[];
}

/** An approval dialog, if all of it is in sight and leaves no doubt about its choices. */
export function readApproval(rows: string[]): Approval | undefined {
  const end = rows.findLastIndex((row) => row.includes('↑/↓ Navigate'));
  const first = rows.findLastIndex((row, y) => y < end && /^[> ] 1\. Yes\b/.test(row));
  const top = rows.findLastIndex((row, y) => y < first && isRule(row));
  if (top < 0 || !showsMenu(rows)) return undefined;
  const numbered = rows
    .slice(first, end)
    .join('\n')
    .split(/^[> ] (?=\d\. )/m)
    .slice(1);
  const choices = numbered.map((text) => ({ key: text.charAt(0), label: text.slice(3).replace(/\s+/g, ' ').trim() }));
  const no = choices.find(({ label }) => /^No\b(?!.*always)/.test(label));
  if (!no || choices.some(({ key }, index) => key !== String(index + 1))) return undefined;

  const always = choices
    .filter(({ label }) => label.startsWith('Yes, and always allow'))
    .map(({ key, label }) => ({
      id: `always-${key}`,
      kind: 'always' as const,
      label: label.includes('in this conversation') ? 'Allow for this conversation' : 'Allow always',
      rule: label.replace('Yes, and always allow', '').trim(),
      key,
    }));
  const text = rows
    .slice(top + 1, first)
    .join('\n')
    .trim();
  const command = /^Requesting permission for:\n(.*)\n.*?\?$/s.exec(text)?.[1]?.replace(/^ {3}/gm, '').trim();
  return {
    heading: rows.slice(0, top).findLast(Boolean)?.trim() ?? '',
    text,
    command,
    options: [
      { id: 'allow', kind: 'allow', label: 'Allow', key: '1' },
      ...always,
      { id: 'deny', kind: 'deny', label: 'Deny', key: no.key },
    ],
  };
}
