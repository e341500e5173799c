import { batch } from '@preact/signals';
import { useState } from 'preact/hooks';
import { CONNECTING } from '../../../src/client/link';
import { isLive } from '../../../src/protocol/overview';
import { Failure } from '../../ui/action';
import { age } from '../clock';
import { Button } from '../controls';
import { enter, stage } from '../entry';
import { findMachine, forgetMachine, HEARD_AT, machines, storageOf } from '../machines';
import { obstacle, pushOf } from '../notifications';
import { push } from '../route';
import { bringToFront, dismiss, members, nameOf, sessionsOf, type Member } from './members';
import '../settings.css';
import './fleet.css';

function relayFault({ client }: Member) {
  const link = client.link.value;
  return link.state === 'offline' && (link.code === 'relay-down' || link.code === 'relay-key') ? link : undefined;
}

/** Each once, however many machines are behind that relay. */
export function RelayFaults() {
  const faults = members.value.flatMap((member) => relayFault(member) ?? []);
  return (
    <>
      {[...new Set(faults.map(({ message }) => message))].map((message) => (
        <Failure error={message} />
      ))}
      {faults.some(({ code }) => code === 'relay-key') && (
        <Button onClick={() => enter(undefined)}>Scan the new code</Button>
      )}
    </>
  );
}

export function stateOf(member: Member): string {
  const { machine, client } = member;
  const link = client.link.value;
  if (link.state === 'refused') return link.message;
  if (client.current.value) {
    const live = sessionsOf(member).filter(isLive).length;
    return `Online · ${live || 'no'} live ${live === 1 ? 'session' : 'sessions'}`;
  }
  if (link.state !== 'offline' || link.message === CONNECTING) return CONNECTING;
  // A client that has never been answered counts from its first try.
  const heard = client.overview.value ? link.since : (storageOf(machine).get<number>(HEARD_AT) ?? machine.usedAt);
  // Behind a relay with a fault, the machine itself may be fine.
  const state = relayFault(member) ? 'Out of reach' : 'Offline';
  return `${state} · last seen ${age(heard) === 'now' ? 'just now' : `${age(heard)} ago`}`;
}

function forget(member: Member): void {
  batch(() => {
    const front = stage.peek();
    forgetMachine(member.machine);
    if (front.name === 'paired' && front.client === member.client) enter(machines.peek()[0]);
    else dismiss(member);
  });
}

export const MachineList = () => (
  <ul class="list">
    {members.value.map((member) => (
      <MachineRow key={member.machine.hostKey} member={member} />
    ))}
  </ul>
);

function MachineRow({ member }: { member: Member }) {
  const { machine, client } = member;
  const [asking, setAsking] = useState(false);
  const online = client.current.value;
  const name = nameOf(member);
  const silent = online && !obstacle() && pushOf(machine, client.overview.value).state !== 'on';
  const setUp = () => batch(() => (push({ sheet: 'settings' }), bringToFront(member)));
  const ask = () => (findMachine(machine.hostKey) ? setAsking(!asking) : forget(member));
  return (
    <li class="setting">
      <i class={online ? 'dot online' : 'dot exited'} />
      <span>
        <b>{name}</b>
        <small>{stateOf(member)}</small>
        {silent && <small>It cannot notify you yet</small>}
      </span>
      {silent && <Button onClick={setUp}>Set up</Button>}
      {!online && <Button onClick={ask}>{asking ? 'Cancel' : 'Forget'}</Button>}
      {!online && asking && (
        <div class="stack">
          <small>Its key and unsent messages are erased here. Revoke this device on {name} too.</small>
          <Button kind="danger" onClick={() => forget(member)}>
            Forget {name}
          </Button>
        </div>
      )}
    </li>
  );
}
