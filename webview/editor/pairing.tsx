import { useLayoutEffect, useState } from 'preact/hooks';
import type { Args } from '../../src/protocol/commands';
import type { Overview, Route } from '../../src/protocol/overview';
import type { PageSetup } from '../../src/protocol/webview';
import { Failure, useAction } from '../ui/action';
import { Icon } from '../ui/icon';
import { ConnectionBanner, Empty } from '../ui/states';
import { useSurface } from '../ui/surface';
import '../ui/ui.css';
import { Advice } from './advice';
import { Devices } from './devices';
import { mount } from './mount';
import { OfferView, type Offer } from './offer';
import { Routes } from './routes';
import './pairing.css';

const REMINDERS: Partial<Record<Route, string>> = {
  tailscale: 'The phone must be connected to Tailscale, with the same account.',
  relay: 'To add another machine, run “Baton: Add machine to your relay”.',
  tunnel: 'A public address. Its pairings end when you stop sharing, or when Baton stops.',
};

function Pairing({ session, forwarded, overview }: PageSetup & { overview: Overview }) {
  const { client, Button } = useSurface();
  const { sharing, devices } = overview;
  const { run, busy, error } = useAction();
  const [offer, setOffer] = useState<Offer>();
  const [choosing, setChoosing] = useState(false);
  const [tried, setTried] = useState<Route>();
  const stopping = useAction();

  const pair = (route: Omit<Args<'pair'>, 'session'>) =>
    run(async () => {
      setTried(route.route ?? sharing?.route);
      const known = devices.map(({ id }) => id);
      const made = await client.call('pair', { ...route, session });
      const url = forwarded && made.route === 'loopback' ? `${forwarded}/${new URL(made.url).hash}` : made.url;
      setOffer({ ...made, url, known });
      setChoosing(false);
    });
  const choose: typeof pair = (route) => {
    setChoosing(true);
    pair(route);
  };
  useLayoutEffect(() => void (sharing && pair({})), []);

  // An offer is void once its route has closed.
  const shown = offer && (offer.route === 'loopback' || offer.route === sharing?.route) ? offer : undefined;
  // In the list of routes, a failure stands beside its route.
  const failure = (shown && !choosing && error) || (!sharing && stopping.error);
  const reminder = sharing && REMINDERS[sharing.route];
  const name = overview.sessions.find(({ id }) => id === session)?.name;
  const closes =
    sharing?.closesAt &&
    new Date(sharing.closesAt).toLocaleString([], { weekday: 'long', hour: 'numeric', minute: 'numeric' });
  return (
    <main class="pairing">
      <h1>Continue on phone</h1>
      {forwarded && (
        <p class="lead">Baton runs on {overview.machine}. The routes lead there, and “This Wi-Fi” is its network.</p>
      )}
      {shown && !choosing ? (
        <OfferView offer={shown} devices={devices} session={name} renew={() => pair({ route: shown.route })} />
      ) : sharing && busy && !choosing ? (
        <Empty icon="spinner" title="Checking the route…" />
      ) : (
        <Routes
          current={sharing?.route}
          attempt={{ route: tried, busy, error }}
          choose={choose}
          cancel={shown && (() => setChoosing(false))}
        />
      )}
      {shown?.note && !choosing && (
        <p class="note">
          <Icon name="alert" />
          <span>{shown.note}</span>
        </p>
      )}
      <Failure error={failure && <Advice text={failure} />} />
      {(sharing || (shown && !choosing)) && (
        <section aria-label="Route">
          <h2>Route</h2>
          <div class="row">
            <p>
              {sharing ? `Shared at ${sharing.url}` : 'Only this computer can connect.'}
              {reminder && <small>{reminder}</small>}
              {closes && (
                <small>Open to everyone on this network. It closes on {closes}, and its pairings end with it.</small>
              )}
            </p>
            {shown && !choosing && <Button onClick={() => setChoosing(true)}>Change route</Button>}
            {sharing && (
              <Button onClick={() => stopping.run(() => client.call('stopSharing', {}))}>Stop sharing</Button>
            )}
          </div>
        </section>
      )}
      <Devices devices={devices} />
    </main>
  );
}

/** A host that comes back has forgotten its codes, so the page starts over with it. */
function Page(setup: PageSetup) {
  const { client } = useSurface();
  const { state } = client.link.value;
  const overview = client.overview.value;
  return (
    <>
      <ConnectionBanner />
      {state === 'connecting' && <Empty icon="spinner" title="Connecting…" />}
      {state === 'online' && overview && <Pairing {...setup} overview={overview} />}
    </>
  );
}

// Each time that the command is run, the page starts over.
let runs = 0;
mount((setup) => <Page key={++runs} {...setup} />);
