// This file and `web-push` load when the first push is sent.
import { createHash } from 'node:crypto';
import { sendNotification, WebPushError } from 'web-push';
import type { PushSubscription } from '../../protocol/commands';
import { messageOf } from '../../protocol/errors';
import { pathOf, type Notice } from '../../protocol/push';

/** Seconds for which a push service keeps a notice for a phone that is out of reach. */
const TTL = 60 * 60;
const ANSWER_WITHIN = 10_000;
/** Apple refuses a sender whose address is on localhost. */
const NO_ADDRESS = 'mailto:baton@example.com';

export interface Outcome {
  /** `gone`: the subscription has ended. `later`: the same push may succeed after a wait. */
  result: 'sent' | 'gone' | 'later' | 'refused';
  message: string;
  /** The milliseconds that the service asked for. */
  wait?: number;
}

export async function send({ endpoint, keys, vapid, origin }: PushSubscription, notice: Notice): Promise<Outcome> {
  const { host } = new URL(endpoint);
  const { title, body, session = 'test', badge } = notice;
  // Safari shows this form by itself if the service worker does not, and opens `navigate` on a tap.
  const notification = { title, body, tag: session, navigate: origin + pathOf(notice), data: notice };
  // The standard has these beside the notification, and Safari 18 reads them inside it.
  const flags = { app_badge: badge, mutable: true };
  const payload = JSON.stringify({ web_push: 8030, notification: { ...notification, ...flags }, ...flags });
  try {
    await sendNotification({ endpoint, keys }, payload, {
      vapidDetails: { ...vapid, subject: /^https:\/\/(?!localhost)/.test(origin) ? origin : NO_ADDRESS },
      TTL,
      urgency: notice.settled ? 'normal' : 'high',
      // A newer push replaces one of the same topic that still waits. The service can read it, so it is a hash.
      topic: createHash('sha256').update(keys.auth).update(session).digest('hex').slice(0, 32),
      timeout: ANSWER_WITHIN,
    });
    return {
      result: 'sent',
      message: `${host} took the push. If nothing shows, check the device's notification and focus settings.`,
    };
  } catch (error) {
    if (error instanceof WebPushError) return explain(host, error);
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    return {
      result: 'later',
      message: `The computer could not send to ${host} (${cause}). Check its connection and firewall.`,
    };
  }
}

function explain(host: string, { statusCode: status, headers }: WebPushError): Outcome {
  const renew = 'Switch notifications off and on again on the device.';
  if (status === 404 || status === 410) {
    return {
      result: 'gone',
      message: `${host} has ended this subscription (${status}). Open Baton on the device to renew it.`,
    };
  }
  if (status === 401 || status === 403) {
    return {
      result: 'refused',
      message: `${host} refused the signature (${status}). Check the computer's clock. If that is right: ${renew}`,
    };
  }
  // Microsoft's service throttles with 406.
  const throttled = status === 429 || status === 406;
  if (status !== 408 && !throttled && status < 500) {
    return { result: 'refused', message: `${host} refused the push (${status}). ${renew}` };
  }
  const after = headers['retry-after'] ?? '';
  const wait = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now() || undefined;
  const cause = throttled ? 'is getting too many pushes' : 'has a fault of its own';
  return { result: 'later', message: `${host} ${cause} (${status}). Try again later.`, wait };
}
