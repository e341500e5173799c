/** A terminal's row. `wrapped`: the terminal itself broke the line before it. */
export interface Row {
  text: string;
  wrapped: boolean;
}

const PART = String.raw`[^\s"<>\x60│┃]+`;
const ADDRESS = new RegExp(`https?://${PART}`, 'g');
/** A row with one word, perhaps indented or inside a frame. */
const ALONE = new RegExp(String.raw`^([\s│┃]*)(${PART})[\s│┃]*$`);
const REST = new RegExp(`^()(${PART})`);
const BLANK = /^[\s│┃]*$/;
/** A program that wraps its own text stops within this many columns of the edge. */
const MARGIN = 8;

/** Leaves the sentence's punctuation out, and a bracket that the address did not open. */
const trimmed = (url: string) => url.replace(url.includes('(') ? /[.,;:!?']+$/ : /[.,;:!?')\]]+$/, '');

/** The web address at `index` of row `at`, also where the terminal or a program has broken it over several rows. */
export function linkAt(rows: Row[], cols: number, at: number, index: number): string | undefined {
  for (let first = at; first >= 0; first--) {
    for (const match of rows[first]?.text.matchAll(ADDRESS) ?? []) {
      let [url, row, end] = [match[0], first, match.index + match[0].length];
      let hit = row === at && index >= match.index && index < end;
      let width = cols - MARGIN;
      for (let next; (next = rows[row + 1]) && BLANK.test(rows[row]?.text.slice(end) ?? ''); row++) {
        const [, indent = '', part] = (next.wrapped ? REST : ALONE).exec(next.text) ?? [];
        if (!part || (!next.wrapped && /^https?:/.test(part))) break;
        // Two rows that end in the same column give a narrower frame away.
        if (indent.length + part.length === end) width = Math.min(width, end);
        if (!next.wrapped && end < width) break;
        url += part;
        end = indent.length + part.length;
        hit ||= row + 1 === at && index >= indent.length && index < end;
      }
      if (hit) return trimmed(url);
    }
  }
  return undefined;
}
