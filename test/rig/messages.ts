import fs from 'node:fs';
import path from 'node:path';

/** The prompt that has the scripted model call `send_message`, by this agent's name for the tool. */
export const sending = (tool, to, text) => `mock:tool ${tool} ${JSON.stringify({ to, text })}`;

/** Calls Baton's tools as the Claude Code of this session would, without a turn of its model. */
export function toolsOf(box, session) {
  const file = path.join(box.paths.run, 'launches', session.state.launch, 'mcp.json');
  const { url, headers } = JSON.parse(fs.readFileSync(file, 'utf8')).mcpServers.baton;
  const post = (name, args, more = {}) =>
    fetch(url, {
      method: 'POST',
      headers: {
        ...headers,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        ...more,
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } }),
    });
  async function call(name, args) {
    const { result } = JSON.parse(/\{.*/.exec(await (await post(name, args)).text())[0]);
    return `${result.isError ? 'Error: ' : ''}${result.content[0].text}`;
  }
  return {
    post,
    token: headers.Authorization.split(' ')[1],
    list: async () => JSON.parse(await call('list_agents', {})).agents,
    send: (to, text) => call('send_message', { to, text }),
  };
}

/** The stored messages of a session, each as its sender and its text. */
export const messagesOf = (session) =>
  session.items.filter(({ kind, cursor }) => kind === 'message' && cursor).map(({ by, text }) => [by, text]);
