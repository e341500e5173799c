// Google's Gemini API, for Gemini CLI.
import { dataUrl, LIMIT_MESSAGE, textsOf, USAGE, type Api, type Message, type Reply, type Schema } from './api';

interface Content {
  role?: string;
  parts: {
    text?: string;
    inlineData?: { mimeType: string; data: string };
    functionResponse?: { response: { output?: string; error?: string } };
  }[];
}

interface Body {
  generationConfig?: { thinkingConfig?: { thinkingLevel?: string } };
  tools?: { functionDeclarations?: { name: string; parametersJsonSchema?: Schema }[] }[];
  contents: Content[];
}

const messageOf = ({ role, parts }: Content): Message => ({
  role: role === 'model' ? 'assistant' : 'user',
  texts: textsOf(parts),
  images: parts.flatMap(({ inlineData }) => (inlineData ? dataUrl(inlineData.mimeType, inlineData.data) : [])),
  results: parts
    .flatMap((part) => part.functionResponse?.response ?? [])
    .map(({ output, error }) => ({ text: error ?? output ?? '', failed: error !== undefined })),
});

const chunk = (parts: object[], finishReason?: string) => ({
  candidates: [{ content: { role: 'model', parts }, finishReason }],
});
const last = (parts: object[], { calls = [] }: Reply) => ({
  ...chunk([...parts, ...calls.map(({ name, input }) => ({ functionCall: { name, args: input } }))], 'STOP'),
  usageMetadata: {
    promptTokenCount: USAGE.input,
    candidatesTokenCount: USAGE.output,
    totalTokenCount: USAGE.input + USAGE.output,
  },
});

const RPC = 'type.googleapis.com/google.rpc';

export const gemini: Api<Body> = {
  route: /:(streamG|g)enerateContent$/,
  read: (body, path) => ({
    model: /([^/]+):\w+$/.exec(path)?.[1] ?? '',
    effort: body.generationConfig?.thinkingConfig?.thinkingLevel,
    stream: path.includes(':stream'),
    tools: (body.tools ?? [])
      .flatMap((group) => group.functionDeclarations ?? [])
      .map(({ name, parametersJsonSchema }) => ({ name, schema: parametersJsonSchema })),
    messages: body.contents.map(messageOf),
  }),
  async stream(reply, out) {
    if (reply.thinking) out.send(chunk([{ thought: true, text: reply.thinking }]));
    for await (const text of out.lines) out.send(chunk([{ text }]));
    out.send(last(reply.calls?.length ? [] : [{ text: '' }], reply));
  },
  whole: (reply) => last(reply.text ? [{ text: reply.text }] : [], reply),
  error: (code, message) => ({ error: { code, message, status: code < 500 ? 'INVALID_ARGUMENT' : 'INTERNAL' } }),
  limit(seconds) {
    const details = [
      { '@type': `${RPC}.QuotaFailure`, violations: [{ quotaId: 'GenerateRequestsPerDayPerProjectPerModel' }] },
      { '@type': `${RPC}.RetryInfo`, retryDelay: `${seconds}s` },
    ];
    const message = `${LIMIT_MESSAGE}. Please retry in ${seconds}s.`;
    return { body: { error: { code: 429, status: 'RESOURCE_EXHAUSTED', message, details } } };
  },
};
