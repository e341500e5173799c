// What a secure origin adds, once the first screen is up: the service worker, and the state that it starts on.
import { computed, effect } from '@preact/signals';
import type { Client } from '../../src/client/client';
import { OVERVIEW } from '../../src/protocol/messages';
import type { Overview } from '../../src/protocol/overview';
import { hasNews, needsYou } from '../../src/protocol/push';
import { visible } from './clock';
import { members, type Member } from './fleet/members';
import { findMachine, HEARD_AT, machines, STATE, storageOf, type Machine } from './machines';
import { pushOf, renewals, resubscribe, workerFile } from './notifications';
import { push, route, type Route } from './route';
import { finishSetUp, wantsSetUp } from './set-up';
import { closeNotifications, keepSecretsOf, setBadge, showBadges, type Holding } from './worker/shared';

const SAVE_EVERY = 2000;
const CHATS = 'chats';
const CHATS_KEPT = 5;
/** UTF-16 units for one chat. Drafts and unsent prompts share the storage, and must always fit. */
const CHAT_SIZE = 100_000;
const OVERVIEW_SIZE = 500_000;

const { serviceWorker } = navigator;

export function start(): void {
  serviceWorker.onmessage = ({ data: { session, machine } }: MessageEvent<Route>) => {
    const now = route.peek();
    if (session && (now.session !== session || now.tab === 'terminal' || now.sheet)) push({ session, machine });
  };
  effect(() => {
    if (!machines.value.length) return void wipe();
    if (!members.value.length) return undefined;
    // Without it the app still works, and the notification settings say what is missing.
    serviceWorker.register(workerFile()).catch(() => {});
    void keepSecretsOf(machines.value.map(({ hostKey }) => hostKey));
    const stops = members.value.flatMap(({ machine, client }) =>
      [keepState, keepNotifications].map((keep) => keep(machine, client)),
    );
    stops.push(keepBadge());
    return () => stops.forEach((stop) => stop());
  });
}

async function wipe(): Promise<void> {
  const registration = await serviceWorker.getRegistration();
  if (registration) await closeNotifications(registration, () => true);
  await setBadge(0);
  // This ends its push subscription too.
  await registration?.unregister();
  await Promise.all((await caches.keys()).map((name) => caches.delete(name)));
}

function keepState(machine: Machine, client: Client): () => void {
  const storage = storageOf(machine);
  let saved: unknown[] = [];
  let live = false;
  const save = () => {
    // Once more as the link drops, or what was settled in its last moment would wait here for good.
    const due = live || client.current.peek();
    live = client.current.peek();
    const overview = client.overview.peek();
    if (!overview || !due || !findMachine(machine.hostKey)) return;
    const { session = '' } = route.peek();
    const timeline = client.timelineOf(session);
    const answered = client.outbox.letters.peek().flatMap(({ args }) => ('request' in args ? args.request : []));
    try {
      storage.set(HEARD_AT, Date.now());
      if (saved[0] === overview && saved[1] === timeline) return;
      saved = [overview, timeline];
      const state = withoutRequests(overview, answered);
      if (JSON.stringify(state).length < OVERVIEW_SIZE) storage.set(STATE + OVERVIEW, state);
      else storage.remove(STATE + OVERVIEW);

      const before = storage.get<string[]>(CHATS) ?? [];
      const listed = (id: string) => overview.sessions.some((each) => each.id === id);
      const chats = [...new Set([...(timeline ? [session] : []), ...before])].filter(listed).slice(0, CHATS_KEPT);
      for (const id of before) if (!chats.includes(id)) storage.remove(STATE + id);
      storage.set(CHATS, chats);
      if (!timeline || !listed(session)) return;
      let room = CHAT_SIZE;
      const items = timeline.items.slice(
        timeline.items.findLastIndex((item) => (room -= JSON.stringify(item).length) < 0) + 1,
      );
      storage.set(STATE + session, {
        ...timeline,
        items,
        older: timeline.older || items.length < timeline.items.length,
        queue: [],
      });
    } catch {
      // Full storage costs only the offline start.
    }
  };
  const timer = setInterval(() => visible.peek() && save(), SAVE_EVERY);
  const stops = [visible.subscribe(save), client.current.subscribe(save)];
  return () => {
    clearInterval(timer);
    stops.forEach((stop) => stop());
  };
}

/** A stored request may be long over, so none can be answered. One whose answer is on its way stays, to say so. */
function withoutRequests(overview: Overview, answered: string[]): Overview {
  const sessions = overview.sessions.map((session) => ({
    ...session,
    requests: session.requests.filter(({ id }) => answered.includes(id)),
  }));
  return { ...overview, sessions, problems: [] };
}

function keepBadge(): () => void {
  const json = computed(() =>
    JSON.stringify(
      members.value.map(({ machine, client }) => {
        const overview = client.overview.value;
        const { muted } = pushOf(machine, overview);
        return [
          machine.hostKey,
          overview?.sessions.filter((each) => needsYou(each) && !muted.includes(each.id)).length ?? 0,
        ];
      }),
    ),
  );
  const live = computed(() => visible.value && members.value.some(({ client }) => client.current.value));
  return effect(() => void (live.value && showBadges(Object.fromEntries(JSON.parse(json.value)))));
}

/** The renewal of the subscription that each connection has been given. */
const handedOver = new WeakMap<Client, number>();

const isNotifying = ({ machine, client }: Member) => pushOf(machine, client.overview.value).state === 'on';

function keepNotifications(machine: Machine, client: Client): () => void {
  return effect(() => {
    const overview = client.overview.value;
    if (!overview || !client.current.value || !visible.value) return;
    const { state, muted } = pushOf(machine, overview);
    // The browser may have changed or dropped the subscription since the last start.
    const joins = state === 'off' && wantsSetUp(machine) && members.value.some(isNotifying);
    if (joins || (state === 'on' && handedOver.get(client) !== renewals.value))
      resubscribe(machine, client).catch(() => handedOver.delete(client));
    handedOver.set(client, renewals.value);
    // A machine that is added calls as the others do, and needs no set-up of its own.
    if (joins || (state === 'on' && members.value.length > 1 && wantsSetUp(machine))) finishSetUp(machine);

    const heard = overview.sessions.filter(({ id }) => !muted.includes(id));
    const shown = route.value.session;
    const holding: Holding = {
      machine: machine.hostKey,
      sessions: heard
        .filter((session) => hasNews(session) && session.id !== shown)
        .map(({ id, requests }) => ({ id, request: requests[0]?.id })),
    };
    void serviceWorker.ready.then(({ active }) => active?.postMessage(holding));
  });
}
