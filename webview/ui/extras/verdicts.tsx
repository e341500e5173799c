import { signal, type Signal } from '@preact/signals';
import { useEffect, useState } from 'preact/hooks';
import type { Client } from '../../../src/client/client';
import type { Session } from '../../../src/protocol/overview';
import { oneLine, reveal } from '../../../src/protocol/text';
import {
  errorsText,
  filesText,
  fixPrompt,
  isBad,
  isPending,
  testText,
  type Verdict,
} from '../../../src/protocol/verdict';
import { Failure, useAction } from '../action';
import { FileLink } from '../file-link';
import { Icon, type IconName } from '../icon';
import { useSurface } from '../surface';
import './verdicts.css';

const PREVIEW = 3;
const TEST_ICONS = { running: 'spinner', passed: 'check', failed: 'alert', unknown: 'denied' } as const;

type Known = Signal<{ verdicts: Verdict[]; revision?: number }>;
const stores = new WeakMap<Client, Map<string, Known>>();

function knownOf(client: Client, session: string): Known {
  const store = stores.get(client) ?? new Map<string, Known>();
  const known = store.get(session) ?? signal({ verdicts: [] });
  stores.set(client, store.set(session, known));
  return known;
}

/** Fetches a session's verdicts, and then those that change. */
export function FollowVerdicts({ session: { id, verdict } }: { session: Session }) {
  const { client } = useSurface();
  const online = client.link.value.state === 'online';
  useEffect(() => {
    const known = knownOf(client, id);
    // Another host may answer next, and it knows which of them will never end.
    if (!online) return void (known.value = { verdicts: known.peek().verdicts });
    client.call('verdicts', { session: id, since: known.peek().revision }).then(
      ({ verdicts, revision }) => {
        if (revision < (known.peek().revision ?? 0)) return;
        const all = new Map([...known.peek().verdicts, ...verdicts].map((each) => [each.turn, each]));
        known.value = { verdicts: [...all.values()], revision };
      },
      // The link is gone, or the session.
      () => {},
    );
  }, [client, id, online, verdict?.revision]);
  return null;
}

/** The cards that follow the items of one turn. */
export function Verdicts({ session, turn }: { session: string; turn: string }) {
  const { verdicts } = knownOf(useSurface().client, session).value;
  const card = (verdict: Verdict) => (
    <Card key={verdict.turn} session={session} verdict={verdict} newest={verdict === verdicts.at(-1)} />
  );
  return <>{verdicts.filter(({ after }) => after === turn).map(card)}</>;
}

function Line({ icon, text, reason }: { icon: IconName; text: string; reason?: string }) {
  return (
    <p class={`note finding of-${icon}`}>
      <Icon name={icon} />
      <span>
        <b>{text.charAt(0).toUpperCase() + text.slice(1)}</b> {reason && <small>{reason}</small>}
      </span>
    </p>
  );
}

function iconOf({ checking, checked, unchecked, fresh, unsure }: Verdict): IconName {
  if (checking) return 'spinner';
  return fresh || unsure ? 'alert' : checked && !unchecked ? 'check' : 'denied';
}

function Card({ session, verdict, newest }: { session: string; verdict: Verdict; newest: boolean }) {
  const { client, Button, openChanges } = useSurface();
  const { run, busy, error } = useAction();
  const [whole, setWhole] = useState(false);
  const [sent, setSent] = useState<Verdict>();
  const { turn, files, errors, test, reason } = verdict;
  const shown = whole || errors.length <= PREVIEW + 1 ? errors : errors.slice(0, PREVIEW);
  const can = client.overview.value?.sessions.find(({ id }) => id === session)?.can.prompt;
  const fixable = newest && can && (errors.length > 0 || isBad(verdict));
  const send = () =>
    run(() => client.post('prompt', { session, text: fixPrompt(verdict) }).then(() => setSent(verdict)));
  return (
    <article class="verdict" aria-label="Verdict" aria-busy={isPending(verdict)}>
      <h3>{filesText(verdict)}</h3>
      <Line icon={iconOf(verdict)} text={errorsText(verdict)} reason={reason} />
      {shown.map(({ path, line, message, unsure }) => (
        <p class="fault">
          <FileLink path={path} line={line}>
            <code>{reveal(`${path}:${line}`)}</code>
          </FileLink>{' '}
          {oneLine(message, 300)} {unsure && <small>May be older.</small>}
        </p>
      ))}
      {shown !== errors && (
        <Button kind="quiet" onClick={() => setWhole(true)}>
          {`Show ${errors.length - PREVIEW} more`}
        </Button>
      )}
      {test && (
        <Line
          icon={TEST_ICONS[test.state]}
          text={testText(test)}
          reason={test.exitCode ? `Exit code ${test.exitCode}.` : test.reason}
        />
      )}
      {test?.output && <pre class="block">{test.output.trimEnd().split('\n').slice(-6).join('\n').slice(-600)}</pre>}
      <Failure error={error} />
      <div class="verdict-actions">
        {fixable && (
          <Button kind="primary" disabled={busy || sent === verdict} onClick={send}>
            {sent === verdict ? 'Sent to the agent' : 'Ask agent to fix'}
          </Button>
        )}
        {files !== null && <Button onClick={() => openChanges(session, turn)}>Review or undo</Button>}
      </div>
    </article>
  );
}
