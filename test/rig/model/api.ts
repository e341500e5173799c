// What the script and the wire formats have in common.
import { randomBytes } from 'node:crypto';

export interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
}

export interface Tool {
  name: string;
  namespace?: string;
  schema?: Schema;
}

export interface Result {
  text: string;
  failed: boolean;
}

export interface Message {
  /** Tool results count as the user's. */
  role: 'user' | 'assistant' | 'system';
  texts: string[];
  /** As data URLs. */
  images?: string[];
  results?: Result[];
}

export interface ModelRequest {
  model: string;
  effort?: string;
  stream: boolean;
  tools: Tool[];
  messages: Message[];
}

export interface Call {
  name: string;
  namespace?: string;
  input: object;
}

export interface Reply {
  thinking?: string;
  text?: string;
  calls?: Call[];
}

export interface Refusal {
  headers?: Record<string, string | number>;
  body: object;
}

export interface Stream {
  send(data: object | string, event?: string): void;
  /** The reply's text, line by line, at the script's pace. */
  lines: AsyncIterable<string>;
}

/** One wire format. */
export interface Api<Body = never> {
  route: RegExp;
  read(body: Body, path: string): ModelRequest;
  /** Sent with every reply. */
  headers?(): Record<string, string | number>;
  stream(reply: Reply, out: Stream, model: string): Promise<void>;
  whole(reply: Reply, model: string): object;
  error(status: number, message: string): object;
  /** The 429 for a usage limit that ends in so many seconds. */
  limit(seconds: number): Refusal;
}

export const USAGE = { input: 1200, output: 40 };
export const LIMIT_MESSAGE = 'The usage limit has been reached';

export const newId = (prefix: string) => `${prefix}_${randomBytes(12).toString('hex')}`;
export const epochIn = (seconds: number) => Math.floor(Date.now() / 1000) + seconds;
export const dataUrl = (type: string, base64: string) => `data:${type};base64,${base64}`;

export const partsOf = <Part>(content: string | Part[] | null | undefined) =>
  (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? [])) as Part[];
export const textsOf = (content?: string | { text?: string }[] | null) =>
  partsOf(content).flatMap(({ text }) => text ?? []);

/** OpenAI's formats have no flag for a call that failed, so its words must tell. */
export const resultOf = (text: string): Result => ({
  text,
  failed: /\b(rejected|denied|aborted)\b|exit(ed with)? code:? [1-9]/i.test(text),
});
