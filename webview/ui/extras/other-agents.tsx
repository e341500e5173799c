import { useEffect, useState } from 'preact/hooks';
import { NO_SUCCESSOR, successorsOf } from '../../../src/client/successors';
import type { Diagnosis } from '../../../src/protocol/commands';
import type { Session } from '../../../src/protocol/overview';
import { Failure, useAction } from '../action';
import { useSurface } from '../surface';

const TAKES_OVER =
  'The agent that you choose starts in the same folder with a digest of this conversation. This session stops.';

/** A button for each installed agent or profile that can take a session's work over. */
export function OtherAgents({ session, onStarted }: { session: Session; onStarted(id: string): void }) {
  const { client, Button } = useSurface();
  const { run, busy, error } = useAction();
  const [found, setFound] = useState<Diagnosis[]>();
  useEffect(() => run(async () => setFound((await client.call('doctor', { quick: true })).agents)), []);
  const choices = successorsOf(session, client.overview.value?.agents ?? [], found ?? []);
  const disabled = busy || client.link.value.state !== 'online';
  return (
    <>
      {found && <p>{choices.length ? TAKES_OVER : NO_SUCCESSOR}</p>}
      {choices.map(({ label, ...choice }) => (
        <Button
          key={label}
          disabled={disabled}
          onClick={() =>
            run(async () => onStarted((await client.post('switchAgent', { session: session.id, ...choice })).id))
          }
        >
          {label}
        </Button>
      ))}
      <Failure error={error} />
    </>
  );
}
