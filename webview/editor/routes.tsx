import { useEffect, useState } from 'preact/hooks';
import { isReady } from '../../src/client/routes';
import type { RouteInfo } from '../../src/protocol/commands';
import type { Route } from '../../src/protocol/overview';
import { Failure, useAction } from '../ui/action';
import { Field } from '../ui/field';
import { Icon } from '../ui/icon';
import { Empty } from '../ui/states';
import { useSurface } from '../ui/surface';
import { Advice } from './advice';

interface RoutesProps {
  current: Route | undefined;
  /** The route that was last chosen, and how that went. */
  attempt: { route: Route | undefined; busy: boolean; error?: string };
  choose(choice: { route: Route; url?: string; invite?: string }): void;
  cancel?: () => void;
}

/** None is chosen for the user: whoever serves the app controls the machine. */
export function Routes({ current, attempt, choose, cancel }: RoutesProps) {
  const { client, Button } = useSurface();
  const { run, busy, error } = useAction();
  const [routes, setRoutes] = useState<RouteInfo[]>([]);
  // They are sorted only once, so that a card stays in its place while the user sets it up.
  const load = () =>
    run(async () => {
      const found = await client.call('routes', {});
      const place = (info: RouteInfo) =>
        routes.length ? routes.findIndex(({ route }) => route === info.route) : Number(!isReady(info));
      setRoutes(found.sort((a, b) => place(a) - place(b)));
    });
  useEffect(load, []);
  return (
    <>
      <p class="lead">Choose how your phone reaches this computer. Every route is encrypted end to end.</p>
      {busy && !routes.length && <Empty icon="spinner" title="Looking for routes…" />}
      {routes.map((info) => (
        <RouteCard
          key={info.route}
          info={info}
          inUse={info.route === current}
          attempt={attempt}
          checking={busy}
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

type CardProps = Pick<RoutesProps, 'attempt' | 'choose'> & {
  info: RouteInfo;
  inUse: boolean;
  checking: boolean;
  recheck(): void;
};

function RouteCard({ info, inUse, attempt, checking, choose, recheck }: CardProps) {
  const { Button } = useSurface();
  const { route, unavailable, steps } = info;
  const { busy, error }: Partial<typeof attempt> = attempt.route === route ? attempt : {};
  const [address, setAddress] = useState(info.url ?? '');
  const url = route === 'url' ? address.trim() : undefined;
  const invite = route === 'relay' && unavailable ? address.trim() : undefined;
  const blocked = unavailable && invite === undefined;
  const missing = url === '' || invite === '';
  const use = () => missing || choose({ route, url, invite });
  return (
    <div class="route" role="group" aria-label={info.label}>
      <h2>
        {info.label} {inUse && <small>In use</small>}
      </h2>
      <p>{info.description}</p>
      <ul class="facts">
        <Fact holds={info.awayFromHome} yes="Works away from home" no="Local only" />
        <Fact holds={info.push} yes="Allows push" no="No push" />
        <Fact holds={info.stableAddress} yes="Keeps its address" no="Its address can change" />
      </ul>
      <p class="note">
        <span>
          <b>You trust:</b> {info.trusts}
        </span>
      </p>
      {unavailable && (
        <p class="note unavailable">
          <Icon name="alert" />
          <Advice text={unavailable} />
        </p>
      )}
      {steps && (
        <ol>
          {steps.map((step) => (
            <li key={step}>
              <Advice text={step} />
            </li>
          ))}
        </ol>
      )}
      {!blocked && <Failure error={error && <Advice text={error} />} />}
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
        {invite !== undefined && (
          <Field
            label="Invite"
            placeholder="baton relay join baton:…"
            value={address}
            onInput={setAddress}
            onSubmit={use}
          />
        )}
        {blocked ? (
          <Button disabled={checking} onClick={recheck}>
            Check again
          </Button>
        ) : (
          <Button kind="primary" disabled={attempt.busy || missing} onClick={use}>
            {busy ? 'Opening…' : invite === undefined ? 'Use this route' : 'Join'}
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
