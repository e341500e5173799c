import { Client } from '../../../src/client/client';
import { REMOTE_WINDOW } from '../../../src/protocol/channel';
import { messageOf } from '../../../src/protocol/errors';
import { randomId } from '../../../src/protocol/ids';
import { pathOf, type Notice } from '../../../src/protocol/push';
import { openAddress, type Address } from '../../../src/seal/address';
import { dialSealed, type Keys } from '../../../src/seal/device';
import { BADGES, closeNotifications, readSecret, showBadges, type Badges, type Holding } from './shared';

declare const self: ServiceWorkerGlobalScope;

const SAFARI = !('maxActions' in Notification);

const ACTIONS = [
  { action: 'deny', title: 'Deny' },
  { action: 'allow', title: 'Allow' },
];

function display(notice: Notice): Promise<void> {
  const { title, body, session = 'test', request, settled = false } = notice;
  const options = {
    body,
    tag: session,
    data: notice,
    icon: '/icon-192.png',
    badge: '/badge.png',
    silent: settled,
    renotify: !settled,
    actions: request ? ACTIONS : [],
    // Where a browser knows this, it sends no click. iOS has no other way to open the session.
    ...(SAFARI && { navigate: location.origin + pathOf(notice) }),
  };
  return self.registration.showNotification(title, options);
}

let last = Promise.resolve();

/**
 * Chromium forgets a notification if anyone lists them while it is put up, and it can then be neither answered nor
 * closed. So only the worker deals with them, one step at a time, and each step sees what the last one left.
 */
const inTurn = (step: () => Promise<void>) => (last = last.catch(() => {}).then(step));

const listed = async () => (await self.registration.getNotifications()).map(({ data }) => data as Notice);
const sameSession = (a: Notice, b: Notice) => a.machine === b.machine && a.session === b.session;

export const show = (notice: Notice): Promise<void> => inTurn(() => replace(notice));

export function clearStale({ machine, sessions }: Holding): Promise<void> {
  const holds = ({ session, request }: Notice) =>
    !session || sessions.some((now) => now.id === session && (!request || now.request === request));
  return inTurn(() => closeNotifications(self.registration, (notice) => notice.machine === machine && !holds(notice)));
}

async function replace(notice: Notice): Promise<void> {
  const { machine, current, settled } = notice;
  const own = (other: Notice) => sameSession(other, notice);
  const stale = (other: Notice) => other.machine === machine && !current.includes(other.session ?? '');
  const shown = await listed();
  // A browser shows a notice of its own after a push that leaves none, so the last one is reworded and not closed.
  const reword = shown.every((other) => own(other) || stale(other)) && shown.find(own);
  // Closing takes effect late, and could hit the new one of the same tag. Only iOS needs it: it replaces nothing.
  const replaced = settled ? reword : !SAFARI;
  await closeNotifications(self.registration, (other) => (own(other) ? !replaced : stale(other)));
  if (!settled || (reword && !reword.settled)) await display(notice);
  await showBadges({ ...(await readSecret<Badges>(BADGES)), [machine]: notice.badge });
}

export async function onTap(notification: Notification, action: string): Promise<void> {
  const notice = notification.data as Notice;
  notification.close();
  if (action) return report(notice, await answer(notice, action));
  const [page] = await self.clients.matchAll({ type: 'window', includeUncontrolled: true });
  if (!page) return void (await self.clients.openWindow(pathOf(notice)));
  page.postMessage({ session: notice.session, machine: notice.machine });
  await page.focus();
}

/** The session may have called again while the answer was on its way, and that call stays. */
function report(answered: Notice, outcome: Partial<Notice>): Promise<void> {
  const newer = (other: Notice) => sameSession(other, answered) && !other.settled && other.request !== answered.request;
  return inTurn(async () => {
    if (!(await listed()).some(newer)) await display({ ...answered, request: undefined, ...outcome });
  });
}

/** Answers over a sealed connection of its own, and gives the words for what came of it. */
async function answer({ machine, session, request }: Notice, option: string): Promise<Partial<Notice>> {
  let client: Client | undefined;
  try {
    const keys = await readSecret<Keys & Address>(machine);
    if (!keys || !session || !request) throw new Error('Open Baton to answer.');
    client = new Client({
      dial: async () => dialSealed(await openAddress(WebSocket, keys), keys),
      window: REMOTE_WINDOW,
    });
    const outcome = await client.call('answer', { id: randomId(), session, request, option });
    if (outcome === 'delivered') return { title: option === 'allow' ? 'Allowed' : 'Denied', settled: true };
    return { title: 'Too late', body: 'This was already answered or withdrawn.', settled: true };
  } catch (error) {
    return { title: 'Your answer may not have arrived', body: messageOf(error) };
  } finally {
    client?.close();
  }
}
