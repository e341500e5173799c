import { useState } from 'preact/hooks';
import { count } from '../../../src/protocol/count';
import type { Session } from '../../../src/protocol/overview';
import type { Repository, Uncommitted } from '../../../src/protocol/project';
import { Failure, useAction } from '../../ui/action';
import { Field } from '../../ui/field';
import { Icon } from '../../ui/icon';
import { ConnectionBanner } from '../../ui/states';
import { Draft } from '../../ui/draft';
import { useSurface } from '../../ui/surface';
import { Button } from '../controls';
import { useRead } from '../read';
import { placeOf } from '../row';
import { Bar, Unanswered } from '../view';
import { FileName, Paged } from './parts';

const STATUS = { added: 'New', untracked: 'New', modified: 'Changed', deleted: 'Deleted', conflicted: 'In conflict' };
const STAGED = { no: '', yes: ', staged', other: ', staged in another version' };

interface Props {
  session: string;
  repository: Repository;
  reload(): void;
}

export function Commit({ session }: { session: Session }) {
  const read = useRead('repository', { session: session.id }, session);
  const props = read.value && { session: session.id, repository: read.value, reload: read.retry };
  return (
    <div class="view review">
      <Bar
        title="Commit and push"
        subtitle={placeOf({ ...session, branch: read.value?.branch ?? null })}
        parent={{ session: session.id, tab: 'changes' }}
      />
      <ConnectionBanner />
      {props ? (
        <div class="home reading publish">
          <Committing {...props} />
          <Publishing {...props} />
        </div>
      ) : (
        <Unanswered read={read} title="Asking git…" />
      )}
    </div>
  );
}

/** Runs a step that may take long, says what came of it, and reads the repository again either way. */
function useStep(reload: () => void) {
  const { run, busy, error } = useAction();
  const [status, setStatus] = useState('');
  const start = (doing: string, step: () => Promise<string>) => {
    setStatus(doing);
    run(() => step().then(setStatus).finally(reload));
  };
  const outcome = (
    <>
      <p class="note" role="status">
        {status && !error && <Icon name={busy ? 'spinner' : 'check'} />}
        {!error && status}
      </p>
      <Failure error={error} />
    </>
  );
  return { start, busy, outcome };
}

function Committing({ session, repository: { files }, reload }: Props) {
  const surface = useSurface();
  const draft = Draft.of(surface, session);
  const { start, busy, outcome } = useStep(reload);
  const [message, setMessage] = useState(() => draft.read().commit ?? '');
  const [ticks, setTicks] = useState(new Map<string, boolean>());
  // What would replace a staged version is only ever ticked by hand.
  const ticked = ({ path, staged }: Uncommitted) => ticks.get(path) ?? staged !== 'other';
  const chosen = files.filter(ticked);
  const replaceStaged = chosen.some(({ staged }) => staged === 'other');
  const ready = !busy && message.trim() !== '';
  const write = (text: string) => {
    setMessage(text);
    draft.save({ commit: text || undefined });
  };
  const commit = (paths?: string[]) =>
    start('Committing…', async () => {
      const made = await surface.client.call('commit', { session, message, paths, replaceStaged });
      write('');
      setTicks(new Map());
      return `Committed ${made.commit}.`;
    });
  const commitChosen = () => ready && chosen.length > 0 && commit(chosen.map(({ path }) => path));
  return (
    <section class="stack" aria-label="Commit">
      <h2 class="caption">{files.length ? count(files.length, 'uncommitted file') : 'Everything is committed'}</h2>
      {files.length > 0 && (
        <>
          <div class="list reading uncommitted">
            <Paged
              items={files}
              draw={(file) => (
                <label key={file.path} class="row tick">
                  <input
                    type="checkbox"
                    checked={ticked(file)}
                    onChange={() => setTicks(new Map(ticks).set(file.path, !ticked(file)))}
                  />
                  <FileName path={file.path}>
                    <span>{STATUS[file.status] + STAGED[file.staged]}</span>
                  </FileName>
                </label>
              )}
            />
          </div>
          <Field label="Commit message" value={message} onInput={write} onSubmit={commitChosen} />
          {replaceStaged && <p class="note">Ticked files go in as they are on disk. Their staged versions are lost.</p>}
          <Button kind="primary" disabled={!ready || !chosen.length} onClick={commitChosen}>
            Commit {count(chosen.length, 'file')}
          </Button>
          {files.some(({ staged }) => staged !== 'no') && (
            <Button disabled={!ready} onClick={() => commit()}>
              Commit only what is staged
            </Button>
          )}
        </>
      )}
      {outcome}
    </section>
  );
}

function Publishing({ session, repository: { branch, remote, ahead, subject, gh }, reload }: Props) {
  const { client } = useSurface();
  const { start, busy, outcome } = useStep(reload);
  const [form, setForm] = useState<{ title: string; body: string; draft: boolean }>();
  const [url, setUrl] = useState('');
  if (subject === null) return null;
  if (!branch) return <p class="note">No branch is checked out, so there is nothing to push.</p>;
  if (!remote) return <p class="note">There is no remote to push to. Add one with git on your computer.</p>;
  const push = () => start('Pushing…', () => client.call('push', { session }).then(() => `Pushed to ${remote}.`));
  const open = () =>
    start('Opening the pull request…', async () => {
      const request = await client.call('pullRequest', { session, ...form });
      setUrl(request.url);
      setForm(undefined);
      return request.existed ? 'Pushed. This branch has a pull request already.' : 'The pull request is open.';
    });
  const state =
    ahead === null ? `is not on ${remote} yet` : ahead ? `has ${count(ahead, 'commit')} to push` : 'is pushed';
  return (
    <section class="stack" aria-label="Push">
      <h2 class="caption">{`Branch ${branch} ${state}`}</h2>
      <p class="note">Last commit: {subject}</p>
      {form ? (
        <>
          <Field
            label="Title"
            value={form.title}
            onInput={(title) => setForm({ ...form, title })}
            onSubmit={() => {}}
          />
          <Field
            label="Description"
            value={form.body}
            onInput={(body) => setForm({ ...form, body })}
            onSubmit={() => {}}
          />
          <label class="tick">
            <input type="checkbox" checked={form.draft} onChange={() => setForm({ ...form, draft: !form.draft })} />
            Open it as a draft
          </label>
          <div class="buttons">
            <Button onClick={() => setForm(undefined)}>Cancel</Button>
            <Button kind="primary" disabled={busy} onClick={open}>
              Push and open
            </Button>
          </div>
        </>
      ) : (
        <div class="buttons">
          <Button disabled={busy || ahead === 0} onClick={push}>
            Push
          </Button>
          {gh && (
            <Button disabled={busy} onClick={() => setForm({ title: subject, body: '', draft: false })}>
              Pull request
            </Button>
          )}
        </div>
      )}
      {!gh && <p class="note">To open pull requests from here, install GitHub’s gh on your computer.</p>}
      {outcome}
      {/^https?:\/\//.test(url) && (
        <a class="button" href={url} target="_blank" rel="noopener noreferrer">
          View the pull request
        </a>
      )}
    </section>
  );
}
