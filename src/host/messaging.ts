import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import type { Server as HttpServer } from 'node:http';
import type { Server, Socket } from 'node:net';
import { join } from 'node:path';
import type { Launch } from '../agents/adapter';
import { listenOnLoopback, LOOPBACK } from '../bridge/listen';
import type { LINK_COMMANDS } from '../protocol/links';
import type { LinkParts, Links } from '../sessions/links';
import type { Messages } from '../sessions/messages';
import { readText, writeAtomic } from '../system/files';
import type { Handlers } from './handlers';

/** It opens the MCP server and nothing else, and so differs from the token of the launch's hooks. */
const bearerOf = (token: string) => createHash('sha256').update(token).digest('hex');

/** Where agents reach each other: one port for all, which outlives a crash. Nothing loads before its first use. */
export class Messaging {
  private readonly portFile: string;
  private listener: Promise<{ server: Server; port: number }> | undefined;
  private http: Promise<HttpServer> | undefined;
  private loaded: { messages?: Messages; links?: Links } = {};
  private readonly sockets = new Set<Socket>();

  readonly handlers: Pick<Handlers, keyof typeof LINK_COMMANDS> = {
    link: async ({ url }) => (await this.links()).add(url),
    unlink: async ({ link }) => (await this.links()).remove(link),
    exchange: async (args, { device = '', gone }) => (await this.links()).exchange(device, args, gone),
    leave: (_, { device = '' }) => this.parts.revoke(device),
  };

  constructor(private readonly parts: LinkParts) {
    this.portFile = join(parts.paths.run, 'mcp-port');
  }

  /** Shows what an earlier host left waiting. */
  async resume(): Promise<void> {
    const { paths, problem } = this.parts;
    if (existsSync(paths.links)) await this.links().catch(problem);
    if (existsSync(paths.messages)) await this.messages().catch(problem);
  }

  withdraw(letter: string): void {
    this.loaded.links?.withdraw(letter);
  }

  /** The MCP server for the launch that has this token. An agent runs on without one. */
  async serverFor(token: string): Promise<Launch['mcp']> {
    try {
      const { port } = await (this.listener ??= this.listen());
      return { url: `http://${LOOPBACK}:${port}/mcp`, token: bearerOf(token) };
    } catch (error) {
      this.listener = undefined;
      return void this.parts.problem(error);
    }
  }

  /** With `leave`, agents run on and the next host takes the port. */
  async close(leave: boolean): Promise<void> {
    this.loaded.links?.close();
    (await this.listener?.catch(() => {}))?.server.close();
    for (const socket of this.sockets) socket.destroy();
    if (!leave) rmSync(this.portFile, { force: true });
  }

  private async messages(): Promise<Messages> {
    const { Messages } = await import('../sessions/messages');
    return (this.loaded.messages ??= new Messages(this.parts.paths.messages, this.parts.sessions));
  }

  private async links(): Promise<Links> {
    const [{ Links }, messages] = await Promise.all([import('../sessions/links'), this.messages()]);
    return (this.loaded.links ??= new Links(this.parts, messages));
  }

  private async listen() {
    const earlier = Number(readText(this.portFile));
    const serve = (socket: Socket) => this.serve(socket);
    const listener = await listenOnLoopback(earlier, serve).catch(() => {
      this.parts.problem(`Another program took port ${earlier}. Restart the agents that use it to message each other.`);
      return listenOnLoopback(undefined, serve);
    });
    try {
      if (listener.port !== earlier) writeAtomic(this.portFile, String(listener.port));
    } catch (error) {
      this.parts.problem(error);
    }
    return listener;
  }

  private serve(socket: Socket): void {
    this.sockets.add(socket.on('error', () => {}).on('close', () => this.sockets.delete(socket)));
    const bearer = (token: string) =>
      this.parts.sessions.all.find(({ runner }) => runner.token && bearerOf(runner.token) === token);
    this.http ??= import('./mcp').then(({ mcpServer }) => mcpServer(bearer, () => this.messages()));
    void this.http.then((http) => http.emit('connection', socket));
  }
}
