import { useState } from 'preact/hooks';
import { Failure, useAction } from '../ui/action';
import { Field } from '../ui/field';
import { Icon } from '../ui/icon';
import { pairByCode } from './connect';
import { Button } from './controls';
import { enter, land } from './entry';
import { machines } from './machines';

interface PairingProps {
  title?: string;
  /** Why the user is here, unless it is their first visit. */
  error?: string;
  retry?(): void;
}

export function Pairing({ title = 'Pair with your computer', error, retry }: PairingProps) {
  const [code, setCode] = useState('');
  const { run, busy, error: refusal } = useAction();
  const [known] = machines.value;
  const ready = !busy && code.trim() !== '';
  const submit = () => ready && run(() => pairByCode(code).then(land));
  return (
    <main class="pairing">
      <div class="welcome">
        <span class={error ? 'logo troubled' : 'logo'}>
          <Icon name={error ? 'alert' : 'baton'} />
        </span>
        <h1>{title}</h1>
        {error ? (
          <p role="alert">{error}</p>
        ) : (
          <p>
            In VS Code, run <b>Baton: Continue on phone</b> and scan the QR code with your camera.
          </p>
        )}
        {retry && (
          <Button kind="primary" onClick={retry}>
            Try again
          </Button>
        )}
        {known && <Button onClick={() => enter(known)}>Back to {known.name}</Button>}
      </div>
      <div class="stack">
        <small>Or type the code shown beside the QR code</small>
        <Field verbatim label="Pairing code" value={code} onInput={setCode} onSubmit={submit} />
        <Failure error={refusal} />
        <Button kind="primary" disabled={!ready} onClick={submit}>
          {busy ? 'Pairing…' : 'Pair'}
        </Button>
      </div>
    </main>
  );
}
