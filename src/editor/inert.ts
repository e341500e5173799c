// VS Code reads markup in plain strings: `[label](command:…)` becomes a link, and `$(name)` becomes an icon or is
// dropped. Any text that an agent, a user or a device chose goes through here first.
import { oneLine } from '../protocol/text';

const MARKUP = /([\]$])\(/g;
/** A bracket that is never closed would swallow the text after it into the label of Baton's next link. */
const OPEN_BRACKET = /\[(?![^\]]*\])/g;
/** What a toast has room for. */
const MAX_SHOWN = 300;

export const inert = (text: string): string => text.replace(MARKUP, '$1\u200b(').replace(OPEN_BRACKET, '［');

export const inertLine = (text: string, max?: number): string => inert(oneLine(text, max));

/** Whether a notification shows `inert(text)` as it is: not cut, with no white space folded and no sign replaced. */
export const showsWhole = (text: string): boolean =>
  text.length <= MAX_SHOWN && !/[^\S ]| {2}|^ | $/.test(text) && text.search(OPEN_BRACKET) < 0;
