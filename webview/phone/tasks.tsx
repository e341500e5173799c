import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/protocol/errors';
import type { TaskState } from '../../src/protocol/verdict';
import { Failure, useAction } from '../ui/action';
import { Glyph, Icon } from '../ui/icon';
import { Empty } from '../ui/states';
import { useSurface } from '../ui/surface';
import { Button } from './controls';
import { useRead } from './read';
import { Sheet } from './sheet';
import { Unanswered } from './view';
import './tasks.css';

/** UTF-16 units of output that the page holds. */
const SHOWN = 100_000;
const ICONS = { running: 'spinner', passed: 'check', failed: 'alert', unknown: 'stop' } as const;

const wordsFor = ({ state, exitCode, reason }: TaskState) =>
  state === 'running' ? 'Running…' : (reason ?? `${exitCode ? 'Failed' : 'Done'}: exit code ${exitCode}`);

/** The tasks that the editor lists for a session's folder. */
export function Tasks({ session }: { session: string }) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  const [open, setOpen] = useState<{ name: string; runs: number }>();
  const read = useRead('tasks', { session });
  const show = (name: string) => setOpen({ name, runs: (open?.runs ?? 0) + 1 });
  const start = (name: string) => run(() => client.call('runTask', { session, name }).then(() => show(name)));

  if (open) {
    const { name, runs } = open;
    return (
      <Sheet title={name}>
        <Output
          key={runs}
          {...{ session, name, busy }}
          again={() => start(name)}
          back={() => (setOpen(undefined), read.retry())}
        />
        <Failure error={error} />
      </Sheet>
    );
  }
  return (
    <Sheet title="Tasks">
      {!read.value && <Unanswered read={read} title="Asking the editor…" failed="No tasks to show" />}
      {read.value?.length === 0 && (
        <Empty icon="terminal" title="No tasks" text="Add some with “Tasks: Configure Task” in VS Code." />
      )}
      <div class="list">
        {read.value?.map(({ name, detail, last }) => (
          <div class="row task">
            <span class="row-text">
              <span class="line">{name}</span>
              <small class="line">{last ? wordsFor(last) : detail}</small>
            </span>
            {last && (
              <Button kind="quiet" label={`Output of ${name}`} onClick={() => show(name)}>
                <Icon name="terminal" />
              </Button>
            )}
            <Button label={`Run ${name}`} disabled={busy || last?.state === 'running'} onClick={() => start(name)}>
              <Glyph name="play" path="M8.5 5.5l10 6.5-10 6.5z" />
            </Button>
          </div>
        ))}
      </div>
      <Failure error={error} />
    </Sheet>
  );
}

interface OutputProps {
  session: string;
  name: string;
  busy: boolean;
  again(): void;
  back(): void;
}

function Output({ session, name, busy, again, back }: OutputProps) {
  const { client } = useSurface();
  const stopping = useAction();
  const [seen, setSeen] = useState({ status: { name, state: 'running' } as TaskState, text: '', from: 0 });
  const { status, text } = seen;
  const running = status.state === 'running';
  const online = client.link.value.state === 'online';
  useEffect(() => {
    if (!online || !running) return;
    let wanted = true;
    client.call('taskOutput', { session, name, from: seen.from }).then(
      ({ output, next, ...now }) => wanted && setSeen({ status: now, text: (text + output).slice(-SHOWN), from: next }),
      (error) => {
        if (wanted && client.current.peek())
          setSeen({ ...seen, status: { name, state: 'unknown', reason: messageOf(error) } });
      },
    );
    return () => void (wanted = false);
  }, [seen, online]);

  const box = useRef<HTMLPreElement>(null);
  // Measured before the new text is in the page.
  const atEnd = !box.current || box.current.scrollHeight - box.current.scrollTop - box.current.clientHeight < 24;
  useLayoutEffect(() => void (atEnd && box.current?.scrollTo(0, box.current.scrollHeight)), [text]);

  return (
    <>
      <pre class="block task-output" ref={box} role="log" aria-label="Output" tabIndex={0}>
        {text || (running ? '' : 'No output came.')}
      </pre>
      <p class={`note task-${status.state}`} role="status">
        <Icon name={ICONS[status.state]} />
        <span>{running && !online ? 'Offline. The task goes on at your computer.' : wordsFor(status)}</span>
      </p>
      <Failure error={stopping.error} />
      <div class="buttons">
        <Button onClick={back}>All tasks</Button>
        {running ? (
          <Button onClick={() => stopping.run(() => client.call('stopTask', { session, name }))}>Stop</Button>
        ) : (
          <Button kind="primary" disabled={busy} onClick={again}>
            Run again
          </Button>
        )}
      </div>
    </>
  );
}
