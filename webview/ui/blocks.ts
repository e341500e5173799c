import type { Token } from 'marked';

/** A Markdown text as top-level tokens. */
export interface Blocks {
  source: string;
  tokens: Token[];
}

/** What follows can still change the last blocks: a paragraph may become a table, and a list may go on after a gap. */
const UNSETTLED = 3;
/** A link's definition reaches into every other block. */
const DEFINITION = /^[\s>*+\d.)-]{0,40}\[[^\]]{1,200}\]:/m;

/** Lexes `text`. Where it continues `before`, the settled tokens are kept, so streaming costs only its tail. */
export function lexBlocks(lex: (text: string) => Token[], text: string, before?: Blocks): Blocks {
  const source = text.replace(/\r\n?/g, '\n');
  const continues = before && source.startsWith(before.source) && !DEFINITION.test(source);
  const earlier = continues ? before.tokens.slice(0, -UNSETTLED) : [];
  let kept = 0;
  let keptLength = 0;
  let length = 0;
  for (const [index, { type, raw }] of earlier.entries()) {
    if (!source.startsWith(raw, length)) break;
    length += raw.length;
    if (type === 'space') [kept, keptLength] = [index + 1, length];
  }
  return { source, tokens: [...earlier.slice(0, kept), ...lex(source.slice(keptLength))] };
}
