import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { oneLine, reveal } from '../../src/protocol/text';
import type { Item, Tool } from '../../src/protocol/timeline';
import { Failure, useAction, withCode } from './action';
import { DiffStat, DiffView } from './diff';
import { Icon, type IconName } from './icon';
import { Markdown } from './markdown';
import { more } from './more';
import { useSurface } from './surface';

/** The agent needs the whole path of an attachment, and the user only its name. */
const UPLOAD_FOLDER = /^(Attached file: ).*[\\/]uploads[\\/]\w+[\\/]file-/gm;
const DIFF_PREVIEW = 12;

const TOOL_STATES: Record<Tool['state'] | 'waiting', { icon: IconName; word?: string }> = {
  waiting: { icon: 'clock', word: 'Waiting' },
  running: { icon: 'spinner' },
  done: { icon: 'check' },
  failed: { icon: 'alert', word: 'Failed' },
  denied: { icon: 'denied', word: 'Denied' },
  stopped: { icon: 'stop', word: 'Stopped' },
};

/** A subagent's steps show this many at a time. */
const STEPS = 50;

/** Each subagent's items by the call that started it, and all others under `undefined`. */
export function familiesOf(items: Item[]): Map<string | undefined, Item[]> {
  const tools = new Set(items.flatMap(({ id, kind }) => (kind === 'tool' ? [id] : [])));
  const families = new Map<string | undefined, Item[]>();
  for (const item of items) {
    const parent = item.parent !== undefined && tools.has(item.parent) ? item.parent : undefined;
    if (!families.get(parent)?.push(item)) families.set(parent, [item]);
  }
  return families;
}

interface ItemsProps {
  items: Item[];
  families: ReturnType<typeof familiesOf>;
  /** The session or past conversation from which the rest of an item is read. */
  topicOf(item: Item): string;
  waiting: (string | undefined)[];
  after?: (item: Item) => ComponentChildren;
}

export function Items({ items, after, ...shared }: ItemsProps) {
  const { families, topicOf, waiting } = shared;
  const row = (item: Item) => {
    const children = families.get(item.id);
    const steps = children && { items: children, ...shared };
    return <Row key={item.id} session={topicOf(item)} item={item} waiting={waiting.includes(item.id)} steps={steps} />;
  };
  return <>{items.flatMap((item) => [row(item), after?.(item)])}</>;
}

function Steps({ items, ...shared }: ItemsProps) {
  const { Button } = useSurface();
  const [start, setStart] = useState(0);
  const turn = (to: number, label: string) => (
    <Button kind="quiet" onClick={() => setStart(to)}>
      {label}
    </Button>
  );
  return (
    <div class="steps">
      {start > 0 && turn(start - STEPS, 'Earlier steps')}
      <Items items={items.slice(start, start + STEPS)} {...shared} />
      {start + STEPS < items.length && turn(start + STEPS, 'Later steps')}
    </div>
  );
}

interface RowProps {
  session: string;
  item: Item;
  waiting: boolean;
  steps?: ItemsProps;
}

/** While an answer streams, only its own row renders again. */
function Row({ session, item, waiting, steps }: RowProps) {
  return useMemo(
    () => (
      <div class="entry" data-id={item.id}>
        {item.kind === 'user' && item.images && <Images session={session} item={item} />}
        <Entry {...{ session, item, waiting, steps }} />
        {item.kind === 'tool' && item.images && <Images session={session} item={item} />}
      </div>
    ),
    [session, item, waiting, steps],
  );
}

function Images(props: Pick<RowProps, 'session' | 'item'>) {
  const extras = more.use();
  return <div class={`images of-${props.item.kind}`}>{extras && <extras.Pictures {...props} />}</div>;
}

