import type { ComponentChildren } from 'preact';
import { parse } from 'sugar-high/core';
import { lang, languages } from 'sugar-high/lang';
import './highlight.css';

/** Longer code stays plain, which keeps streaming smooth and the page small. */
const LONGEST = 20_000;
const COLOURED = new Set(['keyword', 'string', 'class', 'entity', 'comment']);

export function highlight(code: string, language: string): ComponentChildren {
  const name = lang(language);
  if (!name || name === 'plaintext' || code.length > LONGEST) return code;
  const { lines } = parse(code, languages.find(({ id }) => id === name)?.config);
  // What is shown must be exactly what was written.
  if (lines.map(({ tokens }) => tokens.map(({ value }) => value).join('')).join('\n') !== code) return code;
  return lines.flatMap(({ tokens }, index) => [
    index > 0 && '\n',
    ...tokens.map(({ type, value }) => (COLOURED.has(type) ? <span class={`syntax-${type}`}>{value}</span> : value)),
  ]);
}
