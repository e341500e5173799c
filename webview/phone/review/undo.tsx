import { useState } from 'preact/hooks';
import { NOT_COVERED, type Step, type Undone } from '../../../src/protocol/changes';
import { count } from '../../../src/protocol/count';
import { randomId } from '../../../src/protocol/ids';
import { reveal } from '../../../src/protocol/text';
import { Failure, useAction } from '../../ui/action';
import { useSurface } from '../../ui/surface';
import { Button } from '../controls';
import { closeSheet } from '../route';
import { Sheet } from '../sheet';
import { nameOf, Paged } from './parts';

const TITLES = { confirm: 'Check these files first', conflict: 'Later edits conflict', done: 'Undone' };

export interface Target {
  step: Step;
  /** Only this file of it. */
  path?: string;
}

export function Undo({ session, step, path, onDone }: Target & { session: string; onDone(): void }) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  // The id stays until the undo is done, so that a second try after a lost answer undoes nothing twice.
  const [request, setRequest] = useState({ id: randomId(), step: step.id, path });
  const [result, setResult] = useState<Undone>();
  const undo = () =>
    run(async () => {
      const next = await client.call('undo', { session, ...request, confirmed: result?.outcome === 'confirm' });
      setResult(next);
      if (next.outcome !== 'done') return;
      setRequest({ id: randomId(), step: next.step, path: undefined });
      onDone();
    });
  const what = path ? reveal(nameOf(path)) : `this ${step.kind}`;
  const back = path ? 'The file goes' : `${count(step.files, 'file')} ${step.files === 1 ? 'goes' : 'go'}`;
  const done = result?.outcome === 'done';
  return (
    <Sheet title={result ? TITLES[result.outcome] : `Undo ${what}?`}>
      <p role="status">
        {result?.message ??
          `${back} back to before “${step.title}”. Edits made since then stay, and the agent is told. ${NOT_COVERED}`}
      </p>
      <div class="list noted">
        <Paged
          items={result?.files ?? []}
          draw={(file) => (
            <div class="row">
              <span class="row-text">
                <b>{reveal(file.path)}</b> <small>{file.reason}</small>
              </span>
            </div>
          )}
        />
      </div>
      <Failure error={error} />
      <div class="stack">
        {result?.outcome !== 'conflict' && (
          <Button kind={done ? 'secondary' : 'danger'} disabled={busy} onClick={undo}>
            {done ? 'Undo this undo' : result ? 'Undo anyway' : 'Undo'}
          </Button>
        )}
        <Button kind={done ? 'primary' : 'secondary'} onClick={closeSheet}>
          {!result || result.outcome === 'confirm' ? 'Cancel' : 'Done'}
        </Button>
      </div>
    </Sheet>
  );
}
