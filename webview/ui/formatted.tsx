import type { MarkedToken, Token, Tokens } from 'marked';
import { createContext, h, type ComponentChildren } from 'preact';
import { useContext, useMemo, useRef } from 'preact/hooks';
import { lexBlocks, type Blocks } from './blocks';
import { CodeBlock } from './code';
import { FileLink } from './file-link';
import { fileIn } from './file-names';
import { lex } from './lexer';
import './formatted.css';

const RUN = 64;

/** Given around a file's Markdown: draws its links to other files, and its images from them. */
export const LocalLink = createContext<((link: LinkProps) => ComponentChildren) | undefined>(undefined);

export interface LinkProps {
  href: string;
  image?: boolean;
  children: ComponentChildren;
}

/** Untrusted Markdown as Preact nodes, or `plain` where the lexer fails. */
export function Formatted({ text, plain }: { text: string; plain: ComponentChildren }) {
  const isFile = Boolean(useContext(LocalLink));
  const blocks = useRef<Blocks | undefined>(undefined);
  blocks.current = useMemo(() => {
    try {
      return lexBlocks((part) => lex(part, !isFile), text, blocks.current);
    } catch {
      return undefined;
    }
  }, [text]);
  const tokens = blocks.current?.tokens;
  if (!tokens) return <>{plain}</>;
  const runs = Array.from({ length: Math.ceil(tokens.length / RUN) }, (_, at) =>
    tokens.slice(at * RUN, (at + 1) * RUN),
  );
  return (
    <>
      {runs.map((run, at) =>
        at ? (
          <div class="run">
            <Run tokens={run} />
          </div>
        ) : (
          <Run tokens={run} />
        ),
      )}
    </>
  );
}

/** A token stays the same only if all before it do, so a piece of a long answer passes over each run at a glance. */
function Run({ tokens }: { tokens: Token[] }) {
  return useMemo(
    () => (
      <>
        {tokens.map((token) => (
          <Block token={token} />
        ))}
      </>
    ),
    [tokens.at(-1)],
  );
}

function Block({ token }: { token: Token }) {
  return useMemo(() => <>{node(token)}</>, [token]);
}

const nodes = (tokens: Token[]): ComponentChildren => tokens.map((token) => node(token));

function node(unknown: Token): ComponentChildren {
  const token = unknown as MarkedToken;
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'paragraph':
      return <p>{nodes(token.tokens)}</p>;
    case 'heading':
      return h(`h${Math.min(token.depth + 2, 6)}`, null, nodes(token.tokens));
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, nodes(token.tokens));
    case 'hr':
    case 'br':
      return h(token.type, null);
    case 'list': {
      const items = token.items.map((item) => <li class={item.task ? 'task' : undefined}>{nodes(item.tokens)}</li>);
      const room = { paddingInlineStart: `${String(Number(token.start) + items.length - 1).length + 1.4}ch` };
      return token.ordered ? (
        <ol start={Number(token.start)} style={room}>
          {items}
        </ol>
      ) : (
        <ul>{items}</ul>
      );
    }
    case 'checkbox':
      return <input type="checkbox" checked={token.checked} disabled aria-label={token.checked ? 'Done' : 'To do'} />;
    case 'code':
      return <CodeBlock text={token.text} language={token.lang?.split(/\s/)[0]} />;
    case 'codespan':
      return fileLink(token.text, <code>{token.text}</code>);
    case 'table':
      return table(token);
    case 'link':
      return <Link href={token.href}>{nodes(token.tokens)}</Link>;
    case 'image':
      return <Link image href={token.href}>{`Image: ${token.text || token.href}`}</Link>;
    case 'text':
      return token.tokens ? nodes(token.tokens) : decode(token.text);
    case 'escape':
      return token.text;
    case 'html':
      if (/^<br ?\/?>$/i.test(token.raw)) return <br />;
      return token.block ? <p class="plain">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return token.raw;
  }
}

function fileLink(name: string, children: ComponentChildren): ComponentChildren {
  const file = fileIn(name);
  return file ? <FileLink {...file}>{children}</FileLink> : children;
}

function Link({ href, image, children }: LinkProps) {
  const local = useContext(LocalLink);
  if (!/^(https?:\/\/|mailto:)/i.test(href))
    return (
      <>
        {local?.({ href, image, children }) ??
          fileLink(href.replace(/^file:\/\//, '').replaceAll('%20', ' '), children)}
      </>
    );
  const address = decode(href);
  return (
    <a href={address} title={address} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): ComponentChildren {
  const row = (cells: Tokens.TableCell[]) => (
    <tr>{cells.map((cell) => h(cell.header ? 'th' : 'td', { class: cell.align }, nodes(cell.tokens)))}</tr>
  );
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>{row(header)}</thead>
        <tbody>{rows.map(row)}</tbody>
      </table>
    </div>
  );
}

/** The lexer leaves named character references alone. Each is parsed by itself, so no markup can come with it. */
function decode(text: string): string {
  const parse = (reference: string) => new DOMParser().parseFromString(reference, 'text/html').body.textContent;
  return text.replace(/&\w{1,32};/g, (reference) => parse(reference) || ' ');
}
