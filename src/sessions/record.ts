import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { RUNTIMES } from '../protocol/overview';
import { readStored, writeStored } from '../system/stored';
import { Unsaved } from './unsaved';

const StoredPrompt = v.object({
  id: v.string(),
  text: v.string(),
  by: v.string(),
  state: v.picklist(['queued', 'sending', 'unconfirmed']),
  /** While sending: the id of the newest item of the user's before it. */
  after: v.optional(v.string()),
  at: v.optional(v.number()),
  files: v.optional(v.array(v.object({ id: v.string(), name: v.string(), mime: v.string() }))),
});

const SessionRecord = v.object({
  name: v.string(),
  agent: v.string(),
  cwd: v.string(),
  args: v.array(v.string()),
  settings: v.record(v.string(), v.string()),
  profile: v.optional(v.string()),
  runtime: v.optional(v.picklist(RUNTIMES)),
  /** The session runs this command of the agent's maker, and not the agent. */
  task: v.optional(v.picklist(['install', 'signIn'])),
  /** The session runs the set-up command for the worktree of this other one. */
  prepares: v.optional(v.string()),
  /** The address of the user's own server that it joins. */
  join: v.optional(v.string()),
  /** For an agent that hands over: where the conversation is. */
  surface: v.picklist(['chat', 'terminal']),
  /** The agent runs outside Baton, and reports through the hooks that the user installed. */
  outside: v.optional(v.boolean()),
  halted: v.nullable(v.object({ cause: v.picklist(['limit', 'sleep']), resetsAt: v.nullable(v.number()) })),
  createdAt: v.number(),
  title: v.nullable(v.string()),
  conversation: v.nullable(v.object({ id: v.string(), path: v.string() })),
  launch: v.string(),
  /** How the newest launch ended. Null while it runs, and so also after the host was killed. */
  ended: v.nullable(
    v.object({
      status: v.picklist(['exited', 'failed']),
      reason: v.string(),
      at: v.number(),
      cutOff: v.optional(v.boolean()),
    }),
  ),
  unread: v.boolean(),
  archived: v.boolean(),
  queue: v.array(StoredPrompt),
  paused: v.boolean(),
  /** The ids of the newest prompts, so that one that is sent twice is queued once. */
  receipts: v.array(v.string()),
});

export type StoredPrompt = v.InferOutput<typeof StoredPrompt>;
export type SessionRecord = v.InferOutput<typeof SessionRecord>;

export type Ending = Omit<NonNullable<SessionRecord['ended']>, 'at'>;

export function newRecord(fields: Pick<SessionRecord, 'agent' | 'cwd'> & Partial<SessionRecord>): SessionRecord {
  return {
    name: '',
    args: [],
    settings: {},
    surface: 'chat',
    halted: null,
    createdAt: Date.now(),
    title: null,
    conversation: null,
    launch: randomId(4),
    ended: null,
    unread: false,
    archived: false,
    queue: [],
    paused: false,
    receipts: [],
    ...fields,
  };
}

const fileIn = (folder: string) => join(folder, 'session.json');

/** What a session keeps across restarts of the host. */
export class RecordFile {
  private readonly unsaved: Unsaved;
  private erased = false;

  constructor(
    readonly folder: string,
    public value: SessionRecord,
    failed: (error: unknown) => () => void,
  ) {
    this.unsaved = new Unsaved(() => this.note({}), failed);
  }

  static read(folder: string): SessionRecord | undefined {
    return readStored(fileIn(folder), SessionRecord);
  }

  get saved(): boolean {
    return !this.unsaved.pending;
  }

  /** For what a user asks: it takes effect only once it is on disk, and throws otherwise. */
  commit(values: Partial<SessionRecord>): void {
    if (this.erased) throw new Problem('That session has been removed.', 'no-session');
    const value = { ...this.value, ...values };
    writeStored(fileIn(this.folder), value);
    this.value = value;
    this.unsaved.settle();
  }

  /** For what has happened already: it takes effect even if the disk refuses, which is reported until it is saved. */
  note(values: Partial<SessionRecord>): void {
    try {
      this.commit(values);
    } catch (error) {
      this.value = { ...this.value, ...values };
      if (!this.erased) this.unsaved.refused(error);
    }
  }

  /** Deletes the session's folder. Nothing is stored after that, since it would bring the session back. */
  erase(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
    this.erased = true;
  }

  /** Makes a last try to save what the disk refused. */
  close(): void {
    this.unsaved.close();
  }
}
