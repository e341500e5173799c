import { useState } from 'preact/hooks';
import { Failure, useAction } from '../ui/action';
import { Field } from '../ui/field';
import { Icon } from '../ui/icon';
import { useSurface } from '../ui/surface';
import { Button } from './controls';
import { useRead } from './read';
import { folderName } from './row';
import { Unanswered } from './view';

/** Browses the computer's folders, and makes one a project. `onDone` gets its path, or nothing on Cancel. */
export function Folders({ onDone }: { onDone(project?: string): void }) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  const [path, setPath] = useState('');
  const [typed, setTyped] = useState<string>();
  const [lastRead, setLastRead] = useState('');
  const read = useRead('folders', { path });
  const here = read.value;
  const open = (next: string) => {
    if (here) setLastRead(here.path);
    setTyped(undefined);
    setPath(next);
  };
  const add = async () => here && onDone(await client.call('addProject', { path: here.path }));
  const parent = here ? here.parent : read.error && lastRead;
  return (
    <>
      <Field
        verbatim
        label="Folder"
        value={typed ?? here?.path ?? path}
        onInput={setTyped}
        onSubmit={() => typed !== undefined && open(typed.trim())}
      />
      <div class="folders" key={path}>
        <div class="list">
          {parent && (
            <button type="button" class="row" onClick={() => open(parent)}>
              <Icon name={here ? 'up' : 'left'} />
              <span class="row-text line">
                {here ? 'Up' : 'Back'} to {folderName(parent)}
              </span>
            </button>
          )}
          {here?.folders.map((folder) => (
            <button key={folder.path} type="button" class="row" onClick={() => open(folder.path)}>
              <Icon name="folder" />
              <span class="row-text line">{folder.name}</span> {folder.repository && <small>Git</small>}
              <Icon name="forward" />
            </button>
          ))}
        </div>
        {!here && <Unanswered read={read} title="Loading…" />}
        {here?.more && <p class="note">There are more folders than these. Type the path of another above.</p>}
        {here?.folders.length === 0 && <p class="note">There are no folders in this one.</p>}
      </div>
      <Failure error={error} />
      <div class="buttons">
        <Button onClick={() => onDone()}>Cancel</Button>
        {typed === undefined ? (
          <Button kind="primary" disabled={!here || busy} onClick={() => run(add)}>
            Use this folder
          </Button>
        ) : (
          <Button kind="primary" onClick={() => open(typed.trim())}>
            Go
          </Button>
        )}
      </div>
    </>
  );
}
