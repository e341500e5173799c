import { useLayoutEffect, useState } from 'preact/hooks';
import type { Args } from '../../src/protocol/commands';
import type { Overview } from '../../src/protocol/overview';
import { Failure, useAction } from '../ui/action';
import { ConnectionBanner, Empty } from '../ui/states';
import { useSurface } from '../ui/surface';
import '../ui/ui.css';
import { Devices } from './devices';
import { mount } from './mount';
import { OfferView, type Offer } from './offer';
import { Routes } from './routes';
import './pairing.css';

function Pairing({ session, overview }: { session: string | undefined; overview: Overview }) {
  const { client, Button } = useSurface();
  const { sharing, devices } = overview;
  const { run, busy, error } = useAction();
  const [offer, setOffer] = useState<Offer>();
  const [choosing, setChoosing] = useState(false);

  const pair = (route: Omit<Args<'pair'>, 'session'>) =>
    run(async () => {
      const known = devices.map(({ id }) => id);
      setOffer({ ...(await client.call('pair', { ...route, session })), known });
      setChoosing(false);
    });
  useLayoutEffect(() => void (sharing && pair({})), []);

  // An offer is void once its route has closed.
  const shown = offer && (offer.route === 'loopback' || offer.route === sharing?.route) ? offer : undefined;
  const name = overview.sessions.find(({ id }) => id === session)?.name;
  const closes =
    sharing?.closesAt &&
    new Date(sharing.closesAt).toLocaleString([], { weekday: 'long', hour: 'numeric', minute: 'numeric' });
  return (
    <main class="pairing">
      <h1>Continue on phone</h1>
      {shown && !choosing ? (
        <OfferView offer={shown} devices={devices} session={name} renew={() => pair({ route: shown.route })} />
      ) : (
        (choosing || !sharing || !busy) && (
          <Routes current={sharing?.route} busy={busy} choose={pair} cancel={shown && (() => setChoosing(false))} />
        )
      )}
      <Failure error={error} />
      {(sharing || (shown && !choosing)) && (
        <section aria-label="Route">
          <h2>Route</h2>
          <div class="row">
            <p>
              {sharing ? `Shared at ${sharing.url}` : 'Only this computer can connect.'}
              {closes && (
                <small>Open to everyone on this network. It closes on {closes}, and its pairings end with it.</small>
              )}
            </p>
            {shown && !choosing && <Button onClick={() => setChoosing(true)}>Change route</Button>}
            {sharing && <Button onClick={() => run(() => client.call('stopSharing', {}))}>Stop sharing</Button>}
          </div>
        </section>
      )}
      <Devices devices={devices} />
    </main>
  );
}

/** A host that comes back has forgotten its codes, so the page starts over with it. */
function Page({ session }: { session: string | undefined }) {
  const { client } = useSurface();
  const { state } = client.link.value;
  const overview = client.overview.value;
  return (
    <>
      <ConnectionBanner />
      {state === 'connecting' && <Empty icon="spinner" title="Connecting…" />}
      {state === 'online' && overview && <Pairing session={session} overview={overview} />}
    </>
  );
}

mount((session) => <Page session={session} />);
