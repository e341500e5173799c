import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { TimelineHandle } from '../../src/client/client';
import type { Item } from '../../src/protocol/timeline';
import { Failure, useAction } from './action';
import type { Follower } from './follow';
import { Icon } from './icon';
import { familiesOf, Items } from './items';
import { more } from './more';
import { useSurface } from './surface';

/** Only this many rows around the one being read are in the page. They move on by a quarter at a time. */
const ROWS = 200;
const STEP = ROWS / 4;
/** Such a move is spread over frames, with this many rows in each. */
const PER_FRAME = 3;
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

  const families = useMemo(() => familiesOf(items ?? []), [items]);
  const rows = families.get(undefined) ?? [];
  const extras = more.use(false);
  const lasts = useMemo(() => new Map(rows.map((row) => [row.turn, row])), [families]);
  const sought = follower.sought.value;
  const reading = sought?.item ?? (follower.following.value ? undefined : follower.reading.value);
  const index = rows.findIndex(({ id }) => id === reading);
  const start = useStart(
    rows,
    sought ? -1 : index,
    Math.min(rows.length - ROWS, index < 0 ? Infinity : index - (index % STEP) - STEP),
  );
  const shown = rows.slice(start, start + ROWS);
  useLayoutEffect(() => follower.settle(), [follower, shown[0]?.id, shown.at(-1)?.id, sought]);

  const seeking = !!sought && !!items && index < 0 && online;
  useEffect(() => {
    if (!seeking) return;
    if (older && items.length < SEEK) source.loadOlder().catch(() => follower.toEnd());
    else follower.toEnd();
  }, [seeking, items?.[0]?.id, older]);

  // Scrolling past a row renders this again, with the same rows.
  const drawn = useMemo(
    () => (
      <Items
        items={shown}
        topicOf={(item) => source.topicOf?.(item) ?? topic}
        after={(item) =>
          extras &&
          lasts.get(item.turn) === item && (
            <extras.Verdicts key={`after ${item.turn}`} session={topic} turn={item.turn} />
          )
        }
        {...{ families, waiting }}
      />
    ),
    [families, start, source, topic, extras, waiting.join()],
  );

  return (
    <div class="scroller" ref={scroller} role="log" aria-label="Conversation" tabIndex={0}>
      <div class="timeline">
        {older && !start && <Older source={source} wanted={online && follower.nearTop.value} />}
        {drawn}
        {children}
      </div>
    </div>
  );
}

/** The first row in the page. It goes to `goal` gradually for as long as the row being `read` stays in the page. */
function useStart(rows: Item[], read: number, goal: number): number {
  const [frame, setFrame] = useState(0);
  const last = useRef({ frame, start: 0, first: rows[0]?.id });
  const end = Math.max(0, goal);
  const from = read < 0 ? -1 : rows.findIndex(({ id }) => id === last.current.first);
  // The first rows of an older page come at once, in place of the button that goes.
  const most = frame === last.current.frame && from === last.current.start ? 0 : PER_FRAME;
  const next = Math.max(from - most, Math.min(from + most, end));
  const start = from >= 0 && read >= next && read < next + ROWS ? next : end;
  last.current = { frame, start, first: rows[start]?.id };
  useLayoutEffect(() => {
    if (start === end) return undefined;
    const request = requestAnimationFrame(() => setFrame(frame + 1));
    return () => cancelAnimationFrame(request);
  }, [frame, start === end]);
  return start;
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
