import { useEffect, useState } from 'preact/hooks';
import { Failure, useAction } from '../ui/action';
import { useSurface } from '../ui/surface';
import { Button } from './controls';

/** Only a little shorter than the code lasts. The host's clock may differ from this one. */
const SHOWS_FOR = 290_000;

/** A short code with which the installed app, or another device, pairs. */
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
  return (
    <div class="stack invite">
      {code ? (
        <>
          <output aria-label="Pairing code">{code}</output>
          <small>Type it in Baton at {location.host}. It works once, for five minutes.</small>
        </>
      ) : (
        <Button disabled={busy} onClick={() => run(async () => setCode((await client.call('invite', {})).code))}>
          {label}
        </Button>
      )}
      <Failure error={error} />
    </div>
  );
}
