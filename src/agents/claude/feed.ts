import { squeeze } from '../../protocol/text';
import type { Item } from '../../protocol/timeline';
import type { Conversation, Report } from '../adapter';
import { stopped } from '../transcript';
import { todosOf } from './gauges';
import { ClaudeHistory } from './history';
import { classify, type Outcome } from './translate';

/** How many streamed messages and stored texts are remembered, to match each with its twin. */
const REMEMBERED = 20;

export interface DisplayEvent {
  prompt_id?: string;
  message_id: string;
  index: number;
  delta: string;
}

interface Stream {
  text: string;
  next: number;
  /** Hooks run side by side, so their lines can come out of order. */
  early: Map<number, string>;
  /** Its record has come, or never will. */
  over: boolean;
}

/**
 * The live timeline of one conversation. The transcript is its truth, but is written late and a block at a time,
 * so what hooks report stands in as drafts, after all stored items, until its record comes.
 */
export class Feed {
  readonly history: ClaudeHistory;
  private readonly transcript;
  private readonly drafts = new Map<string, Item>();
  private readonly streams = new Map<string, Stream>();
  /** Stored answers that no stream has been matched with. */
  private unmatched: Item[] = [];
  private lastPrompt: Item | undefined;
  private title: string | undefined;
  private todos: unknown;

  constructor(
    readonly conversation: Conversation,
    private readonly report: Report,
    onOutcome: (call: string, outcome: Outcome) => void,
    /** An agent is at work in it already, so its open calls may still end. */
    midway = false,
  ) {
    this.history = new ClaudeHistory(conversation.path);
    const { page, ...transcript } = this.history.follow(onOutcome);
    this.transcript = transcript;
    if (!midway) transcript.translator.stopCalls(true);
    transcript.translator.link = undefined;
    if (midway) this.unmatched = page.items.filter(({ kind }) => kind === 'assistant').slice(-REMEMBERED);
    this.lastPrompt = page.items.findLast(({ kind }) => kind === 'user');
    report.conversation(conversation, midway ? page : { ...page, items: page.items.map(stopped) });
  }

  /** The Remote Control link that this launch has written. */
  get link(): string | undefined {
    return this.transcript.translator.link;
  }

  /** Takes in what the transcript has gained. */
  read(): void {
    const items = this.transcript.more();
    const { title, todos } = this.transcript.translator;
    if (title && title !== this.title) this.report.title((this.title = title));
    if (todos && todos !== this.todos) this.report.details({ todos: todosOf((this.todos = todos)) });
    if (!items.length) return;
    for (const id of this.drafts.keys()) this.report.timeline({ type: 'drop', id });
    for (const item of items) this.report.timeline({ type: 'put', item: this.supersede(item) });
    for (const item of this.drafts.values()) this.report.timeline({ type: 'put', item });
  }

  /** A prompt began a turn. */
  submitted(turn: string, prompt: string, by?: string): void {
    const said = classify(prompt);
    if (said.kind !== 'user') return;
    if (this.lastPrompt?.turn !== turn) this.draft({ id: `draft-${turn}`, ...said, turn, by });
    else if (by) this.report.timeline({ type: 'put', item: { ...this.lastPrompt, by } });
  }

  displayed({ message_id: message, prompt_id: turn = '', index, delta }: DisplayEvent): void {
    const id = `draft-${message}`;
    const stream = this.streams.get(id) ?? { text: '', next: 0, early: new Map(), over: false };
    this.streams.set(id, stream);
    if (this.streams.size > REMEMBERED) this.streams.delete(this.streams.keys().next().value ?? '');
    if (stream.over) return;
    stream.early.set(index, delta);
    let text = '';
    for (; stream.early.has(stream.next); stream.early.delete(stream.next++)) text += stream.early.get(stream.next);
    stream.text += text;
    const draft = this.drafts.get(id);
    if (draft) {
      this.drafts.set(id, { ...draft, text: stream.text });
      return this.report.timeline({ type: 'append', id, text });
    }
    if (!stream.text.trim()) return;
    const stored = this.unmatched.find((item) => item.turn === turn && isTwin(item.text, stream.text));
    this.unmatched = this.unmatched.filter((item) => item !== stored);
    stream.over = stored !== undefined;
    if (!stored) this.draft({ id, kind: 'assistant', text: stream.text, turn });
  }

  /** The agent has been idle long enough to have stored all that it ever will of the last turn. */
  settle(): void {
    this.read();
    for (const id of this.drafts.keys()) {
      this.retire(id);
      this.report.timeline({ type: 'drop', id });
    }
  }

  private draft(item: Item): void {
    this.drafts.set(item.id, item);
    this.report.timeline({ type: 'put', item });
  }

  private retire(id: string): void {
    this.drafts.delete(id);
    const stream = this.streams.get(id);
    if (stream) Object.assign(stream, { over: true, text: '' });
  }

  /** Retires the draft that a stored item takes the place of, and keeps its sender. */
  private supersede(item: Item): Item {
    if (item.parent) return item;
    const drafts = [...this.drafts.values()].filter(({ kind }) => kind === item.kind);
    const draft = drafts.find(({ turn, text }) =>
      item.kind === 'user' ? turn === item.turn : isTwin(item.text, text),
    );
    if (draft) this.retire(draft.id);
    else if (item.kind === 'assistant') this.unmatched = [...this.unmatched.slice(1 - REMEMBERED), item];
    if (item.kind === 'user') this.lastPrompt = item;
    return draft?.by ? { ...item, by: draft.by } : item;
  }
}

/** Whether a stored text and a streamed one are the same message. Either may be the longer. */
function isTwin(stored: string, streamed: string): boolean {
  const [a, b] = [squeeze(stored), squeeze(streamed)];
  return a.startsWith(b) || b.startsWith(a);
}
