import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { TimelineHandle } from '../../src/client/client';
import type { Item } from '../../src/protocol/timeline';
import { Failure, useAction } from './action';
import type { Follower } from './follow';
import { Icon } from './icon';
import { familiesOf, Items } from './items';
import { more } from './more';
import { useSurface } from './surface';

/** Only this many rows around the one being read are in the page. They move on by a quarter at a time. */
const ROWS = 240;
const STEP = ROWS / 4;
/** The search for the place where the user left off ends after this many items. */
const SEEK = 3000;

/** A timeline whose older items may be another topic's, as after a past conversation was taken up. */
export interface Source extends TimelineHandle {
  topicOf?(item: Item): string | undefined;
}

interface LogProps {
  /** The id of the session or past conversation. */
  topic: string;
  source: Source;
  follower: Follower;
  /** The tool items that wait for the user. */
  waiting?: (string | undefined)[];
  /** What follows the items. */
  children?: ComponentChildren;
}

/** A conversation's items in a view that scrolls. */
export function Log({ topic, source, follower, waiting = [], children }: LogProps) {
  const online = useSurface().client.link.value.state === 'online';
  const { items, older } = source.state.value ?? {};
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => (scroller.current ? follower.attach(scroller.current) : undefined), [follower]);
  useLayoutEffect(() => follower.settle());

  const families = useMemo(() => familiesOf(items ?? []), [items]);
  const rows = families.get(undefined) ?? [];
  const extras = more.use(false);
  const lasts = useMemo(() => new Map(rows.map((row) => [row.turn, row])), [families]);
  const sought = follower.sought.value;
  const reading = sought?.item ?? (follower.following.value ? undefined : follower.reading.value);
  const index = rows.findIndex(({ id }) => id === reading);
  const start = Math.max(0, Math.min(rows.length - ROWS, index < 0 ? Infinity : index - (index % STEP) - STEP));

  const seeking = !!sought && !!items && index < 0 && online;
  useEffect(() => {
    if (!seeking) return;
    if (older && items.length < SEEK) source.loadOlder().catch(() => follower.toEnd());
    else follower.toEnd();
  }, [seeking, items?.[0]?.id, older]);

  return (
    <div class="scroller" ref={scroller} role="log" aria-label="Conversation" tabIndex={0}>
      <div class="timeline">
        {older && !start && <Older source={source} wanted={online && follower.nearTop.value} />}
        <Items
          items={rows.slice(start, start + ROWS)}
          topicOf={(item) => source.topicOf?.(item) ?? topic}
          after={(item) =>
            extras &&
            lasts.get(item.turn) === item && (
              <extras.Verdicts key={`after ${item.turn}`} session={topic} turn={item.turn} />
            )
          }
          {...{ families, waiting }}
        />
        {children}
      </div>
    </div>
  );
}

/** Stands above the oldest item, and fetches pages for as long as the view is near it. */
function Older({ source, wanted }: { source: Source; wanted: boolean }) {
  const { Button } = useSurface();
  const { run, busy, error } = useAction();
  const load = () => run(() => source.loadOlder());
  useEffect(() => {
    if (wanted) load();
  }, [wanted, source.state.value?.items[0]?.id]);
  return (
    <div class="older">
      <Button kind="quiet" disabled={busy} onClick={load}>
        {busy ? 'Loading…' : 'Show earlier messages'}
      </Button>
      <Failure error={error} />
    </div>
  );
}

/** Floats above the dock while the view is away from the end. */
export function ToEnd({ follower, request }: { follower: Follower; request?: boolean }) {
  const { Button } = useSurface();
  if (follower.following.value) return null;
  return (
    <div class="to-end">
      <Button
        kind={request ? 'primary' : 'secondary'}
        label={request ? 'Go to the request' : 'Go to the latest'}
        onClick={() => follower.toEnd()}
      >
        <Icon name="down" />
      </Button>
    </div>
  );
}
