// Lines of code, wrapped and highlighted. Only the blocks that come near the screen are ever built.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { count } from '../../../src/protocol/count';
import { cut, reveal } from '../../../src/protocol/text';
import { coloured, tokensOf } from '../../ui/highlight';
import type { Comments } from './comments';
import { nameOf, useNear } from './parts';
import { changedParts, compared, type Row } from './rows';

const BLOCK = 16;
const NESTED = 16;
/** A row's least height in pixels, as in review.css, and about how many characters fill it. */
export const ROW = 24;
const COLUMNS = 44;
/** Characters shown of one line. */
const LONGEST = 5000;
/** How far back a block looks for the start of a comment or a string that it is in. */
const LEAD_IN = 48;
const SIGNS = { added: '+', removed: '−', same: '', note: '' };
const LANGUAGES: Record<string, string> = {
  mjs: 'js',
  cjs: 'js',
  mts: 'ts',
  cts: 'ts',
  h: 'c',
  hpp: 'cpp',
  svg: 'xml',
};

type Tokens = readonly { type: string; value: string }[];

interface LinesProps {
  rows: Row[];
  /** As the agent would name the file. */
  path: string;
  /** Without them, no line takes a comment. */
  comments?: Comments;
  /** The number of a line to show first. */
  at?: number;
}

export function Lines(props: LinesProps) {
  const { rows, path, at } = props;
  return useMemo(() => {
    const digits = String(rows.reduce((most, { line }) => Math.max(most, line), 10)).length;
    return (
      <div class="lines" style={{ '--digits': digits }}>
        <Blocks {...props} start={0} size={rows.length} />
      </div>
    );
  }, [rows, path, at]);
}

type Part = LinesProps & { start: number; size: number };

/** Blocks nest, so that a file of any length has only a few that wait to come near. */
function Blocks({ start, size, ...props }: Part) {
  let each = BLOCK;
  while (each * NESTED < size) each *= NESTED;
  const length = Math.ceil(Math.min(size, props.rows.length - start) / each);
  return (
    <>
      {Array.from({ length }, (_, index) => (
        <Block {...props} start={start + index * each} size={each} />
      ))}
    </>
  );
}

function Block(props: Part) {
  const { rows, at, start, size } = props;
  const element = useRef<HTMLDivElement>(null);
  const own = rows.slice(start, start + size);
  const sought = own.some(({ line }) => line === at);
  // Reading a long file is work enough for one task, so its first lines are painted in the next.
  const first = !start && (size > BLOCK || rows.length <= BLOCK * NESTED);
  const near = useNear(element, first || sought);
  useLayoutEffect(() => element.current?.querySelector('.sought')?.scrollIntoView({ block: 'center' }), [sought]);
  if (near && size > BLOCK)
    return (
      <div ref={element}>
        <Blocks {...props} />
      </div>
    );
  const wraps = own.reduce((sum, { text }) => sum + Math.floor(Math.min(text.length, LONGEST) / COLUMNS), 0);
  return (
    <div ref={element} class={near ? 'built' : 'unbuilt'} style={{ '--guess': `${own.length * ROW + wraps * 18}px` }}>
      {near && <Built {...props} />}
    </div>
  );
}

function Built({ rows, start, path, comments, at }: Part) {
  const painted = useMemo(() => paintBlock(rows, start, path), [rows, start, path]);
  const here = comments?.all.value.filter((comment) => comment.path === path);
  return (
    <>
      {painted.map(([{ kind, line, text }, nodes]) => {
        if (kind === 'note') return <small class="gap">{text}</small>;
        const place = { path, line, old: kind === 'removed' || undefined, code: cut(text.trim(), 200) };
        const comment = here?.find((each) => comments?.same(each, place));
        const number = [line, <i>{SIGNS[kind]}</i>];
        const edit = () => getSelection()?.isCollapsed !== false && comments?.edit(place);
        return (
          <>
            <div class={`code-line ${kind}${line === at ? ' sought' : ''}`} onClick={edit}>
              {comments ? (
                <button type="button" aria-label={`Comment on ${kind === 'same' ? '' : `${kind} `}line ${line}`}>
                  {number}
                </button>
              ) : (
                <span>{number}</span>
              )}
              <code>{nodes}</code>
            </div>
            {comment && (
              <button type="button" class="comment" dir="auto" onClick={() => comments?.edit(place)}>
                {comment.text}
              </button>
            )}
          </>
        );
      })}
    </>
  );
}

/** Each side of a diff is parsed as the code that it is, from the nearest line that starts something new. */
function paintBlock(rows: Row[], start: number, path: string): [Row, ComponentChildren][] {
  const extension = nameOf(path).toLowerCase().replace(/.*\./s, '');
  const language = Object.hasOwn(LANGUAGES, extension) ? (LANGUAGES[extension] ?? '') : extension;
  rows.slice(Math.max(0, start - LEAD_IN), start + BLOCK).forEach(compared);
  const isFresh = (index: number) => rows[index]?.kind === 'note' || !rows[index - 1]?.text;
  let from = start;
  while (from > start - LEAD_IN && !isFresh(from)) from--;
  const shown = rows.slice(start, start + BLOCK);
  const tokens = new Map<Row, Tokens | undefined>();
  for (const [side, other] of [
    ['removed', 'added'],
    ['added', 'removed'],
  ]) {
    if (side === 'removed' && !shown.some(({ kind }) => kind === side)) continue;
    const own = rows.slice(from, start + BLOCK).filter(({ kind }) => kind !== other && kind !== 'note');
    const lines = tokensOf(own.map(({ text }) => cut(text, LONGEST)).join('\n'), language);
    own.forEach((row, index) => tokens.set(row, lines?.[index]));
  }
  return shown.map((row) => [row, paint(row, tokens.get(row))]);
}

function paint(row: Row, tokens: Tokens = [{ type: '', value: cut(row.text, LONGEST) }]): ComponentChildren {
  const between = (from: number, to: number) => {
    let end = 0;
    return tokens.flatMap(({ type, value }) => {
      const start = end;
      end += value.length;
      const text = value.slice(Math.max(0, from - start), Math.max(0, to - start));
      return text ? [coloured(type, reveal(text))] : [];
    });
  };
  const Changed = row.kind === 'added' ? 'ins' : 'del';
  const nodes: ComponentChildren[] = [];
  let at = 0;
  for (const [from, to] of changedParts(row)) {
    nodes.push(between(at, from), <Changed>{between(from, to)}</Changed>);
    at = to;
  }
  const rest = row.text.length - LONGEST;
  return [nodes, between(at, Infinity), rest > 0 && <small> … and {count(rest, 'more character')}</small>];
}
