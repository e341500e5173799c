import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { BUILD } from '../protocol/build';
import type { Messages } from '../sessions/messages';
import type { Session } from '../sessions/session';

const MAX_BODY = 1024 * 1024;

const LIST = `Lists the other coding agents that the user runs in Baton. The user may name one as @name.`;
const SEND = `Sends a message to another coding agent in Baton: a task, a question or a reply. It sees none of your \
conversation, so include what it needs. Its reply arrives later as a message, so end your turn or carry on. Send no \
mere thanks or acknowledgement.`;

const MESSAGE = fromJsonSchema<{ to: string; text: string }>({
  type: 'object',
  properties: { to: { type: 'string', description: "The agent's name" }, text: { type: 'string' } },
  required: ['to', 'text'],
});

const said = (text: string) => ({ content: [{ type: 'text' as const, text }] });

function serverFor(session: Session, messages: () => Promise<Messages>): McpServer {
  const capabilities = { tools: { listChanged: false } };
  const server = new McpServer({ name: 'baton', version: BUILD.version }, { capabilities });
  server.registerTool('list_agents', { description: LIST, annotations: { readOnlyHint: true } }, async () => {
    const agents = (await messages()).list(session).map(({ id: _, ...agent }) => agent);
    return said(JSON.stringify({ you: session.record.value.name, agents }));
  });
  server.registerTool('send_message', { description: SEND, inputSchema: MESSAGE }, async ({ to, text }) =>
    said((await messages()).send(session, to, text)),
  );
  return server;
}

/** The `baton` MCP server. It keeps nothing between requests, so an agent does not notice a new host. */
export function mcpServer(bearer: (token: string) => Session | undefined, messages: () => Promise<Messages>): Server {
  const handler = createMcpHandler(({ authInfo }) => serverFor(authInfo?.extra?.['session'] as Session, messages));
  async function answer(incoming: IncomingMessage, outgoing: ServerResponse) {
    const { method, headers } = incoming;
    const token = headers.authorization?.replace(/^Bearer /, '') ?? '';
    const session = bearer(token);
    const size = Number(headers['content-length']);
    // A 401 would send an agent looking for a sign-in.
    const refusal = !session ? 403 : method !== 'POST' ? 405 : !(size <= MAX_BODY) && 413;
    if (refusal) return outgoing.writeHead(refusal, { connection: 'close' }).end();
    const init = { method, headers: headers as Record<string, string>, body: await buffer(incoming) };
    const authInfo = { token, clientId: '', scopes: [], extra: { session } };
    const response = await handler.fetch(new Request('http://127.0.0.1/mcp', init), { authInfo });
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    for await (const chunk of response.body ?? []) outgoing.write(chunk);
    return outgoing.end();
  }
  return createServer((incoming, outgoing) => answer(incoming, outgoing).catch(() => outgoing.destroy()));
}
