import { computed } from '@preact/signals-core';
import type { Item, Timeline } from '../protocol/timeline';
import type { TimelineHandle } from './client';

/**
 * The timeline of a session that has taken up `past`, the timeline of `topic`. What was shown stays until the
 * session's own items come, and then stays above them. Closing it closes both.
 */
export function joined(past: TimelineHandle, topic: string, live: TimelineHandle) {
  let arrived = false;
  let kept = new Set<Item>();
  const state = computed((): Timeline | undefined => {
    const [before, now] = [past.state.value, live.state.value];
    if (!before) return now;
    const { items = [] } = now ?? {};
    arrived ||= items.some(({ kind }) => kind !== 'notice');
    const seam = before.items.findIndex(({ id }) => id === items[0]?.id);
    // Without a seam, the session has moved on, to newer items or to another conversation.
    kept = new Set(seam >= 0 ? before.items.slice(0, seam) : arrived ? [] : before.items);
    if (!kept.size) return now;
    return { ...(now ?? before), items: [...kept, ...items], older: before.older };
  });
  return {
    state,
    /** Cursors belong to the store that gave them, and a fork has another. */
    topicOf: (item: Item) => (kept.has(item) ? topic : undefined),
    loadOlder: () => (kept.size ? past : live).loadOlder(),
    close() {
      past.close();
      live.close();
    },
  };
}
