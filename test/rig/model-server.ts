// A scripted model behind the Anthropic Messages API, so that the real Claude Code runs with no network.
// The newest prompt picks the reply:
//   mock:say TEXT      TEXT, with \n for a newline     mock:think         thinking, then text
//   mock:gate NAME     a line, a wait for `release(NAME)`, and one more line
//   mock:hang          nothing until interrupted       mock:error STATUS  an API error
//   mock:bash A ;; B   a Bash call for each command    mock:tool NAME {…} any tool call
//   mock:write FILE    a Write call                    mock:edit FILE     a Read, then an Edit of hello to goodbye
//   mock:ask           two questions                   mock:plan          a plan, then ExitPlanMode
//   mock:agent PROMPT  a subagent with that prompt     anything else      "You said: " and the prompt
// After tool calls it replies "Tool finished: " or "Tool failed: " and each result.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { resolve } from 'node:path';
import { json } from 'node:stream/consumers';

type Content = string | Block[];
type Block =
  | { type: 'text'; text: string }
  | { type: 'thinking'; thinking: string }
  | { type: 'tool_use'; id: string; name: string; input: object }
  | { type: 'tool_result'; content: Content; is_error?: boolean };

interface ModelRequest {
  model: string;
  stream?: boolean;
  system?: Content;
  tools?: unknown[];
  messages: { role: string; content: Content }[];
}

type Reply = { blocks: Block[]; gate?: string } | { status: number } | 'hang';

