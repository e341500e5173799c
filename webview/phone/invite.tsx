import { useEffect, useState } from 'preact/hooks';
import { makeLink } from '../../src/seal/link';
import { Failure, useAction } from '../ui/action';
import { CodeBlock } from '../ui/code';
import { useSurface } from '../ui/surface';
import { Button } from './controls';
import { stage } from './entry';
import { findMachine } from './machines';

/** Only a little shorter than the code lasts. The host's clock may differ from this one. */
const SHOWS_FOR = 290_000;

/** A `ref` for what unfolds at a tap, perhaps below the screen's edge. */
export const intoView = (element: HTMLElement | null): void =>
  queueMicrotask(() => element?.scrollIntoView({ block: 'nearest' }));

/** A short code with which the installed app, or another device, pairs. It is a link unless this machine serves the app. */
export function Invite({ label }: { label: string }) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  const [code, setCode] = useState<string>();
  const paired = Math.max(...(client.overview.value?.devices.map(({ pairedAt }) => pairedAt) ?? []));
  useEffect(() => setCode(undefined), [paired]);
  useEffect(() => {
    const timer = setTimeout(() => setCode(undefined), SHOWS_FOR);
    return () => clearTimeout(timer);
  }, [code]);
  const invite = async () => {
    const { code, secret } = await client.call('invite', {});
    const now = stage.peek();
    const machine = now.name === 'paired' ? findMachine(now.machine.hostKey) : undefined;
    const elsewhere = machine && (machine.relay || machine.origin !== location.origin);
    setCode(elsewhere ? makeLink({ ...machine, secret }) : code);
  };
  return (
    <div class="stack invite">
      {code?.includes('://') ? (
        <>
          <CodeBlock text={code} />
          <small ref={intoView}>Paste this link as the code in the other app. It works once, for five minutes.</small>
        </>
      ) : code ? (
        <>
          <output aria-label="Pairing code">{code}</output>
          <small ref={intoView}>Type it in Baton at {location.host}. It works once, for five minutes.</small>
        </>
      ) : (
        <Button disabled={busy} onClick={() => run(invite)}>
          {label}
        </Button>
      )}
      <Failure error={error} />
    </div>
  );
}
