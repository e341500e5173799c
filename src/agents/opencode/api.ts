import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { Problem } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import type { Event } from './records';

/** How long the server may be silent. Its event stream has a heartbeat every ten seconds. */
const PATIENCE = 60_000;

export interface Address {
  url: string;
  username: string;
  password: string;
}

/** OpenCode's server, for one folder. Its replies can hold provider keys, so no error repeats one. */
export class Api {
  private readonly closing = new AbortController();

  constructor(
    readonly address: Address,
    private readonly cwd: string,
  ) {}

  get closed(): boolean {
    return this.closing.signal.aborted;
  }

  close(): void {
    this.closing.abort();
  }

  get<T>(path: string, timeout = PATIENCE): Promise<T> {
    return this.call('GET', path, undefined, timeout);
  }

  post<T>(path: string, body: object = {}, timeout = PATIENCE): Promise<T> {
    return this.call('POST', path, body, timeout);
  }

  async call<T>(method: string, path: string, body?: object, timeout = PATIENCE): Promise<T> {
    return JSON.parse((await text(await this.open(method, path, body, timeout))) || 'null') as T;
  }

  /** The events from now on, until the connection ends. */
  async *events(): AsyncGenerator<Event> {
    const input = await this.open('GET', '/event', undefined, PATIENCE);
    // Newer versions of `readline` also end a line at U+2028, which JSON leaves unescaped.
    let rest = '';
    for await (const chunk of input.setEncoding('utf8') as AsyncIterable<string>) {
      const lines = chunk.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? '';
      for (const line of lines) if (line.startsWith('data:')) yield JSON.parse(line.slice('data:'.length)) as Event;
    }
  }

  private async open(method: string, path: string, body: object | undefined, timeout: number) {
    const { url, username, password } = this.address;
    const headers = { 'content-type': 'application/json', 'x-opencode-directory': encodeURIComponent(this.cwd) };
    const options = { method, headers, timeout, auth: `${username}:${password}`, agent: false };
    const { signal } = this.closing;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      signal.throwIfAborted();
      const sent = request(url + path, options, resolve);
      const end = () => sent.destroy(new Error('The connection to OpenCode ended.'));
      signal.addEventListener('abort', end);
      sent.on('close', () => signal.removeEventListener('abort', end));
      sent.on('error', reject).on('timeout', end).end(JSON.stringify(body));
    });
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    const name = /"(?:name|_tag)":"(\w+)"/.exec(await text(response))?.[1] ?? `HTTP ${status}`;
    const next = 'Run `opencode` in this folder to see what is wrong.';
    throw new Problem(`OpenCode answered ${oneLine(name)}. ${next}`, String(status));
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof Problem && error.code === String(status);
