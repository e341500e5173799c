// The fields of OpenCode's records that Baton reads. Its server and its store give the same shapes.

export interface Tokens {
  input: number;
  output: number;
  reasoning: number;
  cache: { read: number; write: number };
}

export interface Failure {
  name: string;
  data?: { message?: string; statusCode?: number };
}

export interface ModelName {
  providerID: string;
  modelID: string;
}

export interface SessionInfo {
  id: string;
  parentID?: string;
  title: string;
  cost?: number;
  tokens?: Tokens;
  time: { updated: number };
  /** The user has undone this message and those after it. */
  revert?: { messageID: string };
}

export interface MessageInfo extends Partial<ModelName> {
  id: string;
  sessionID: string;
  role: 'user' | 'assistant';
  time: { created: number; completed?: number };
  /** The prompt that a reply belongs to. */
  parentID?: string;
  agent?: string;
  model?: ModelName & { variant?: string };
  path?: { cwd: string };
  tokens?: Tokens;
  error?: Failure;
  /** True on the reply that compacts a conversation. */
  summary?: unknown;
}

export interface ToolState {
  status: 'pending' | 'running' | 'completed' | 'error';
  input?: Record<string, unknown>;
  output?: string;
  error?: string;
  metadata?: Record<string, unknown>;
  attachments?: Part[];
}

export interface Part {
  id: string;
  messageID: string;
  type: string;
  text?: string;
  /** OpenCode wrote it, and not the user. */
  synthetic?: boolean;
  ignored?: boolean;
  time?: { end?: number };
  /** `typed` is Baton's note of the slash command that this text was made from. */
  metadata?: { typed?: string };
  mime?: string;
  url?: string;
  command?: string;
  description?: string;
  tool?: string;
  callID?: string;
  state?: ToolState;
}

export interface Message {
  info: MessageInfo;
  parts: Part[];
}

/** A permission request, or with `questions` a question. */
export interface Asked {
  id: string;
  sessionID: string;
  tool?: { messageID: string; callID: string };
  permission?: string;
  patterns?: string[];
  always?: string[];
  metadata?: Record<string, unknown>;
  questions?: {
    question: string;
    header?: string;
    multiple?: boolean;
    options?: { label: string; description?: string }[];
  }[];
}

export type Status = { type: 'idle' | 'busy' } | { type: 'retry'; attempt: number; message: string; next: number };

export interface Todo {
  content: string;
  status: string;
}

interface Events {
  'server.connected': object;
  'session.updated': { info: SessionInfo };
  'session.status': { status: Status };
  'session.error': { error?: Failure };
  'message.updated': { info: MessageInfo };
  'message.removed': { messageID: string };
  'message.part.updated': { part: Part };
  'message.part.delta': { messageID: string; partID: string; field: string; delta: string };
  'command.executed': { name: string; arguments: string };
  'todo.updated': { todos: Todo[] };
  'permission.asked': Asked;
  'question.asked': Asked;
  'permission.replied': { requestID: string };
  'question.replied': { requestID: string };
  'question.rejected': { requestID: string };
}

export type Event = { [T in keyof Events]: { type: T; properties: Events[T] & { sessionID?: string } } }[keyof Events];

export const ABORTED = 'MessageAbortedError';

/** Whether OpenCode has given a session a title yet. */
export const isTitled = (title: string): boolean => !/^New session - \d{4}-/.test(title);
