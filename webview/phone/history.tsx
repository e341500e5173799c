import { useEffect, useRef, useState } from 'preact/hooks';
import type { Args } from '../../src/protocol/commands';
import { isLive, type PastConversation } from '../../src/protocol/overview';
import { Failure, useAction } from '../ui/action';
import { Field } from '../ui/field';
import { Icon } from '../ui/icon';
import { ConnectionBanner, Empty } from '../ui/states';
import { useSurface } from '../ui/surface';
import { age } from './clock';
import { Button } from './controls';
import { openPast, Past } from './past';
import { useRead } from './read';
import { push, route } from './route';
import { folderName } from './row';
import { Bar, Unanswered } from './view';

const PAGE = 40;
/** How many of a project's conversations show in the list of all projects. */
const GLIMPSE = 3;
/** A search reads every transcript, so it waits for a pause in the typing, in milliseconds. */
const PAUSE = 300;

/** A list stays laid out behind what was opened from it, and so keeps its place. */
export function History() {
  const { project, past } = route.value;
  const [text, setText] = useState('');
  return (
    <div class="panes">
      <List hidden={Boolean(project || past)} text={text} onText={setText} />
      {project && <ProjectList key={project} project={project} hidden={Boolean(past)} initial={text} />}
      {past && <Past key={past} id={past} />}
    </div>
  );
}

function ProjectList({ initial, ...props }: { project: string; hidden: boolean; initial: string }) {
  const [text, setText] = useState(initial);
  return <List {...props} text={text} onText={setText} />;
}

interface ListProps {
  project?: string;
  hidden: boolean;
  text: string;
  onText(text: string): void;
}

function List({ project, hidden, text, onText }: ListProps) {
  const [wanted, setWanted] = useState(text.trim());
  const search = () => setWanted(text.trim());
  useEffect(() => {
    const timer = setTimeout(search, PAUSE);
    return () => clearTimeout(timer);
  }, [text]);
  // One more than is shown tells that a project has more.
  const query = { text: wanted, limit: PAGE, ...(project ? { cwd: project } : { perProject: GLIMPSE + 1 }) };
  return (
    <div class={hidden ? 'view behind' : 'view'}>
      <Bar
        title={project ? folderName(project) : 'History'}
        subtitle={project}
        parent={project ? { view: 'history' } : {}}
      />
      {!hidden && <ConnectionBanner />}
      <div class="search" role="search">
        <Field
          verbatim
          label="Search"
          placeholder="Search titles and messages"
          value={text}
          onInput={onText}
          onSubmit={search}
        />
      </div>
      <Results key={wanted} query={query} />
    </div>
  );
}

function Results({ query }: { query: Args<'history'> }) {
  const { client } = useSurface();
  const first = useRead('history', query);
  const [later, setLater] = useState<PastConversation[][]>([]);
  const pages = [first.value?.conversations ?? [], ...later];
  const loadMore = async () => {
    const { conversations } = await client.call('history', { ...query, skip: pages.length * PAGE });
    setLater([...later, conversations]);
  };
  // A conversation that moves to the top meanwhile pushes others into the next page again.
  const all = [...new Map(pages.flat().map((past) => [past.id, past])).values()];
  const folders = [...new Set(all.map(({ cwd }) => cwd))];
  return (
    <main class="home">
      {!first.value && <Unanswered read={first} title={query.text ? 'Searching…' : 'Loading…'} />}
      {first.value?.problems.map((problem) => (
        <Failure error={problem} />
      ))}
      {first.value &&
        !all.length &&
        (query.text ? (
          <Empty icon="clock" title="Nothing found" text="No title or message has these words. Try fewer." />
        ) : (
          <Empty
            icon="clock"
            title="No conversations yet"
            text="What you and your agents say on this computer shows here."
          />
        ))}
      {query.cwd ? (
        <div class="list">
          <Rows members={all} />
        </div>
      ) : (
        folders.map((cwd) => <Glimpse key={cwd} cwd={cwd} members={all.filter((past) => past.cwd === cwd)} />)
      )}
      {pages.at(-1)?.length === PAGE && <More key={pages.length} load={loadMore} />}
    </main>
  );
}

function Glimpse({ cwd, members }: { cwd: string; members: PastConversation[] }) {
  return (
    <section aria-label={cwd}>
      <h2 class="caption project">
        <span class="line">{folderName(cwd)}</span>{' '}
        <small class="line path">
          <bdi>{cwd}</bdi>
        </small>
      </h2>
      <div class="list">
        <Rows members={members.slice(0, GLIMPSE)} />
        {members.length > GLIMPSE && (
          <button type="button" class="row all" onClick={() => push({ view: 'history', project: cwd })}>
            <span class="row-text line">All in {folderName(cwd)}</span>
            <Icon name="forward" />
          </button>
        )}
      </div>
    </section>
  );
}

function Rows({ members }: { members: PastConversation[] }) {
  const overview = useSurface().client.overview.value;
  const open = (past: PastConversation) => {
    const holder = overview?.sessions.find(
      (each) => each.conversation === past.id && isLive(each) && !each.can.outside,
    );
    if (holder) push({ session: holder.id });
    else openPast(past);
  };
  return (
    <>
      {members.map((past) => (
        <button key={past.id} type="button" class="row" onClick={() => open(past)}>
          <span class="row-text">
            <span class="line">{past.title}</span>{' '}
            <small class="line">
              {past.running && (
                <span class="running">
                  <span class="dot working" /> Running ·{' '}
                </span>
              )}
              {overview?.agents.find((each) => each.id === past.agent)?.label ?? past.agent} · {age(past.updatedAt)}
            </small>
          </span>
          <Icon name="forward" />
        </button>
      ))}
    </>
  );
}

/** Fetches the next page as it comes into view. */
function More({ load }: { load(): Promise<void> }) {
  const { run, busy, error } = useAction();
  const end = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      run(load);
    });
    if (end.current) observer.observe(end.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div class="stack" ref={end}>
      <Failure error={error} />
      <Button kind="quiet" disabled={busy} onClick={() => run(load)}>
        {busy ? 'Loading…' : 'Show more'}
      </Button>
    </div>
  );
}
