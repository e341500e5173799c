// OpenAI's Responses API, for Codex.
import { epochIn, LIMIT_MESSAGE, newId, partsOf, resultOf, textsOf, USAGE } from './api';
import type { Api, Message, Reply, Schema, Tool } from './api';
import { chat } from './chat';

type Content = string | { text?: string; image_url?: string }[];

interface Item {
  role?: string;
  content?: Content;
  output?: Content;
}

interface Offered {
  type: string;
  name?: string;
  parameters?: Schema;
  tools?: Offered[];
}

interface Body {
  model: string;
  stream?: boolean;
  reasoning?: { effort?: string };
  tools?: Offered[];
  input: Item[];
}

const toolsOf = (offered: Offered[] = [], namespace?: string): Tool[] =>
  offered.flatMap(({ type, name = type, parameters, tools }) =>
    tools ? toolsOf(tools, name) : { name, namespace, schema: parameters },
  );

function messageOf({ role = 'assistant', content, output }: Item): Message {
  if (output !== undefined) return { role: 'user', texts: [], results: [resultOf(textsOf(output).join(' '))] };
  const images = partsOf(content).flatMap((part) => part.image_url ?? []);
  return { role: role === 'user' || role === 'assistant' ? role : 'system', texts: textsOf(content), images };
}

function responseOf({ thinking, text, calls = [] }: Reply, model: string) {
  const thought = { type: 'reasoning', id: newId('rs'), summary: [{ type: 'summary_text', text: thinking }] };
  const said = { type: 'message', id: newId('msg'), role: 'assistant', content: [{ type: 'output_text', text }] };
  const called = calls.map(({ input, ...tool }) => ({
    type: 'function_call',
    id: newId('fc'),
    call_id: newId('call'),
    ...tool,
    arguments: JSON.stringify(input),
  }));
  return {
    id: newId('resp'),
    object: 'response',
    status: 'completed',
    model,
    output: [...(thinking ? [thought] : []), ...(text ? [said] : []), ...called],
    usage: { input_tokens: USAGE.input, output_tokens: USAGE.output, total_tokens: USAGE.input + USAGE.output },
  };
}

const limitHeaders = (percent: number, seconds: number) => ({
  'x-codex-primary-used-percent': percent,
  'x-codex-primary-window-minutes': 300,
  'x-codex-primary-reset-at': epochIn(seconds),
});

export const responses: Api<Body> = {
  route: /\/responses$/,
  read: (body) => ({
    model: body.model,
    effort: body.reasoning?.effort,
    stream: !!body.stream,
    tools: toolsOf(body.tools),
    messages: body.input.map(messageOf),
  }),
  headers: () => limitHeaders(12, 3600),
  async stream(reply, out, model) {
    const send = (name: string, data: object) => out.send({ type: `response.${name}`, ...data }, `response.${name}`);
    const response = responseOf(reply, model);
    send('created', { response: { id: response.id, status: 'in_progress', model, output: [] } });
    for (const [output_index, item] of response.output.entries()) {
      const at = { item_id: item.id, output_index };
      const empty = { reasoning: { summary: [] }, message: { content: [] } }[item.type] ?? { arguments: '' };
      send('output_item.added', { output_index, item: { ...item, ...empty } });
      if (item.type === 'reasoning') {
        send('reasoning_summary_text.delta', { ...at, summary_index: 0, delta: reply.thinking });
      } else if (item.type === 'message') {
        for await (const delta of out.lines) send('output_text.delta', { ...at, content_index: 0, delta });
      }
      send('output_item.done', { output_index, item });
    }
    send('completed', { response });
  },
  whole: responseOf,
  error: chat.error,
  limit: (seconds) => ({
    headers: limitHeaders(100, seconds),
    body: { error: { type: 'usage_limit_reached', message: LIMIT_MESSAGE, resets_at: epochIn(seconds) } },
  }),
};
