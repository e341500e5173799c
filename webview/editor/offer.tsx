import { useEffect, useMemo, useState } from 'preact/hooks';
import { create } from 'qrcode';
import type { Pairing } from '../../src/protocol/commands';
import type { Device } from '../../src/protocol/overview';
import { Empty } from '../ui/states';
import { useSurface } from '../ui/surface';
import { tell } from './extension';

/** `known` holds the devices from before it was made: a new one has used it up. */
export type Offer = Pairing & { known: string[] };

/** The white margin that a scanner needs, in modules. */
const QUIET = 4;

function QR({ text }: { text: string }) {
  const { size, path } = useMemo(() => {
    const { size, data } = create(text).modules;
    const squares = Array.from(data, (dark, at) => (dark ? `M${at % size} ${Math.floor(at / size)}h1v1h-1z` : ''));
    return { size: size + 2 * QUIET, path: squares.join('') };
  }, [text]);
  return (
    <svg class="qr" role="img" aria-label="QR code" viewBox={`${-QUIET} ${-QUIET} ${size} ${size}`}>
      <path d={path} />
    </svg>
  );
}

function useSecondsUntil(time: number): number {
  const [, tick] = useState(0);
  const left = Math.max(0, Math.ceil((time - Date.now()) / 1000));
  const over = !left;
  useEffect(() => {
    if (over) return;
    const timer = setInterval(() => tick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [over]);
  return left;
}

interface OfferProps {
  offer: Offer;
  devices: Device[];
  /** The name of the session that the phone lands in. */
  session: string | undefined;
  renew(): void;
}

/** A code is renewed only by a click, so that an unattended screen shows none that works. */
export function OfferView({ offer, devices, session, renew }: OfferProps) {
  const { Button } = useSurface();
  const left = useSecondsUntil(offer.expiresAt);
  const [copied, setCopied] = useState<string>();
  // Revoking the device that used the code does not bring the code back.
  const taker = useMemo((): { name?: string } => ({}), [offer]);
  const device = devices.find(({ id }) => !offer.known.includes(id));
  taker.name ??= device?.name;

  if (device || taker.name !== undefined || !left) {
    const cause = left ? 'This code has been used' : 'This code has expired';
    return (
      <div class="offer spent" role="status">
        {device ? (
          <Empty
            icon="check"
            title={`${device.name} is paired`}
            text="It connects by itself from now on. You can close this tab."
          >
            <Button onClick={renew}>Pair another device</Button>
          </Empty>
        ) : (
          <Empty icon="clock" title={cause} text="Each code works once, for five minutes.">
            <Button kind="primary" onClick={renew}>
              New code
            </Button>
          </Empty>
        )}
      </div>
    );
  }
  const copy = () => {
    tell({ t: 'copy', text: offer.url });
    setCopied(offer.url);
  };
  const local = offer.route === 'loopback';
  return (
    <div class="offer">
      <QR text={offer.url} />
      <div class="ways">
        <h2>{local ? 'Open the link on this computer' : 'Scan with your phone’s camera'}</h2>
        <p>
          {session ? `It opens the session “${session}”. ` : ''}Whoever uses this code can run anything that you can, so
          show it to no one else.
        </p>
        {offer.route !== 'relay' && (
          <p>
            Or go to <b>{new URL(offer.url).origin}</b> and type
            <output aria-label="Pairing code">{offer.code}</output>
          </p>
        )}
        <div class="actions">
          <Button onClick={copy}>{copied === offer.url ? 'Copied' : 'Copy link'}</Button>
          <Button onClick={renew}>New code</Button>
          <a href={offer.url}>Open in browser</a>
        </div>
        <p class="note" role="timer">
          Works once. Expires in {Math.floor(left / 60)}:{`${left % 60}`.padStart(2, '0')}.
        </p>
      </div>
    </div>
  );
}
