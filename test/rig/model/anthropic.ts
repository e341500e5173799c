// Anthropic's Messages API, for Claude Code.
import { dataUrl, epochIn, LIMIT_MESSAGE, newId, partsOf, textsOf, USAGE } from './api';
import type { Api, Message, Reply, Schema } from './api';

type Content = string | Block[];

interface Block {
  type: string;
  text?: string;
  source?: { media_type: string; data: string };
  content?: Content;
  is_error?: boolean;
}

interface Body {
  model: string;
  stream?: boolean;
  output_config?: { effort?: string };
  system?: Content;
  tools?: { name: string; input_schema?: Schema }[];
  messages: { role: Message['role']; content: Content }[];
}

const usage = { input_tokens: USAGE.input, output_tokens: USAGE.output };
const signature = 'c2NyaXB0ZWQ=';
const envelope = (model: string) => ({ id: newId('msg'), type: 'message', role: 'assistant', model, usage });
const stopReason = ({ calls }: Reply) => (calls?.length ? 'tool_use' : 'end_turn');
const toolUses = ({ calls = [] }: Reply) =>
  calls.map(({ name, input }) => ({ type: 'tool_use', id: newId('toolu'), name, input }));

export const anthropic: Api<Body> = {
  route: /\/messages$/,
  read: (body) => ({
    model: body.model,
    effort: body.output_config?.effort,
    stream: !!body.stream,
    tools: (body.tools ?? []).map(({ name, input_schema }) => ({ name, schema: input_schema })),
    messages: [{ role: 'system' as const, content: body.system }, ...body.messages].map(({ role, content }) => ({
      role,
      texts: textsOf(content),
      images: partsOf(content).flatMap(({ source }) => (source ? dataUrl(source.media_type, source.data) : [])),
      results: partsOf(content)
        .filter(({ type }) => type === 'tool_result')
        .map((result) => ({ text: textsOf(result.content).join(' '), failed: !!result.is_error })),
    })),
  }),
  async stream(reply, out, model) {
    const send = (type: string, data: object = {}) => out.send({ type, ...data }, type);
    let index = 0;
    const start = (content_block: object) => send('content_block_start', { index, content_block });
    const delta = (value: object) => send('content_block_delta', { index, delta: value });
    const stop = () => send('content_block_stop', { index: index++ });
    send('message_start', { message: { ...envelope(model), content: [], stop_reason: null } });
    if (reply.thinking) {
      start({ type: 'thinking', thinking: '' });
      delta({ type: 'thinking_delta', thinking: reply.thinking });
      delta({ type: 'signature_delta', signature });
      stop();
    }
    if (reply.text) {
      start({ type: 'text', text: '' });
      for await (const text of out.lines) delta({ type: 'text_delta', text });
      stop();
    }
    for (const use of toolUses(reply)) {
      start({ ...use, input: {} });
      delta({ type: 'input_json_delta', partial_json: JSON.stringify(use.input) });
      stop();
    }
    send('message_delta', { delta: { stop_reason: stopReason(reply) }, usage });
    send('message_stop');
  },
  whole: (reply, model) => ({
    ...envelope(model),
    content: [...(reply.text ? [{ type: 'text', text: reply.text }] : []), ...toolUses(reply)],
    stop_reason: stopReason(reply),
  }),
  error: (_, message) => ({ type: 'error', error: { type: 'api_error', message } }),
  limit: (seconds) => ({
    headers: {
      'retry-after': seconds,
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      'anthropic-ratelimit-unified-reset': epochIn(seconds),
      'anthropic-ratelimit-unified-5h-reset': epochIn(seconds),
      'anthropic-ratelimit-unified-5h-utilization': 1,
    },
    body: { type: 'error', error: { type: 'rate_limit_error', message: LIMIT_MESSAGE } },
  }),
};
