import type { ToClient } from '../protocol/messages';
import type { Timeline } from '../protocol/timeline';

/** UTF-16 units of JSON: about a phone's screen of messages. */
const GLIMPSE = 5000;
/** A timeline that is smaller than this comes soon enough whole. */
const LARGE = 4 * GLIMPSE;

/** The end of a timeline's snapshot, for a slow link to show while the whole is on its way. */
export function glimpseOf(message: ToClient): ToClient | undefined {
  if (message.t !== 'snapshot') return undefined;
  const timeline = message.state as Timeline;
  let size = 0;
  const items = [];
  for (const item of timeline.items.toReversed()) {
    size += JSON.stringify(item).length;
    if (size <= GLIMPSE) items.unshift(item);
    else if (!items.length) break;
    else if (size > LARGE) return { t: 'glimpse', topic: message.topic, state: { ...timeline, items, older: true } };
  }
  return undefined;
}
