import { useEffect, useState } from 'preact/hooks';
import type { RouteInfo } from '../../src/protocol/commands';
import type { Route } from '../../src/protocol/overview';
import { Failure, useAction } from '../ui/action';
import { Field } from '../ui/field';
import { Icon } from '../ui/icon';
import { useSurface } from '../ui/surface';

interface RoutesProps {
  current: Route | undefined;
  busy: boolean;
  choose(choice: { route: Route; url?: string }): void;
  cancel?: () => void;
}

/** None is chosen for the user: whoever serves the app controls the machine. */
export function Routes({ current, busy, choose, cancel }: RoutesProps) {
  const { client, Button } = useSurface();
  const { run, error } = useAction();
  const [routes, setRoutes] = useState<RouteInfo[]>([]);
  const load = () => run(async () => setRoutes(await client.call('routes', {})));
  useEffect(load, []);
  return (
    <>
      <p class="lead">Choose how your phone reaches this computer. Every route is encrypted end to end.</p>
      {routes.map((info) => (
        <RouteCard
          key={info.route}
          info={info}
          inUse={info.route === current}
          busy={busy}
          choose={choose}
          recheck={load}
        />
      ))}
      <Failure error={error} />
      {(error || cancel) && (
        <div class="actions">
          {error && <Button onClick={load}>Try again</Button>}
          {cancel && <Button onClick={cancel}>Cancel</Button>}
        </div>
      )}
    </>
  );
}

type CardProps = Pick<RoutesProps, 'busy' | 'choose'> & { info: RouteInfo; inUse: boolean; recheck(): void };

function RouteCard({ info, inUse, busy, choose, recheck }: CardProps) {
  const { Button } = useSurface();
  const { route, unavailable } = info;
  const [address, setAddress] = useState(info.url ?? '');
  const url = route === 'url' ? address.trim() : undefined;
  const use = () => url !== '' && choose({ route, url });
  return (
    <div class="route" role="group" aria-label={info.label}>
      <h2>
        {info.label} {inUse && <small>In use</small>}
      </h2>
      <p>{info.description}</p>
      <ul class="facts">
        <Fact holds={info.awayFromHome} yes="Works away from home" no="Not away from home" />
        <Fact holds={info.push} yes="Allows push" no="No push" />
        <Fact holds={info.stableAddress} yes="Keeps its address" no="Its address can change" />
      </ul>
      <p class="note">
        <span>
          <b>You trust:</b> {info.trusts}
        </span>
      </p>
      {info.steps && (
        <ol class="steps-to-take">
          {info.steps.map((step) => (
            <li>{step}</li>
          ))}
        </ol>
      )}
      <div class="actions">
        {url !== undefined && (
          <Field
            label="Address"
            placeholder="https://baton.example.com"
            value={address}
            onInput={setAddress}
            onSubmit={use}
          />
        )}
        {unavailable ? (
          <>
            <p class="note unavailable">
              <Icon name="alert" />
              <span>{unavailable}</span>
            </p>
            <Button onClick={recheck}>Check again</Button>
          </>
        ) : (
          <Button kind="primary" disabled={busy || url === ''} onClick={use}>
            Use this route
          </Button>
        )}
      </div>
    </div>
  );
}

function Fact({ holds, yes, no }: { holds: boolean; yes: string; no: string }) {
  return (
    <li class={holds ? 'holds' : undefined}>
      <Icon name={holds ? 'check' : 'close'} /> {holds ? yes : no}
    </li>
  );
}
