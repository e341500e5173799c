import { useState } from 'preact/hooks';
import { Failure, useAction, withCode } from '../ui/action';
import { Field } from '../ui/field';
import { Icon } from '../ui/icon';
import { Button } from './controls';
import { enter, land, openLink } from './entry';
import { lazy } from './lazy';
import { machines } from './machines';
import { installed, onIos } from './notifications';
import { pairByCode } from './other-links';
import './pairing.css';

const Scanner = lazy(async () => (await import('./scanner')).Scanner);

interface PairingProps {
  title?: string;
  /** Why the user is here, unless it is their first visit. */
  error?: string;
}

export function Pairing({ title = 'Pair with your computer', error }: PairingProps) {
  const [code, setCode] = useState('');
  const { run, busy, error: refusal } = useAction();
  const [scanning, setScanning] = useState(false);
  const [known] = machines.value;
  const ready = !busy && code.trim() !== '';
  const submit = () => ready && run(() => pairByCode(code).then(land));
  return (
    <main class="pairing">
      <div class="welcome">
        {!scanning && (
          <span class={error ? 'logo troubled' : 'logo'}>
            <Icon name={error ? 'alert' : 'baton'} />
          </span>
        )}
        <h1>{title}</h1>
        {error ? (
          <p role="alert">{withCode(error)}</p>
        ) : (
          <p>
            In VS Code, run <b>Baton: Continue on phone</b>, or <b>baton pair</b> in a terminal. Then scan the QR code.
          </p>
        )}
        {scanning && <Scanner onLink={openLink} />}
        {navigator.mediaDevices && (
          <Button kind={scanning || code ? 'secondary' : 'primary'} onClick={() => setScanning(!scanning)}>
            {scanning ? 'Stop scanning' : 'Scan QR code'}
          </Button>
        )}
        {isSecureContext && onIos() && !scanning && (
          <small>
            {installed()
              ? 'Already paired in Safari? Its Baton tab shows a code for this app, under Settings.'
              : 'For notifications, first tap Share, then Add to Home Screen, and pair in that app.'}
          </small>
        )}
        {known && <Button onClick={() => enter(known)}>Back to {known.name}</Button>}
      </div>
      <div class="stack">
        <small>{known && !error ? 'Or paste the link from baton pair' : 'Or enter the code or the link'}</small>
        <Field verbatim label="Pairing code" value={code} onInput={setCode} onSubmit={submit} />
        <Failure error={refusal} />
        <Button kind={code ? 'primary' : 'secondary'} disabled={!ready} onClick={submit}>
          {busy ? 'Pairing…' : 'Pair'}
        </Button>
      </div>
    </main>
  );
}
