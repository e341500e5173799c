import type { ContentBlock, ContentChunk, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { randomId } from '../../protocol/ids';
import type { Item } from '../../protocol/timeline';
import { isRunning } from '../transcript';
import { fieldsOf, merge, type Call } from './tools';

/** Where the items go. */
export interface Sink {
  /** For a new or finished item. Gives it as it was stored. */
  put(item: Item): Item;
  /** For one that is still changing. */
  show(item: Item): void;
  append(id: string, text: string): void;
}

export function textOf(content: ContentBlock): string {
  if (content.type === 'text') return content.text;
  if (content.type === 'resource_link') return content.uri;
  return content.type === 'resource' ? content.resource.uri : `(${content.type})`;
}

/** Turns an agent's updates into items. It does no I/O. */
export class Translator {
  turn = '';
  private message: { item: Item; id: ContentChunk['messageId']; last: string } | undefined;
  /** This turn's calls. Some agents use their ids again in later turns. */
  private readonly calls = new Map<string, { call: Call; item: Item }>();

  constructor(
    private readonly sink: Sink,
    private readonly cwd: string,
  ) {}

  read(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return this.chunk('assistant', update);
      case 'agent_thought_chunk':
        return this.chunk('thinking', update);
      case 'tool_call':
        return void this.call(update);
      case 'tool_call_update':
        return void ((this.calls.has(update.toolCallId) || update.title) && this.call(update));
      case 'notice':
        return this.notice([update.title, update.description].filter(Boolean).join('\n'), update.severity === 'error');
      case 'compaction_update':
        if (update.status === 'completed') this.notice('Conversation compacted');
        if (update.error) this.notice(`Compaction failed: ${update.error}`, true);
        return;
      default:
    }
  }

  add(fields: Omit<Item, 'id' | 'turn'>): Item {
    this.flush();
    return this.sink.put({ id: randomId(), turn: this.turn, ...fields });
  }

  notice(text: string, error = false): void {
    this.add({ kind: 'notice', text, ...(error && { error }) });
  }

  /** Adds to what is known of a call, and gives that. */
  call(update: ToolCallUpdate & Pick<Call, 'ended'>): { call: Call; item: Item } {
    const known = this.calls.get(update.toolCallId);
    const call = merge(known?.call, update, this.cwd);
    const fields = fieldsOf(call, this.cwd);
    let item = known ? { ...known.item, ...fields } : this.add({ kind: 'tool', ...fields });
    if (known && isRunning(item)) this.sink.show(item);
    else if (known) item = this.sink.put(item);
    this.calls.set(call.toolCallId, { call, item });
    return { call, item };
  }

  /** Makes a notice of the open message's last chunk if that is the agent's own remark, and gives an error's text. */
  splitRemark(): string | undefined {
    const { message } = this;
    const [, level, text] = /^(Error|Info): (.+)/s.exec(message?.last ?? '') ?? [];
    if (!message || !text) return undefined;
    const error = level === 'Error';
    message.item = { ...message.item, text: message.item.text.slice(0, -message.last.length) };
    if (message.item.text) this.notice(text, error);
    else message.item = { ...message.item, kind: 'notice', text, error };
    return error ? text : undefined;
  }

  /** The open message is complete. */
  flush(): void {
    if (this.message) this.sink.put(this.message.item);
    this.message = undefined;
  }

  endTurn(): void {
    this.flush();
    for (const [toolCallId, { item }] of this.calls) if (isRunning(item)) this.call({ toolCallId, ended: 'stopped' });
    this.calls.clear();
  }

  private chunk(kind: Item['kind'], { content, messageId: id }: ContentChunk): void {
    const text = textOf(content);
    if (!text) return;
    if (this.message?.item.kind !== kind || this.message.id !== id) this.flush();
    if (this.message) {
      const { item } = this.message;
      this.message = { id, last: text, item: { ...item, text: item.text + text } };
      this.sink.append(item.id, text);
    } else if (text.trim()) {
      this.message = { id, last: text, item: { id: randomId(), kind, text, turn: this.turn } };
      this.sink.show(this.message.item);
    }
  }
}
