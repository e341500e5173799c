// Keeps every paired machine connected. One is in front: it is the `stage`, which all screens but the first one show.
import { batch, computed, effect, signal, untracked } from '@preact/signals';
import type { Client } from '../../../src/client/client';
import { needsYou } from '../../../src/protocol/push';
import { resumeAnswers } from '../../ui/answers';
import { present } from '../clock';
import { connect } from '../connect';
import { waitingElsewhere } from '../elsewhere';
import { stage } from '../entry';
import { machines, type Machine } from '../machines';
import { route } from '../route';

export interface Member {
  machine: Machine;
  client: Client;
}

const behind = signal<Member[]>([]);

export const nameOf = ({ machine, client }: Member): string => client.overview.value?.machine ?? machine.name;
export const sessionsOf = ({ client }: Member) => client.overview.value?.sessions ?? [];

/** In an order that stays, whichever is in front. */
export const members = computed(() =>
  [...(stage.value.name === 'paired' ? [stage.value] : []), ...behind.value].sort(
    ({ machine: a }, { machine: b }) => a.name.localeCompare(b.name) || a.hostKey.localeCompare(b.hostKey),
  ),
);

/** The front one first, so that no other can claim a session that is open. */
export const memberWith = (session: string): Member | undefined =>
  [...(stage.value.name === 'paired' ? [stage.value] : []), ...behind.value].find((member) =>
    sessionsOf(member).some(({ id }) => id === session),
  );

export function bringToFront({ machine, client }: Member): void {
  const front = stage.peek();
  if (front.name !== 'paired' || front.client === client) return;
  batch(() => {
    behind.value = behind.peek().map((other) => (other.client === client ? front : other));
    stage.value = { name: 'paired', machine, client };
  });
}

/** Takes a machine that has refused this device off the list. */
export function dismiss({ client }: Member): void {
  client.close();
  behind.value = behind.peek().filter((other) => other.client !== client);
}

function join(machine: Machine): Member {
  const client = connect(machine);
  resumeAnswers(client);
  return { machine, client };
}

effect(() => {
  const [front, paired] = [stage.value, machines.value];
  const others = paired.filter(({ hostKey }) => front.name !== 'paired' || hostKey !== front.machine.hostKey);
  untracked(() => {
    const same = (a: Machine) => (b: Machine) => a.deviceKey === b.deviceKey && a.origin === b.origin;
    // One that has ended the pairing stays, to say so.
    const kept = behind.value.filter(({ machine, client }) =>
      paired.some(({ hostKey }) => hostKey === machine.hostKey)
        ? others.some(same(machine))
        : client.link.value.state === 'refused',
    );
    // While the pairing screen shows, the machine that was in front is about to return there.
    const missing = front.name === 'paired' ? others.filter((other) => !kept.some((m) => same(other)(m.machine))) : [];
    for (const member of behind.value) if (!kept.includes(member)) member.client.close();
    if (missing.length || kept.length < behind.value.length) behind.value = [...kept, ...missing.map(join)];
  });
});

// However a session was opened, its machine comes to the front. A notification names it before it has answered.
effect(() => {
  const { session, machine } = route.value;
  const member = (session && memberWith(session)) || behind.value.find((each) => each.machine.hostKey === machine);
  if (member) bringToFront(member);
});

effect(() => {
  for (const { client } of behind.value) client.setPresence({ active: present.value, chats: [], terminals: [] });
  waitingElsewhere.value = behind.value
    .filter(({ client }) => client.current.value)
    .flatMap(sessionsOf)
    .filter(needsYou).length;
});
