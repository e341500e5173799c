import type { ComponentChildren } from 'preact';
import { parse, type ParsedLine } from 'sugar-high/core';
import { lang, languages } from 'sugar-high/lang';
import './highlight.css';

/** Longer code stays plain, which keeps streaming smooth and the page small. */
const LONGEST = 20_000;
const COLOURED = new Set(['keyword', 'string', 'class', 'entity', 'comment']);

/** The tokens of each line, or nothing where the code stays plain. */
export function tokensOf(code: string, language: string) {
  const name = lang(language);
  if (!name || name === 'plaintext' || code.length > LONGEST) return undefined;
  const { lines } = parse(code, languages.find(({ id }) => id === name)?.config);
  // What is shown must be exactly what was written.
  if (lines.map(({ tokens }) => tokens.map(({ value }) => value).join('')).join('\n') !== code) return undefined;
  return lines.map(({ tokens }) => tokens);
}

export const coloured = (type: string, text: string): ComponentChildren =>
  COLOURED.has(type) ? <span class={`syntax-${type}`}>{text}</span> : text;

export function highlight(code: string, language: string): ComponentChildren {
  const row = (tokens: ParsedLine['tokens']) => tokens.map(({ type, value }) => coloured(type, value));
  return tokensOf(code, language)?.flatMap((tokens, index) => [index > 0 && '\n', ...row(tokens)]) ?? code;
}
