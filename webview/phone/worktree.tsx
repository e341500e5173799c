import { useState } from 'preact/hooks';
import { DISCARDS, entryText, groupsOf } from '../../src/client/unmerged';
import type { Session } from '../../src/protocol/overview';
import type { Merged } from '../../src/protocol/worktrees';
import { Failure, useAction } from '../ui/action';
import { OtherAgents } from '../ui/extras/other-agents';
import { Field } from '../ui/field';
import { useSurface } from '../ui/surface';
import { Button } from './controls';
import { useRead } from './read';
import { closeSheet, home, openSheet, replace } from './route';
import { Sheet } from './sheet';
import './worktree.css';

function Lists({ groups }: { groups: ReturnType<typeof groupsOf> }) {
  return groups.map(({ title, entries }) => (
    <section key={title} class="unmerged" aria-label={title}>
      <h3 class="caption">
        {title} · {entries.length}
      </h3>
      <pre tabIndex={0}>{entries.map(entryText).join('\n')}</pre>
    </section>
  ));
}

export function Merge({ session: { id: session, name, title } }: { session: Session }) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  const { value: unmerged, error: unread } = useRead('unmerged', { session });
  const [message, setMessage] = useState(title ?? name);
  const [merged, setMerged] = useState<Merged>();
  const ready = !busy && client.link.value.state === 'online';
  if (merged) {
    const { outcome, files, prompt } = merged;
    const handOver = (text: string) => client.post('prompt', { session, text }).then(closeSheet);
    return (
      <Sheet title={outcome === 'conflict' ? 'Not merged' : 'Merged'}>
        <p role="status">{merged.message}</p>
        <Lists
          groups={files.length ? [{ title: outcome === 'conflict' ? 'In conflict' : 'Changed', entries: files }] : []}
        />
        <Failure error={error} />
        <div class="stack">
          {prompt && (
            <Button kind="primary" disabled={!ready} onClick={() => run(() => handOver(prompt))}>
              Hand to agent
            </Button>
          )}
          {outcome !== 'conflict' && <Button onClick={() => openSheet('discard')}>Discard worktree</Button>}
          <Button kind={prompt ? 'secondary' : 'primary'} onClick={closeSheet}>
            {prompt ? 'Not now' : 'Done'}
          </Button>
        </div>
      </Sheet>
    );
  }
  const groups = unmerged ? groupsOf({ ...unmerged, others: [] }) : [];
  const merge = () => ready && run(() => client.post('merge', { session, message }).then(setMerged));
  return (
    <Sheet title={`Merge ${name}`}>
      {unmerged && !groups.length && <p>There is nothing to merge: {unmerged.into} has all of it.</p>}
      <Lists groups={groups} />
      {!!unmerged?.files.length && (
        <section class="unmerged">
          <h3 class="caption">Commit message</h3>
          <Field label="Commit message" value={message} onInput={setMessage} onSubmit={merge} />
        </section>
      )}
      <Failure error={error ?? unread} />
      <Button kind="primary" disabled={!ready || !groups.length} onClick={merge}>
        {busy ? 'Merging…' : unmerged ? `Merge into ${unmerged.into}` : 'Looking…'}
      </Button>
    </Sheet>
  );
}

export function Discard({ session: { id: session, name } }: { session: Session }) {
  const { client, drafts } = useSurface();
  const { run, busy, error } = useAction();
  const { value: unmerged, error: unread, retry } = useRead('unmerged', { session });
  const groups = unmerged ? groupsOf(unmerged) : [];
  const discard = async (seen: string) => {
    await client.call('discard', { session, seen }).catch((refusal: unknown) => (retry(), Promise.reject(refusal)));
    drafts.set(session, '');
    home();
  };
  return (
    <Sheet title={`Discard ${name}?`}>
      <p>
        {DISCARDS} {unmerged && (groups.length ? 'This work exists nowhere else:' : 'No work is lost.')}
      </p>
      <Lists groups={groups} />
      <Failure error={error?.split('\n')[0] ?? unread} />
      <div class="stack">
        <Button
          kind="danger"
          disabled={busy || !unmerged}
          onClick={() => unmerged && run(() => discard(unmerged.mark))}
        >
          Discard
        </Button>
        <Button onClick={closeSheet}>Cancel</Button>
      </div>
    </Sheet>
  );
}

export const Switch = ({ session }: { session: Session }) => (
  <Sheet title="Continue with another agent">
    <OtherAgents session={session} onStarted={(id) => replace({ session: id })} />
    <Button kind="quiet" onClick={() => replace({ view: 'agents' })}>
      Open Agents
    </Button>
  </Sheet>
);
