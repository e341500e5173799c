import type { Details, Item, Tool, Usage } from '../../protocol/timeline';
import { percentLeft } from '../details';
import { stopped, type Translator } from '../transcript';
import { callOf, diffOf, imagesOf, objectIn, outcomeOf, textOf, type Part } from './tools';

/** The fields that Baton reads, of all the kinds of record in a rollout and of the items in them. */
interface Payload {
  type?: string;
  id?: string;
  cwd?: string;
  turn_id?: string;
  call_id?: string;
  client_id?: string;
  item?: Payload;
  name?: string;
  arguments?: string;
  input?: string;
  action?: object;
  output?: string | Part[];
  message?: string;
  text?: string;
  content?: Part[];
  summary_text?: string[];
  images?: string[];
  local_images?: string[];
  command?: string[];
  source?: string;
  status?: string;
  aggregated_output?: string;
  stdout?: string;
  stderr?: string;
  changes?: Record<string, { type: string; content?: string; unified_diff?: string; move_path?: string | null }>;
  receiver_thread_ids?: string[];
  agent_thread_id?: string;
  questions?: { title: string; options?: string[] | null }[] | null;
  error?: { message: string } | null;
  info?: { total_token_usage: Tokens; last_token_usage: Tokens; model_context_window: number | null } | null;
}

type Tokens = Record<'input_tokens' | 'output_tokens' | 'total_tokens', number>;
type Place = Pick<Item, 'id' | 'turn' | 'cursor'>;

const COMPACTED = 'The conversation was compacted.';
/** How the id of a script's step starts. */
const STEP = 'exec-';
const STATES: Record<string, Tool['state']> = { failed: 'failed', declined: 'denied' };

export const todosOf = (plan: unknown): Details['todos'] =>
  (Array.isArray(plan) ? (plan as { step: unknown; status: string }[]) : []).map(({ step, status }) => ({
    text: String(step),
    state: status === 'completed' ? 'done' : status === 'pending' ? 'pending' : 'active',
  }));

/** An error's message can be the provider's raw JSON. */
export function errorText(message: string): string {
  const { error, detail } = objectIn(message) as { error?: { message?: unknown }; detail?: unknown };
  const inner = error?.message ?? detail;
  return typeof inner === 'string' ? inner : message;
}

/** The id that Baton gave a prompt, from its item's. */
export const promptIdOf = ({ id }: Item): string => id.slice(id.indexOf(':') + 1);

/**
 * Turns a rollout's records into items. What was said comes from its events alone, since the messages that the model
 * got repeat it and hold injected context too. Calls come from the model's side, which has them before they end.
 */
export class CodexTranslator implements Translator {
  usage: Usage = {};
  todos: Details['todos'] | undefined;
  /** The newest turn whose end has been read. */
  ended: string | undefined;
  private turn = '';
  private readonly running = new Map<string, Item>();

  /** Paths are shown from `cwd`. `spawned` hears of the thread that a call has started. */
  constructor(
    private cwd = '',
    private readonly spawned?: (call: string, thread: string) => void,
  ) {}

  read(record: unknown, cursor: string): Item[] {
    const { type, payload } = (record ?? {}) as { type?: string; payload?: Payload };
    if (type === 'session_meta') this.cwd = String(payload?.cwd);
    if (!payload || (type !== 'event_msg' && type !== 'response_item')) return [];
    this.turn = payload.turn_id ?? this.turn;
    const place = { id: payload.item?.id ?? payload.call_id ?? `line-${cursor}`, turn: this.turn, cursor };
    const items = type === 'event_msg' ? this.event(payload, place) : this.response(payload, place);
    return items.filter(({ text, images }) => text.trim() || images);
  }

  /** The whole input of a running call, or of the one running script whose step it is. */
  inputOf(id: string): string | undefined {
    const [only, other] = this.running.values();
    return (this.running.get(id) ?? (id.startsWith(STEP) && !other ? only : undefined))?.tool?.input;
  }

  private event(event: Payload, place: Place): Item[] {
    switch (event.type) {
      case 'item_completed':
        return event.item ? this.item(event.item, place) : [];
      case 'task_started':
        return this.stopCalls();
      case 'task_complete':
        this.ended = place.turn;
        return [...this.stopCalls(), ...(event.error ? failure(event.error.message, place) : [])];
      case 'turn_aborted':
        this.ended = place.turn;
        return [...this.stopCalls(), ...notice('Interrupted.', place)];
      case 'token_count':
        if (event.info) this.usage = usageOf(event.info);
        return [];
      // Older versions have an event for each kind of item.
      case 'user_message': {
        const images = [...(event.images ?? []), ...(event.local_images ?? [])];
        const content = [{ text: event.message }, ...images.map((image_url) => ({ type: 'image', image_url }))];
        return this.item({ ...event, type: 'UserMessage', content }, place);
      }
      case 'agent_message':
        return [{ ...place, kind: 'assistant', text: event.message ?? '' }];
      case 'agent_reasoning':
        return [{ ...place, kind: 'thinking', text: event.text ?? '' }];
      case 'patch_apply_end':
        return this.item({ ...event, type: 'FileChange' }, place);
      case 'context_compacted':
        return notice(COMPACTED, place);
      case 'thread_rolled_back':
        return notice('The conversation was taken back to an earlier prompt.', place);
      default:
        return [];
    }
  }

