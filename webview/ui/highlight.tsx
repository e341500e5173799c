import type { ComponentChildren } from 'preact';
import { parse } from 'sugar-high/core';
import { lang, languages } from 'sugar-high/lang';
import './highlight.css';

/** Longer code stays plain, which keeps streaming smooth and the page small. */
const LONGEST = 20_000;
const COLOURED = new Set(['keyword', 'string', 'class', 'entity', 'comment']);

export interface Token {
  /** Empty where it has no colour. */
  type: string;
  value: string;
}

/** The tokens of each line, or nothing where the code stays plain. Neighbours of one colour are one token. */
export function tokensOf(code: string, language: string): Token[][] | undefined {
  const name = lang(language);
  if (!name || name === 'plaintext' || code.length > LONGEST) return undefined;
  const lines = parse(code, languages.find(({ id }) => id === name)?.config).lines.map(({ tokens }) => {
    const joined: Token[] = [];
    for (const { type: given, value } of tokens) {
      const [type, last] = [COLOURED.has(given) ? given : '', joined.at(-1)];
      if (last?.type === type) last.value += value;
      else joined.push({ type, value });
    }
    return joined;
  });
  // What is shown must be exactly what was written.
  return lines.map((tokens) => tokens.map(({ value }) => value).join('')).join('\n') === code ? lines : undefined;
}

export const coloured = (type: string, text: string): ComponentChildren =>
  type ? <span class={`syntax-${type}`}>{text}</span> : text;
