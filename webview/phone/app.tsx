import { effect } from '@preact/signals';
import { useEffect, useMemo } from 'preact/hooks';
import type { Client } from '../../src/client/client';
import { REVOKED } from '../../src/seal/greeting';
import { Icon } from '../ui/icon';
import { Empty } from '../ui/states';
import { SurfaceContext, type Surface } from '../ui/surface';
import { present } from './clock';
import { Button } from './controls';
import { enter, stage } from './entry';
import { Home } from './home';
import { lazy } from './lazy';
import { databaseOf, findMachine, machines, storageOf, type Machine } from './machines';
import { push, replace, route } from './route';
import { SessionScreen, tabOf } from './session';
import { SetUpBanner } from './set-up';
import { wide } from './viewport';

// A pairing may end with its route, and then nothing more can be fetched.
const Pairing = lazy(
  async () => (await import('./pairing')).Pairing,
  ({ title, error }) =>
    title ? (
      <div class="empty" role="alert">
        <Empty icon="alert" title={title} text={error} />
      </div>
    ) : null,
);
const Settings = lazy(async () => (await import('./settings')).Settings);

const FleetHome = lazy(async () => (await import('./fleet/home')).FleetHome);

const VIEWS = new Map([
  ['history', lazy(async () => (await import('./history')).History)],
  ['agents', lazy(async () => (await import('./agents')).Agents)],
]);

/** It holds until the next start, so that a machine which ends its pairing can still say so. */
let several = false;

export function App() {
  several ||= machines.value.length > 1;
  useEffect(() => void (several && import('./fleet/members').catch(() => {})), [several]);
  const now = stage.value;
  const [known] = machines.value;
  return (
    <div class="app">
      {!isSecureContext && (
        <div class="banner insecure" role="note">
          <Icon name="unlocked" />
          <span>Plain HTTP. Use it only on a network you trust.</span>
        </div>
      )}
      {now.name === 'pairing' && <Empty icon="spinner" title="Pairing…" />}
      {now.name === 'unpaired' &&
        (now.retry ? (
          <Empty icon="alert" title="Pairing failed" text={now.error}>
            <Button kind="primary" onClick={now.retry}>
              Try again
            </Button>
            {known && (
              <Button kind="quiet" onClick={() => enter(known)}>
                Cancel
              </Button>
            )}
          </Empty>
        ) : (
          <Pairing title={now.error && 'Pairing failed'} error={now.error} />
        ))}
      {now.name === 'paired' && <Connected key={now.client} machine={now.machine} client={now.client} />}
    </div>
  );
}

function Connected({ machine, client }: { machine: Machine; client: Client }) {
  const surface = useMemo(() => surfaceOf(machine, client), [machine, client]);
  useEffect(() => effect(() => reportPresence(client)), [client]);
  const link = client.link.value;
  const { session, sheet, view = '' } = route.value;
  const View = VIEWS.get(view);

  if (!several && link.state === 'refused' && link.code === REVOKED) {
    return <Pairing title="Pair again" error={link.message} />;
  }
  if (!several && link.state === 'refused') {
    return (
      <Empty icon="alert" title="Baton cannot connect" text={link.message}>
        <Button kind="primary" onClick={() => location.reload()}>
          Reload
        </Button>
      </Empty>
    );
  }
  return (
    <SurfaceContext.Provider value={surface}>
      <SetUpBanner machine={machine} invites={!!session && !wide.value} />
      <div class="columns">
        {(wide.value || !(session || View)) && (
          <div key="list" class={wide.value ? 'side' : undefined}>
            {several ? <FleetHome /> : <Home machine={machine} />}
          </div>
        )}
        {(wide.value || session || View) && (
          <div key="session">
            {session ? (
              <SessionScreen key={session} id={session} machine={machine} />
            ) : View ? (
              <View />
            ) : (
              <Empty icon="chat" title="No session is open" text="Pick one from the list, or start a new one." />
            )}
          </div>
        )}
      </div>
      {sheet === 'settings' && <Settings machine={machine} />}
    </SurfaceContext.Provider>
  );
}

function reportPresence(client: Client): void {
  const overview = client.overview.value;
  const active = present.value;
  const session = overview?.sessions.find(({ id }) => id === route.value.session);
  const showing = (tab: string) =>
    active && session && !route.value.page && tabOf(session, overview) === tab ? [session.id] : [];
  client.setPresence({ active, chats: showing('chat'), terminals: showing('terminal') });
}

export function surfaceOf(machine: Machine, client: Client): Surface {
  const storage = storageOf(machine);
  return {
    client,
    Button,
    enterSends: matchMedia('(hover: hover) and (pointer: fine)').matches,
    openTerminal: (session) => (route.peek().session ? replace : push)({ session, tab: 'terminal' }),
    openChat: (session) => replace({ session }),
    openChanges: (session, step) => replace({ session, tab: 'changes', step }),
    database: databaseOf(machine),
    drafts: {
      get: (session) => storage.get<string>(`draft/${session}`) ?? '',
      set(session, text) {
        try {
          // An upload can end after its machine was forgotten.
          if (text && findMachine(machine.hostKey)) storage.set(`draft/${session}`, text);
          else storage.remove(`draft/${session}`);
        } catch {
          // The text is still in the composer, and sending it reports the full storage.
        }
      },
    },
  };
}
