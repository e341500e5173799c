import { useMemo, useRef, useState } from 'preact/hooks';
import type { ChangedFile } from '../../../src/protocol/changes';
import { count } from '../../../src/protocol/count';
import { reveal } from '../../../src/protocol/text';
import { Failure, useAction } from '../../ui/action';
import { Icon } from '../../ui/icon';
import { useSurface } from '../../ui/surface';
import { Button } from '../controls';
import { useRead, type Read } from '../read';
import type { Comments } from './comments';
import { Lines, ROW } from './lines';
import { FileName, openFile, Picture, sizeOf, useNear } from './parts';
import { rowsOfHunks } from './rows';

/** A diff with more changed lines is fetched only when asked for. */
const LARGE = 400;
const IMAGE = /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i;
const MODES: Record<string, string> = { 100644: 'a plain file', 100755: 'executable', 120000: 'a link' };
const STATUS = { added: 'New', deleted: 'Deleted', renamed: 'Renamed', modified: '' };
const NO_LINES = {
  binary: 'A binary file, with no lines to show.',
  large: 'This file is too large to compare.',
  submodule: 'A submodule or a repository of its own.',
};

interface Props {
  session: string;
  file: ChangedFile;
  /** From the session's folder, if the file is in it. */
  local: string | undefined;
  root: string;
  comments: Comments;
  onViewed(viewed: boolean): void;
  onUndo?: () => void;
}

export function Stat({ added, removed }: { added: number; removed: number }) {
  if (!added && !removed) return null;
  return (
    <span class="stat">
      {added > 0 && <ins>+{added}</ins>} {removed > 0 && <del>−{removed}</del>}
    </span>
  );
}

export function FileChange(props: Props) {
  const { session, file, local, onViewed, onUndo } = props;
  const { path, oldPath, mode, after, viewed } = file;
  const { client } = useSurface();
  const { run, error } = useAction();
  const section = useRef<HTMLElement>(null);
  const [chosen, choose] = useState<boolean>();
  const open = chosen ?? !viewed;
  // Folding a file from its middle must not leave the reader somewhere in the next one.
  const fold = (next: boolean | undefined) => {
    section.current?.firstElementChild?.scrollIntoView({ block: 'nearest' });
    choose(next);
  };
  const mark = async (now: boolean) => {
    fold(undefined);
    onViewed(now);
    await client.call('markViewed', { session, path, after, viewed: now }).catch((failure: unknown) => {
      onViewed(!now);
      throw failure;
    });
  };
  return (
    <section ref={section} class="change" aria-label={reveal(path)}>
      <div />
      <header>
        <button type="button" aria-expanded={open} onClick={() => fold(!open)}>
          <Icon name="forward" />
          <FileName path={path}>
            {STATUS[file.status] && <span>{STATUS[file.status]}</span>} <Stat {...file} />
          </FileName>
        </button>
        <label class="tick">
          <input type="checkbox" checked={viewed} onChange={() => run(() => mark(!viewed))} /> Viewed
        </label>
      </header>
      <Failure error={error} />
      {open && (
        <>
          {oldPath && <p class="note">Renamed from {reveal(oldPath)}</p>}
          {mode && (
            <p class="note">
              Was {MODES[mode.before] ?? mode.before}, is now {MODES[mode.after] ?? mode.after}.
            </p>
          )}
          {file.kind === 'link' && !mode && <p class="note">A symbolic link to:</p>}
          {file.before !== after && <Body key={`${file.before}${after}`} {...props} />}
          <footer>
            {local && after && (
              <Button kind="quiet" onClick={() => openFile(local)}>
                Open file
              </Button>
            )}
            {onUndo && (
              <Button kind="quiet" onClick={onUndo}>
                Undo file
              </Button>
            )}
          </footer>
        </>
      )}
    </section>
  );
}

function Body(props: Props) {
  const { kind, path, added, removed, before, after } = props.file;
  const [asked, setAsked] = useState(false);
  const isImage = kind === 'binary' && IMAGE.test(path);
  if (kind !== 'text' && kind !== 'link' && !isImage) return <p class="note">{NO_LINES[kind]}</p>;
  if (!asked && (isImage || added + removed > LARGE)) {
    return (
      <div class="withheld">
        <Button onClick={() => setAsked(true)}>
          Show {isImage ? 'image' : count(added + removed, 'changed line')}
        </Button>
      </div>
    );
  }
  if (!isImage) return <Diff {...props} />;
  return (
    <div class="sides">
      {before && <Side {...props} label="Before" content={before} />}
      {after && <Side {...props} label="After" content={after} />}
    </div>
  );
}

function Diff({ session, file: { path, before, after, added, removed }, local, root, comments }: Props) {
  const room = useRef<HTMLDivElement>(null);
  const read = useRead('changeHunks', useNear(room) ? { session, before, after } : undefined);
  const rows = useMemo(() => read.value && rowsOfHunks(read.value.hunks), [read.value]);
  if (read.value?.omitted) return <p class="note">{NO_LINES[read.value.omitted]}</p>;
  if (rows?.length === 0) return <p class="note">An empty file.</p>;
  if (rows) return <Lines rows={rows} path={local ?? `${root}/${path}`} comments={comments} />;
  return (
    <div ref={room} style={{ minHeight: `${(Math.min(added + removed, LARGE) + 4) * ROW}px` }}>
      <Waiting read={read} />
    </div>
  );
}

function Side({ session, file, label, content }: Props & { label: string; content: string }) {
  const read = useRead('changeContent', { session, content });
  if (!read.value) return <Waiting read={read} />;
  const { base64, size } = read.value;
  const type = IMAGE.exec(file.path)?.[1];
  return (
    <figure>
      <figcaption class="note">
        {label}, {sizeOf(size)}
        {!base64 && ': too large to show'}
      </figcaption>
      {base64 && <Picture source={`data:image/${type};base64,${base64}`} alt={label} />}
    </figure>
  );
}

function Waiting({ read }: { read: Read<unknown> }) {
  const offline = useSurface().client.link.value.state === 'offline';
  if (!read.error || offline) {
    return <p class="note withheld patient">{offline ? 'This loads once your computer is back.' : 'Loading…'}</p>;
  }
  return (
    <div class="withheld">
      <Failure error={read.error} />
      <Button onClick={read.retry}>Try again</Button>
    </div>
  );
}
