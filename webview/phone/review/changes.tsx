import { useEffect, useRef, useState } from 'preact/hooks';
import { SCOPES, type ChangedFile, type ChangeList, type Scope } from '../../../src/protocol/changes';
import { count } from '../../../src/protocol/count';
import type { Session } from '../../../src/protocol/overview';
import { Icon } from '../../ui/icon';
import { ConnectionBanner, Empty } from '../../ui/states';
import { useSurface } from '../../ui/surface';
import { clockTime } from '../../ui/time';
import { Button } from '../controls';
import { useRead } from '../read';
import { openSheet, push, replace, route } from '../route';
import { Unanswered } from '../view';
import { FileChange, Stat } from './changed-file';
import { CommentBar, useComments } from './comments';
import { openFile, Paged, Segments } from './parts';
import { Undo, type Target } from './undo';

const WORDS: Record<Scope, [label: string, empty: string]> = {
  turn: ['Turn', 'What the agent changes in a turn shows here.'],
  session: ['Session', 'The files are as they were when this session began.'],
  unseen: ['Unseen', 'Nothing has changed since you last looked.'],
  branch: ['Branch', 'This branch does not differ from its base.'],
};

export function Changes({ session }: { session: Session }) {
  const { id } = session;
  const { sheet, page } = route.value;
  const scope = SCOPES.find((each) => each === route.value.scope) ?? 'turn';
  const chosen = scope === 'turn' ? route.value.step : undefined;
  const read = useRead('changes', { session: id, scope, step: chosen }, session);
  const list = read.value;
  const comments = useComments(id);
  const [target, setTarget] = useState<Target>();
  const step = list?.steps.find((each) => each.id === list.step && !each.undone);
  useSeenOnLeaving(id, scope, list);

  const undo = (path?: string) => {
    setTarget(step && { step, path });
    openSheet('undo');
  };
  const mark = (file: ChangedFile, viewed: boolean) =>
    read.patch((now) => ({ ...now, files: now.files.map((f) => (f.path === file.path ? { ...f, viewed } : f)) }));
  return (
    <div class="view review">
      <ConnectionBanner />
      <div class="review-top">
        <Segments
          label="Changes to show"
          options={SCOPES.map((each) => [each, WORDS[each][0]])}
          value={scope}
          onChange={(next) => replace({ session: id, tab: 'changes', scope: next })}
        />
        <Button kind="quiet" label="Refresh" onClick={read.retry}>
          <Icon name="restart" />
        </Button>
      </div>
      <div class="reading" key={`${scope}${chosen}`}>
        {!list && <Unanswered read={read} title="Comparing…" />}
        {list && scope === 'turn' && list.steps.length > 0 && <Steps list={list} />}
        {list?.unavailable && <Empty icon="folder" title="There is nothing to compare" text={list.unavailable} />}
        {list && !list.unavailable && !list.files.length && (
          <Empty icon="check" title="No changes" text={WORDS[scope][1]} />
        )}
        {list && list.files.length > 0 && (
          <>
            <Summary list={list} />
            <Paged
              items={list.files}
              draw={(file) => (
                <FileChange
                  key={file.path}
                  session={id}
                  file={file}
                  root={list.root}
                  local={within(session.cwd, `${list.root}/${file.path}`)}
                  comments={comments}
                  onViewed={(viewed) => mark(file, viewed)}
                  onUndo={step && (() => undo(file.path))}
                />
              )}
            />
            {list.more > 0 && <p class="note withheld">Not listed: {count(list.more, 'more file')}.</p>}
          </>
        )}
      </div>
      {!page && <CommentBar comments={comments} />}
      <div class="review-bar">
        <Button onClick={() => openFile()}>Files</Button>
        {step && <Button onClick={() => undo()}>Undo {step.kind === 'turn' ? 'turn' : 'this'}</Button>}
        <Button onClick={() => push({ ...route.peek(), page: 'commit' })}>Commit</Button>
      </div>
      {sheet === 'undo' && target && <Undo session={id} {...target} onDone={read.retry} />}
    </div>
  );
}

/** A path from a folder, if it is in that. */
function within(folder: string, path: string): string | undefined {
  const start = `${folder.replace(/[\\/]$/, '')}/`;
  const slashed = (text: string) => text.replaceAll('\\', '/');
  return slashed(path).startsWith(slashed(start)) ? path.slice(start.length) : undefined;
}

/** Only on leaving, so that the list does not empty while it is read, and only for a list with all that was unseen. */
function useSeenOnLeaving(session: string, scope: Scope, list: ChangeList | undefined): void {
  const { client } = useSurface();
  const seen = useRef<string | undefined>(undefined);
  if (list && (scope === 'unseen' || scope === 'session')) seen.current = list.snapshot;
  // If it is lost, the same changes show as unseen once more.
  const leave = () => seen.current && client.call('markSeen', { session, snapshot: seen.current }).catch(() => {});
  useEffect(() => () => void leave(), []);
}

function Steps({ list: { steps, step } }: { list: ChangeList }) {
  const shown = steps.find(({ id }) => id === step);
  const choose = (id: string) => replace({ ...route.peek(), step: id || undefined });
  return (
    <label class="row picker turns">
      <span class="line">{shown?.title ?? 'The running turn'}</span>
      <small class="row-text">{shown && (shown.undone ? 'Undone' : clockTime(shown.at))}</small>
      <Icon name="forward" />
      <select aria-label="Turn" value={step ?? ''} onChange={(event) => choose(event.currentTarget.value)}>
        <option value="">The latest</option>
        {steps.map(({ id, at, title, undone }) => (
          <option value={id}>{`${clockTime(at)} · ${title}${undone ? ' (undone)' : ''}`}</option>
        ))}
      </select>
    </label>
  );
}

function Summary({ list: { files, more, base } }: { list: ChangeList }) {
  const sum = (of: (file: ChangedFile) => number) => files.reduce((total, file) => total + of(file), 0);
  const viewed = sum((file) => Number(file.viewed));
  return (
    <p class="note summary">
      <span>
        {count(files.length + more, 'file')}
        {base && ` against ${base}`} <Stat added={sum((file) => file.added)} removed={sum((file) => file.removed)} />
      </span>
      <span>{viewed ? `${viewed} viewed` : 'Tap a line to comment'}</span>
    </p>
  );
}
