// A scripted model behind four APIs, so that the real agents run with no network. script.ts says what it replies.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { anthropic } from './anthropic';
import type { Api, Reply, Stream } from './api';
import { chat } from './chat';
import { gemini } from './gemini';
import { responses } from './responses';
import { currentTurn, script, type Outcome } from './script';

const APIS: Api[] = [anthropic, responses, chat, gemini];
const TITLE = 'Scripted conversation';

/** A request that began a reply. */
interface Seen {
  prompt: string;
  model: string;
  effort?: string;
  key?: string;
  /** As data URLs. */
  images: string[];
}

const keyOf = ({ headers }: IncomingMessage) =>
  headers.authorization?.replace(/^Bearer /, '') ?? (headers['x-api-key'] ?? headers['x-goog-api-key'])?.toString();

function streamTo(response: ServerResponse, text = '', afterFirstLine?: Promise<void>): Stream {
  async function* lines() {
    for (const line of text.match(/[^\n]*\n|[^\n]+/g) ?? []) {
      yield line;
      await afterFirstLine;
    }
  }
  const send: Stream['send'] = (data, event) =>
    response.write(
      `${event ? `event: ${event}\n` : ''}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`,
    );
  return { send, lines: lines() };
}

export async function startModelServer() {
  const gates = new Map<string, { opened: Promise<void>; open(): void }>();
  const gate = (name: string) => {
    let open = () => {};
    const made = gates.get(name) ?? { opened: new Promise<void>((done) => (open = done)), open: () => open() };
    gates.set(name, made);
    return made;
  };
  /** Each prompt that began a reply, in order. */
  const prompts: string[] = [];
  const requests: Seen[] = [];
  const scenes = new Map<string, { title: string; replies: Reply[] }>();

  const server = createServer(async (incoming, response) => {
    const answer = (status: number, body: object, headers = {}) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    const path = incoming.url?.split('?')[0] ?? '';
    const api = APIS.find(({ route }) => route.test(path));
    if (path.endsWith('/models')) return answer(200, { object: 'list', data: [{ id: 'mock-model' }], models: [] });
    if (!api) return answer(404, anthropic.error(404, 'No such route'));
    try {
      const request = api.read((await json(incoming)) as never, path);
      const { model, effort } = request;
      const turn = currentTurn(request.messages);
      // A request without tools is one of the CLI's side jobs, such as naming the conversation.
      const sideJob = !request.tools.length;
      if (!sideJob && turn.prompt && !turn.results.length) {
        prompts.push(turn.prompt);
        requests.push({ prompt: turn.prompt, model, effort, key: keyOf(incoming), images: turn.images });
      }
      const scene = [...scenes].find(([prompt]) => turn.prompt.includes(prompt))?.[1];
      const name = scene?.title ?? TITLE;
      const title = api === chat ? name : JSON.stringify({ title: name });
      const reply: Outcome = sideJob ? { text: title } : (scene?.replies[turn.results.length] ?? script(request, turn));
      if (reply === 'hang') return;
      if ('status' in reply) return answer(reply.status, api.error(reply.status, 'Scripted failure'));
      if ('limit' in reply) {
        const { body, headers } = api.limit(reply.limit);
        return answer(429, body, headers);
      }
      if (!request.stream) return answer(200, api.whole(reply, model));
      response.writeHead(200, { 'content-type': 'text/event-stream', ...api.headers?.() });
      const opened = reply.gate === undefined ? undefined : gate(reply.gate).opened;
      await api.stream(reply, streamTo(response, reply.text, opened), model);
      response.end();
    } catch (error) {
      if (response.headersSent) response.destroy();
      else answer(400, api.error(400, String(error)));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    prompts,
    requests,
    /** Answers a prompt that has no keyword, for pictures. Each reply but the last makes one call. */
    stage: (prompt: string, title: string, replies: Reply[]) => void scenes.set(prompt, { title, replies }),
    release: (name: string) => gate(name).open(),
    close: () => new Promise((done) => server.close(done).closeAllConnections()),
  };
}