/** Text that Claude Code adds to the user's messages by itself. */
const INJECTED = /^\s*(<system-reminder>|<local-command|<command-|\[Request interrupted|\[Image: )/;
const USAGE = { input_tokens: 1200, output_tokens: 40 };

const id = (prefix: string) => `${prefix}_${randomBytes(12).toString('hex')}`;
const text = (value: string): Block => ({ type: 'text', text: value });
const call = (name: string, input: object): Block => ({ type: 'tool_use', id: id('toolu'), name, input });
const blocksOf = (content: Content = []) => (typeof content === 'string' ? [text(content)] : content);
const textsOf = (content?: Content) => blocksOf(content).flatMap((b) => (b.type === 'text' ? [b.text] : []));
const question = (header: string, asked: string, multiSelect: boolean, labels: string[]) => ({
  header,
  question: asked,
  multiSelect,
  options: labels.map((label) => ({ label, description: `Pick ${label}` })),
});

/** The newest prompt, and the tool results that came after it. */
function currentTurn({ messages }: ModelRequest) {
  const results: Extract<Block, { type: 'tool_result' }>[] = [];
  for (const { content } of messages.filter(({ role }) => role === 'user').reverse()) {
    const prompt = textsOf(content).findLast((value) => !INJECTED.test(value));
    if (prompt) return { prompt, results };
    const found = blocksOf(content).filter((block) => block.type === 'tool_result');
    if (!found.length) break;
    results.unshift(...found);
  }
  return { prompt: '', results };
}

function script(request: ModelRequest): Reply {
  const { prompt, results } = currentTurn(request);
  const [, keyword, arg = ''] = /^(?!<).*?mock:(\w+) *(.*)/s.exec(prompt.trim()) ?? [];
  const context = [request.system, ...request.messages.map((m) => m.content)].flatMap(textsOf).join('\n');
  const file_path = resolve(/working directory: (.+)/i.exec(context)?.[1] ?? '.', arg || 'hello.txt');
  const blocks = (...list: Block[]) => ({ blocks: list });

  if (results.length === 1 && !results[0]?.is_error) {
    if (keyword === 'edit') return blocks(call('Edit', { file_path, old_string: 'hello', new_string: 'goodbye' }));
    if (keyword === 'plan') return blocks(call('ExitPlanMode', {}));
  }
  if (results.length) {
    const lines = results.map((r) => `Tool ${r.is_error ? 'failed' : 'finished'}: ${textsOf(r.content).join(' ')}`);
    return blocks(text(lines.map((line) => line.slice(0, 400)).join('\n\n')));
  }
  switch (keyword) {
    case 'say':
      return blocks(text(arg.replaceAll('\\n', '\n')));
    case 'think':
      return blocks({ type: 'thinking', thinking: 'Weighing the options.' }, text('Thought it over.'));
    case 'gate':
      return { blocks: [text('Before the gate.\nAfter the gate.')], gate: arg };
    case 'hang':
      return 'hang';
    case 'error':
      return { status: Number(arg) || 400 };
    case 'bash': {
      const calls = arg.split(' ;; ').map((command) => call('Bash', { command, description: 'Scripted command' }));
      return blocks(text('Running a command.'), ...calls);
    }
    case 'tool':
      return blocks(call(arg.split(' ', 1).join(), JSON.parse(/\{.*/s.exec(arg)?.[0] ?? '{}')));
    case 'write':
      return blocks(call('Write', { file_path, content: 'hello\nworld\n' }));
    case 'edit':
      return blocks(call('Read', { file_path }));
    case 'ask': {
      const colour = question('Colour', 'Which colour?', false, ['Red', 'Blue']);
      const sizes = question('Sizes', 'Which sizes?', true, ['Small', 'Large']);
      return blocks(call('AskUserQuestion', { questions: [colour, sizes] }));
    }
    case 'plan': {
      const planFile = context.match(/\S+[\\/]plans[\\/][\w-]+\.md/g)?.at(-1);
      return blocks(call('Write', { file_path: planFile, content: '# Plan\n\n1. Write it\n2. Test it\n' }));
    }
    case 'agent':
      return blocks(call('Agent', { description: 'Scripted task', subagent_type: 'general-purpose', prompt: arg }));
    default:
      return blocks(text(`You said: ${prompt.slice(0, 200)}`));
  }
}

async function stream(response: ServerResponse, message: { content: Block[] }, afterFirstLine?: Promise<void>) {
  const send = (type: string, data: object = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send('message_start', { message: { ...message, content: [], stop_reason: null } });
  for (const [index, block] of message.content.entries()) {
    const start = (content_block: object) => send('content_block_start', { index, content_block });
    const delta = (value: object) => send('content_block_delta', { index, delta: value });
    if (block.type === 'tool_use') {
      start({ ...block, input: {} });
      delta({ type: 'input_json_delta', partial_json: JSON.stringify(block.input) });
    } else if (block.type === 'thinking') {
      start({ ...block, thinking: '' });
      delta({ type: 'thinking_delta', thinking: block.thinking });
      delta({ type: 'signature_delta', signature: 'c2NyaXB0ZWQ=' });
    } else if (block.type === 'text') {
      start({ ...block, text: '' });
      for (const line of block.text.split(/(?<=\n)/)) {
        delta({ type: 'text_delta', text: line });
        await afterFirstLine;
      }
    }
    send('content_block_stop', { index });
  }
  send('message_delta', { delta: { stop_reason: stopReason(message.content) }, usage: USAGE });
  send('message_stop');
  response.end();
}

const stopReason = (blocks: Block[]) => (blocks.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn');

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

  const server = createServer(async (incoming, response) => {
    const answer = (status: number, body: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const fail = (status: number, message: string) =>
      answer(status, { type: 'error', error: { type: 'api_error', message } });
    try {
      if (incoming.url?.split('?')[0] !== '/v1/messages') return fail(404, 'No such route');
      const request = (await json(incoming)) as ModelRequest;
      // A request without tools is one of the CLI's side jobs, such as naming the conversation.
      const sideJob = !request.tools?.length;
      const { prompt, results } = currentTurn(request);
      if (!sideJob && !results.length) prompts.push(prompt);
      const reply: Reply = sideJob ? { blocks: [text('{"title":"Scripted conversation"}')] } : script(request);
      if (reply === 'hang') return;
      if ('status' in reply) return fail(reply.status, 'Scripted failure');
      const { blocks: content } = reply;
      const message = {
        id: id('msg'),
        type: 'message',
        role: 'assistant',
        model: request.model,
        content,
        usage: USAGE,
      };
      if (!request.stream) return answer(200, { ...message, stop_reason: stopReason(content) });
      await stream(response, message, reply.gate === undefined ? undefined : gate(reply.gate).opened);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else fail(400, String(error));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    prompts,
    release: (name: string) => gate(name).open(),
    close: () => new Promise((done) => server.close(done).closeAllConnections()),
  };
}