function Entry({ session, item: given, waiting, steps }: RowProps) {
  const { client, Button } = useSurface();
  const { run, busy, error } = useAction();
  const [whole, setWhole] = useState<{ of: Item; item: Item }>();
  const item = whole?.of === given ? { ...given, ...whole.item, clipped: false } : given;
  const { id, cursor, text, by } = item;

  const showAll = item.clipped && cursor !== undefined && (
    <div class="show-all">
      <Button
        kind="quiet"
        disabled={busy}
        onClick={() =>
          run(async () => setWhole({ of: given, item: await client.call('item', { session, item: id, cursor }) }))
        }
      >
        Show all
      </Button>
      <Failure error={error} />
    </div>
  );

  switch (item.kind) {
    case 'user':
      return (
        <Bubble text={text.replace(UPLOAD_FOLDER, '$1')} caption={by && `From ${by}`}>
          {showAll}
        </Bubble>
      );
    case 'message':
      return (
        <Bubble text={text} heading={`From the agent ${by}`}>
          {showAll}
        </Bubble>
      );
    case 'assistant':
      return (
        <div class="item assistant">
          <Markdown text={text} />
          {showAll}
        </div>
      );
    case 'thinking':
      return (
        <Fold class="thinking" icon="thought" name="Thinking" summary={text.slice(0, 400).replace(/[*`#]/g, '')}>
          <Markdown text={text} />
          {showAll}
        </Fold>
      );
    case 'tool':
      return (
        <ToolCall item={item} waiting={waiting} steps={steps}>
          {showAll}
        </ToolCall>
      );
    case 'notice':
      return (
        <div class="item">
          <p class={item.error ? 'note failure' : 'note notice'}>
            {item.error && <Icon name="alert" />}
            <span class="plain">{item.error ? withCode(text) : text}</span>
          </p>
          {showAll}
        </div>
      );
    default:
      return null;
  }
}

interface BubbleProps {
  text: string;
  caption?: string;
  /** Sets a message between agents apart from the user's. */
  heading?: string;
  /** The agent does not have it yet. */
  pending?: boolean;
  children?: ComponentChildren;
}

export function Bubble({ text, caption, heading, pending, children }: BubbleProps) {
  return (
    <div class={`item ${pending ? 'pending' : heading ? '' : 'user'} ${heading ? 'between' : ''}`}>
      {heading && <small>{heading}</small>}
      {text && (
        <p class="bubble plain" dir="auto">
          {text}
        </p>
      )}
      <div class="bubble-foot">
        {caption && <small>{caption}</small>}
        {children}
      </div>
    </div>
  );
}

function ToolCall({ item, waiting, steps, children }: Omit<RowProps, 'session'> & { children: ComponentChildren }) {
  const { name, state, input, output, diff }: Tool = item.tool ?? { name: '', state: 'done' };
  const shown = waiting ? 'waiting' : state;
  const { icon, word } = TOOL_STATES[shown] ?? TOOL_STATES.done;
  const aside =
    word ?? (diff ? <DiffStat diff={diff} /> : steps && `${steps.items.length} step${steps.items[1] ? 's' : ''}`);
  // A summary may begin with the tool's name, which the row already has.
  const summary = `${item.text} `.startsWith(`${name} `) ? item.text.slice(name.length) : item.text;
  return (
    <Fold
      class={`tool ${shown}`}
      open={diff && state === 'done'}
      name={name.replace(/^mcp__.+?__/, '')}
      {...{ icon, summary, aside }}
    >
      {diff ? <DiffView diff={diff} preview={DIFF_PREVIEW} /> : <pre class="block">{reveal(input ?? item.text)}</pre>}
      {steps && <Steps {...steps} />}
      {output && !(diff && state === 'done') && (
        <pre class="block output" tabIndex={0}>
          {output}
        </pre>
      )}
      {item.by && <small>Answered from {item.by}</small>}
      {children}
    </Fold>
  );
}

interface FoldProps {
  class: string;
  icon: IconName;
  name: string;
  summary: string;
  aside?: ComponentChildren;
  /** Whether it is open until the user decides. */
  open?: boolean;
  children: ComponentChildren;
}

/** One line that opens. Its body is not rendered while it is closed. */
function Fold({ icon, name, summary, aside, children, ...props }: FoldProps) {
  const [chosen, choose] = useState<boolean>();
  const open = chosen ?? props.open ?? false;
  return (
    <div class={`item fold ${props.class}`}>
      <button type="button" class="fold-line" aria-expanded={open} onClick={() => choose(!open)}>
        <Icon name={icon} />
        <b>{name}</b> <span class="fold-summary">{oneLine(summary, 200)}</span> {aside && <small>{aside}</small>}
        <Icon name="forward" />
      </button>
      {open && <div class="fold-body">{children}</div>}
    </div>
  );
}