  private item(item: Payload, place: Place): Item[] {
    const state = STATES[item.status ?? ''] ?? 'done';
    switch (item.type) {
      case 'UserMessage': {
        const id = item.client_id ? `${place.id}:${item.client_id}` : place.id;
        return [{ ...place, id, kind: 'user', text: textOf(item.content), ...imagesOf(item.content) }];
      }
      case 'AgentMessage': {
        const asked = item.questions?.map(({ title, options }) => [title, ...(options ?? [])].join('\n- ')) ?? [];
        return [{ ...place, kind: 'assistant', text: [textOf(item.content), ...asked].filter(Boolean).join('\n\n') }];
      }
      case 'Plan':
        return [{ ...place, kind: 'assistant', text: item.text ?? '' }];
      case 'Reasoning':
        return [{ ...place, kind: 'thinking', text: item.summary_text?.join('\n\n') ?? '' }];
      case 'ContextCompaction':
        return notice(COMPACTED, place);
      case 'EnteredReviewMode':
        return notice('A review has started.', place);
      case 'CommandExecution':
        this.startUncalled(item, place, 'exec_command', JSON.stringify({ command: item.command }));
        return this.finish(place.id, { state, output: item.aggregated_output ?? '' });
      case 'FileChange': {
        const changes = Object.entries(item.changes ?? {}).map(
          ([path, { type, content, unified_diff, move_path }]) => ({
            path,
            type,
            text: content ?? unified_diff ?? '',
            movedTo: move_path,
          }),
        );
        const diff = diffOf(changes, this.cwd);
        this.startUncalled(item, place, 'Edit', diff.path);
        return this.finish(place.id, { state, output: item.stderr || item.stdout, diff });
      }
      default: {
        const thread = item.agent_thread_id ?? item.receiver_thread_ids?.[0];
        if (thread && this.running.get(place.id)?.tool?.name === 'spawn_agent') this.spawned?.(place.id, thread);
        // The result follows, and does not always tell a failure.
        const call = this.running.get(place.id);
        if (call && state !== 'done') return this.finish(place.id, { state, output: item.error?.message });
        return [];
      }
    }
  }

  private response(response: Payload, place: Place): Item[] {
    const { type = '', name = '', output } = response;
    if (type === 'function_call' || type === 'custom_tool_call') {
      const input = response.arguments ?? response.input ?? '';
      if (name === 'update_plan') this.todos = todosOf(objectIn(input)['plan']);
      return [this.start(place, name, input)];
    }
    if (type === 'web_search_call') {
      this.start(place, 'web_search', JSON.stringify(response.action ?? {}));
      return this.finish(place.id, { state: 'done' });
    }
    if (!type.endsWith('_call_output')) return [];
    const text = textOf(output);
    return this.finish(place.id, { state: outcomeOf(text), output: text }).map((call) => ({
      ...call,
      ...imagesOf(output),
    }));
  }

  private start(place: Place, name: string, input: string): Item {
    const call: Item = { ...place, kind: 'tool', ...callOf(name, input, this.cwd) };
    this.running.set(call.id, call);
    return call;
  }

  /** The steps of a script, and the user's own `!` commands, have no call of the model's. */
  private startUncalled({ source }: Payload, place: Place, name: string, input: string): void {
    if (place.id.startsWith(STEP) || source === 'user_shell') this.start(place, name, input);
  }

  private finish(id: string, result: Partial<Tool>): Item[] {
    const call = this.running.get(id);
    this.running.delete(id);
    return call?.tool ? [{ ...call, tool: { ...call.tool, ...result } }] : [];
  }

  private stopCalls(): Item[] {
    const calls = [...this.running.values()].map(stopped);
    this.running.clear();
    return calls;
  }
}

const notice = (text: string, place: Place): Item[] => [{ ...place, kind: 'notice', text }];

const failure = (message: string, place: Place): Item[] => [
  { ...place, kind: 'notice', text: errorText(message), error: true },
];

function usageOf(info: NonNullable<Payload['info']>): Usage {
  const { total_token_usage: total, last_token_usage: last, model_context_window: window } = info;
  const left = window ? { contextLeft: percentLeft(last.total_tokens, window) } : {};
  return { inputTokens: total.input_tokens, outputTokens: total.output_tokens, ...left };
}
