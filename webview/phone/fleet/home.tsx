// The first screen of a phone that is paired with several machines.
import { batch, signal } from '@preact/signals';
import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { needsYou } from '../../../src/protocol/push';
import { Failure } from '../../ui/action';
import { Icon } from '../../ui/icon';
import { SurfaceContext, useSurface } from '../../ui/surface';
import { surfaceOf } from '../app';
import { arrive, Button } from '../controls';
import { enter } from '../entry';
import { Orphans, Sessions, Toolbar } from '../home';
import { lazy } from '../lazy';
import { ResumeAll } from '../resume-all';
import { push, replace, route, type Route } from '../route';
import { Sheet } from '../sheet';
import { MachineList, RelayFaults, stateOf } from './list';
import { bringToFront, members, memberWith, nameOf, sessionsOf, type Member } from './members';

const NewSession = lazy(async () => (await import('../new-session')).NewSession);

/** Where the toolbar leads, once a machine is chosen. */
const wish = signal<Route>({ sheet: 'new' });

function ask(next: Route): void {
  wish.value = next;
  push({ ...route.peek(), sheet: 'machine' });
}

/** What is inside acts on this machine. */
function On({ member: { machine, client }, children }: { member: Member; children: ComponentChildren }) {
  const surface = useMemo(() => surfaceOf(machine, client), [machine, client]);
  return <SurfaceContext.Provider value={surface}>{children}</SurfaceContext.Provider>;
}

function around(session: string, card: ComponentChildren) {
  const member = memberWith(session);
  return member && <On member={member}>{card}</On>;
}

export function FleetHome() {
  const front = useSurface().client.overview.value;
  const all = members.value;
  const online = all.filter(({ client }) => client.current.value).length;
  const sessions = all.flatMap((member) => {
    const machine = nameOf(member) + (member.client.current.value ? '' : ' (offline)');
    // An answer goes by the session's id, so no machine may show a card under another's.
    const own = sessionsOf(member).filter(({ id }) => memberWith(id)?.client === member.client);
    return member.client.link.value.state === 'refused' ? [] : own.map((each) => ({ ...each, machine }));
  });
  const waiting = sessions.filter(needsYou).length;
  const calm = online ? 'Nothing needs you' : 'Offline';
  const { session, view, sheet } = route.value;
  const Part = (session ?? view) ? 'aside' : 'main';
  return (
    <>
      <Part class="home">
        <header>
          <small class="line" role="status">
            {online} of {all.length} {all.length === 1 ? 'machine' : 'machines'} online
          </small>
          <h1 tabIndex={-1} ref={arrive} aria-live="polite">
            {waiting ? `${waiting} ${waiting > 1 ? 'sessions need' : 'session needs'} you` : calm}
          </h1>
          <Button kind="quiet" label="Settings" onClick={() => ask({ ...route.peek(), sheet: 'settings' })}>
            <Icon name="settings" />
          </Button>
        </header>
        <RelayFaults />
        <Sessions sessions={sessions} around={around}>
          {all.map((member) => (
            <On key={member.machine.hostKey} member={member}>
              <Troubles member={member} />
            </On>
          ))}
        </Sessions>
        <section class="stack" aria-label="Machines">
          <h2 class="caption">Machines</h2>
          <MachineList />
          <Button onClick={() => enter(undefined)}>Add a machine</Button>
        </section>
      </Part>
      <Toolbar waiting={waiting} open={ask} />
      {sheet === 'machine' && <Chooser />}
      {sheet === 'new' && front && <NewSession overview={front} title={`New session on ${front.machine}`} />}
    </>
  );
}

function Troubles({ member }: { member: Member }) {
  const overview = member.client.overview.value;
  if (!overview) return null;
  const cutOff = overview.sessions.filter((session) => session.cutOff);
  return (
    <>
      {overview.problems.map((problem) => (
        <Failure error={`${overview.machine}: ${problem}`} />
      ))}
      {cutOff.length > 0 && <ResumeAll sessions={cutOff} machine={overview.machine} />}
      <Orphans overview={overview} />
    </>
  );
}

function Chooser() {
  const choose = (member: Member) => {
    const { sheet, view } = wish.peek();
    // An open session would bring its own machine back to the front.
    batch(() => (replace({ sheet, view }), bringToFront(member)));
  };
  return (
    <Sheet title="Which machine?">
      <div class="sheet-body">
        <div class="list">
          {members.value.map((member) => (
            <button type="button" class="row" disabled={!member.client.current.value} onClick={() => choose(member)}>
              <i class={member.client.current.value ? 'dot online' : 'dot exited'} />
              <span class="row-text">
                <b class="line">{nameOf(member)}</b> <small class="line">{stateOf(member)}</small>
              </span>
              <Icon name="forward" />
            </button>
          ))}
        </div>
      </div>
    </Sheet>
  );
}
