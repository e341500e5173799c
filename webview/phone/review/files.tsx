import { useMemo, useRef, useState } from 'preact/hooks';
import type { Session } from '../../../src/protocol/overview';
import type { Browsed } from '../../../src/protocol/project';
import { reveal } from '../../../src/protocol/text';
import { Failure } from '../../ui/action';
import { hasChat } from '../../ui/chat';
import { Field } from '../../ui/field';
import { Formatted, LocalLink, type LinkProps } from '../../ui/formatted';
import { Glyph, Icon } from '../../ui/icon';
import { ConnectionBanner, Empty } from '../../ui/states';
import { useSurface } from '../../ui/surface';
import { useRead } from '../read';
import { route } from '../route';
import { folderName } from '../row';
import { Bar, Unanswered } from '../view';
import { CommentBar, useComments, type Comments } from './comments';
import { Lines } from './lines';
import { FileName, nameOf, openFile, Paged, parentOf, Picture, Segments, sizeOf, useNear } from './parts';
import { rowsOfText } from './rows';

/** Characters of Markdown that are still formatted. */
const LONGEST_DOCUMENT = 200_000;
const FILE = 'M6 3.5h8l4 4v13H6zM13.5 3.5V8H18';

interface Place {
  session: string;
  path: string;
}

export function Files({ session: whole }: { session: Session }) {
  const { id: session, cwd } = whole;
  const { path = '' } = route.value;
  const read = useRead('browse', { session, path });
  const found = read.value;
  const own = useComments(session);
  // A shell would run the quoted code.
  const comments = hasChat(whole, useSurface().client.overview.value) ? own : undefined;
  const above = [folderName(cwd), parentOf(path)].filter(Boolean).join('/');
  return (
    <div class="view review" key={path}>
      <Bar
        title={path ? reveal(nameOf(path)) : 'Files'}
        subtitle={reveal(found && 'size' in found ? `${above} · ${sizeOf(found.size)}` : above)}
        parent={{ session, tab: 'changes' }}
      />
      <ConnectionBanner />
      {!found && read.error && path ? (
        <Folder
          session={session}
          path=""
          kind="folder"
          entries={[]}
          more={false}
          missed={{ path, error: read.error }}
        />
      ) : !found ? (
        <Unanswered read={read} title="Loading…" />
      ) : found.kind === 'folder' ? (
        <Folder session={session} path={path} {...found} />
      ) : found.kind === 'text' ? (
        <Text session={session} path={path} comments={comments} {...found} />
      ) : found.kind === 'image' ? (
        <div class="reading" tabIndex={0}>
          <Picture source={sourceOf(found, path) ?? ''} alt={nameOf(path)} />
        </div>
      ) : (
        <Empty
          icon="denied"
          title={found.kind === 'large' ? 'This image is too large to show' : 'This is not a text file'}
          text="Open it on your computer."
        />
      )}
      {comments && <CommentBar comments={comments} />}
    </div>
  );
}

function sourceOf(found: Browsed, path: string): string | undefined {
  if (found.kind === 'image') return `data:${found.mime};base64,${found.base64}`;
  if (found.kind !== 'text' || !/\.svg$/i.test(path)) return undefined;
  return `data:image/svg+xml,${encodeURIComponent(found.text)}`;
}

interface FolderProps extends Place, Extract<Browsed, { kind: 'folder' }> {
  /** A file that did not open. Agents often name one without its folder, so the search starts with its name. */
  missed?: { path: string; error: string };
}

