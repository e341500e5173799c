// OpenAI's Chat Completions API, for OpenCode, Copilot, Kimi and Grok.
import { epochIn, LIMIT_MESSAGE, newId, partsOf, resultOf, textsOf, USAGE } from './api';
import type { Api, Message, Reply, Schema } from './api';

interface ChatMessage {
  role: string;
  content?: string | { text?: string; image_url?: { url: string } }[] | null;
}

interface Body {
  model: string;
  stream?: boolean;
  reasoning_effort?: string;
  tools?: { function?: { name: string; parameters?: Schema } }[];
  messages: ChatMessage[];
}

function messageOf({ role, content }: ChatMessage): Message {
  if (role === 'tool') return { role: 'user', texts: [], results: [resultOf(textsOf(content).join(' '))] };
  const images = partsOf(content).flatMap((part) => part.image_url?.url ?? []);
  return { role: role === 'user' || role === 'assistant' ? role : 'system', texts: textsOf(content), images };
}

const usage = { prompt_tokens: USAGE.input, completion_tokens: USAGE.output, total_tokens: USAGE.input + USAGE.output };
const envelope = (object: string, model: string) => ({ id: newId('chatcmpl'), object, created: epochIn(0), model });
const finishReason = ({ calls }: Reply) => (calls?.length ? 'tool_calls' : 'stop');
const toolCalls = ({ calls }: Reply) =>
  calls?.map(({ name, input }, index) => ({
    index,
    id: newId('call'),
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  }));

export const chat: Api<Body> = {
  route: /\/chat\/completions$/,
  read: (body) => ({
    model: body.model,
    effort: body.reasoning_effort,
    stream: !!body.stream,
    tools: (body.tools ?? []).flatMap(({ function: f }) => (f ? { name: f.name, schema: f.parameters } : [])),
    messages: body.messages.map(messageOf),
  }),
  async stream(reply, out, model) {
    const head = envelope('chat.completion.chunk', model);
    const send = (delta: object) => out.send({ ...head, choices: [{ index: 0, delta, finish_reason: null }] });
    send({ role: 'assistant' });
    if (reply.thinking) send({ reasoning_content: reply.thinking });
    for await (const content of out.lines) send({ content });
    for (const call of toolCalls(reply) ?? []) send({ tool_calls: [call] });
    out.send({ ...head, choices: [{ index: 0, delta: {}, finish_reason: finishReason(reply) }], usage });
    out.send('[DONE]');
  },
  whole(reply, model) {
    const message = { role: 'assistant', content: reply.text ?? null, tool_calls: toolCalls(reply) };
    const choices = [{ index: 0, message, finish_reason: finishReason(reply) }];
    return { ...envelope('chat.completion', model), choices, usage };
  },
  error: (status, message) => ({ error: { type: status < 500 ? 'invalid_request_error' : 'server_error', message } }),
  limit: (seconds) => ({
    headers: { 'retry-after': seconds, 'x-ratelimit-reset-requests': `${seconds}s` },
    body: { error: { type: 'requests', code: 'rate_limit_exceeded', message: LIMIT_MESSAGE } },
  }),
};
