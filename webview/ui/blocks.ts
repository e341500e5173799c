import type { Token } from 'marked';

/** A Markdown text as top-level tokens. */
export interface Blocks {
  source: string;
  tokens: Token[];
  /** So many tokens and characters at the start are settled. */
  kept: number;
  keptLength: number;
}

/** What follows can still change the last blocks: a paragraph may become a table, and a list may go on after a gap. */
const UNSETTLED = 3;
/** A link's definition reaches into every other block. */
const DEFINITION = /^[\s>*+\d.)-]{0,40}\[[^\]]{1,200}\]:/m;

/** Lexes `text`. Where it continues `before`, the settled tokens are kept, so streaming costs only its tail. */
export function lexBlocks(lex: (text: string) => Token[], text: string, before?: Blocks): Blocks {
  const source = text.replace(/\r\n?/g, '\n');
  const continues = before && source.startsWith(before.source) && !DEFINITION.test(source.slice(before.keptLength));
  const earlier = continues ? before.tokens : [];
  let [kept, keptLength] = continues ? [before.kept, before.keptLength] : [0, 0];
  let [index, length] = [kept, keptLength];
  for (const { type, raw } of earlier.slice(kept, -UNSETTLED)) {
    if (!source.startsWith(raw, length)) break;
    [index, length] = [index + 1, length + raw.length];
    if (type === 'space') [kept, keptLength] = [index, length];
  }
  // A slice keeps the whole of its string alive, so each token would hold one version of the entire text.
  const tail = structuredClone(source.slice(keptLength));
  return { source, kept, keptLength, tokens: earlier.slice(0, kept).concat(lex(tail)) };
}
