import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import type { Server as HttpServer } from 'node:http';
import type { Server, Socket } from 'node:net';
import { join } from 'node:path';
import type { Launch } from '../agents/adapter';
import { listenOnLoopback, LOOPBACK } from '../bridge/listen';
import type { Messages } from '../sessions/messages';
import type { Sessions } from '../sessions/sessions';
import { readText, writeAtomic } from '../system/files';
import type { Paths } from '../system/paths';

/** It opens the MCP server and nothing else, and so differs from the token of the launch's hooks. */
const bearerOf = (token: string) => createHash('sha256').update(token).digest('hex');

interface Parts {
  paths: Paths;
  sessions: Sessions;
  problem(error: unknown): void;
}

/** Where agents reach each other: one port for all, which outlives a crash. Nothing loads before its first use. */
export class Messaging {
  private readonly portFile: string;
  private readonly file: string;
  private listener: Promise<{ server: Server; port: number }> | undefined;
  private http: Promise<HttpServer> | undefined;
  private loaded: Promise<Messages> | undefined;
  private readonly sockets = new Set<Socket>();

  constructor(private readonly parts: Parts) {
    this.portFile = join(parts.paths.run, 'mcp-port');
    this.file = join(parts.paths.home, 'messages.json');
  }

  /** Shows what an earlier host left waiting. */
  async resume(): Promise<void> {
    if (existsSync(this.file)) await this.messages().catch(this.parts.problem);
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
    (await this.listener?.catch(() => {}))?.server.close();
    for (const socket of this.sockets) socket.destroy();
    if (!leave) rmSync(this.portFile, { force: true });
  }

  private messages(): Promise<Messages> {
    return (this.loaded ??= import('../sessions/messages')
      .then(({ Messages }) => new Messages(this.file, this.parts.sessions))
      .catch((error) => ((this.loaded = undefined), Promise.reject(error))));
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