function Folder({ session, path, entries, more, missed }: FolderProps) {
  const [typed, setTyped] = useState(nameOf(missed?.path ?? ''));
  const query = typed.trim();
  const search = useRead('files', query ? { session, query } : undefined);
  const matches = search.value?.map((name) => ({
    name: name.replace(/\/$/, ''),
    kind: name.endsWith('/') ? 'folder' : 'file',
  }));
  const shown = query ? matches : entries;
  const open = (name: string) => openFile(path && !query ? `${path}/${name}` : name);
  return (
    <>
      <div class="search">
        <Field verbatim label="Find a file" value={typed} onInput={setTyped} onSubmit={() => {}} />
      </div>
      <div class="reading entries">
        <Failure error={missed?.error} />
        <Paged
          items={shown ?? []}
          draw={({ name, kind }) => (
            <button key={name} type="button" class="row" onClick={() => open(name)}>
              {kind === 'file' ? (
                <Glyph name="file" path={FILE} />
              ) : (
                <Icon name={kind === 'folder' ? kind : 'denied'} />
              )}
              <FileName path={name} />
              {kind === 'folder' && <Icon name="forward" />}
            </button>
          )}
        />
        {!shown && <Unanswered read={search} title="Searching…" />}
        {shown?.length === 0 &&
          (query || missed ? (
            <Empty
              icon="folder"
              title="No file matches"
              text="Type a part of its name. Files that git ignores are not searched."
            />
          ) : (
            <Empty icon="folder" title="This folder is empty" />
          ))}
        {more && !query && <p class="note withheld">There are more than these. Find the others by name.</p>}
      </div>
    </>
  );
}

function Text({
  session,
  path,
  comments,
  ...found
}: Place & { comments?: Comments } & Extract<Browsed, { kind: 'text' }>) {
  const { text, more } = found;
  const at = Number(route.value.line) || undefined;
  const picture = useMemo(() => sourceOf(found, path), [text]);
  const drawn = picture || (/\.(md|markdown)$/i.test(path) && text.length <= LONGEST_DOCUMENT);
  const [source, setSource] = useState(!drawn || Boolean(at));
  const rows = useMemo(() => rowsOfText(text), [text]);
  const link = (props: LinkProps) => <Local session={session} path={path} {...props} />;
  const views: [boolean, string][] = [
    [false, 'Preview'],
    [true, 'Source'],
  ];
  if (!text) return <Empty icon="edit" title="This file is empty" />;
  return (
    <>
      {drawn && (
        <div class="review-top">
          <Segments label="Show as" options={views} value={source} onChange={setSource} />
        </div>
      )}
      <div class="reading" tabIndex={0} key={source}>
        {source ? (
          <Lines rows={rows} path={path} comments={comments} at={at} />
        ) : picture ? (
          <Picture source={picture} alt={nameOf(path)} />
        ) : (
          <div class="markdown document" dir="auto">
            <LocalLink.Provider value={link}>
              <Formatted text={text} plain={<p class="plain">{text}</p>} />
            </LocalLink.Provider>
          </div>
        )}
        {more && <p class="note withheld">The rest of this file is too long to show here.</p>}
      </div>
    </>
  );
}

/** The file that a link in the document at `path` names, if it names one. */
function targetOf(path: string, href: string): string | undefined {
  try {
    const { host, pathname } = new URL(href, `https://folder/${path.split('/').map(encodeURIComponent).join('/')}`);
    return host === 'folder' && !href.startsWith('#')
      ? decodeURIComponent(pathname).replace(/^\/|\/$/g, '')
      : undefined;
  } catch {
    return undefined;
  }
}

function Local({ session, path, href, image, children }: Place & LinkProps) {
  const element = useRef<HTMLAnchorElement>(null);
  const target = targetOf(path, href);
  const near = useNear(element);
  const found = useRead('browse', image && near && target ? { session, path: target } : undefined).value;
  if (target === undefined) return <>{children}</>;
  const source = found && sourceOf(found, target);
  if (source) return <Picture source={source} alt={String(children)} />;
  const open = (event: Event) => (event.preventDefault(), openFile(target));
  return (
    <a ref={element} href={`#${new URLSearchParams({ session, page: 'files', path: target })}`} onClick={open}>
      {children}
    </a>
  );
}
