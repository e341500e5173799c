import type { Link } from './launch';
import type { Joined, ThreadInfo, Turn } from './thread';

export interface Listener {
  /** The chat is now in this thread. */
  joined(joined: Joined, turn: string | null): Promise<void>;
  changed(): void;
  failed(error: unknown): void;
}

/** Knows which of the server's threads are the session's, and joins the one that Codex's own UI has moved to. */
export class Threads {
  /** Whether someone is at the session's terminal. */
  attended = false;
  private current: ThreadInfo | undefined;
  private readonly known = new Map<string, ThreadInfo | undefined>();
  /** The messages that came during a join. They are heard once the thread is there. */
  private held: (() => void)[] | undefined;
  private joining = Promise.resolve();
  private closed = false;

  constructor(
    private readonly link: Link,
    private readonly listener: Listener,
  ) {}

  get moving(): boolean {
    return this.held !== undefined;
  }

  holdsBack(message: () => void): boolean {
    return this.closed || this.held?.push(message) !== undefined;
  }

  isSubagent(thread: string): boolean {
    return Boolean(this.known.get(thread)?.parentThreadId);
  }

  /** The user's own server has the threads of their other terminals too. */
  concerns(thread: string): boolean {
    const parent = this.known.get(thread)?.parentThreadId;
    return Boolean(this.link.server || thread === this.current?.id || (parent && this.concerns(parent)));
  }

  /** The UI does not say where it has moved. A thread just turns up, or tells its goal as it does on each resume. */
  notice(thread: string, method: string): void {
    if (method === 'thread/reverted' && thread === this.current?.id) return this.join(thread);
    if (thread === this.current?.id || (this.known.has(thread) && method !== 'thread/goal/cleared')) return;
    this.known.set(thread, this.known.get(thread));
    this.link.rpc.call<{ thread: ThreadInfo }>('thread/read', { threadId: thread }).then(
      ({ thread: info }) => {
        this.known.set(thread, info);
        if (info.status.type === 'notLoaded') this.known.delete(thread);
        else if (this.isTheUis(info)) this.join(thread);
        this.listener.changed();
      },
      () => this.known.delete(thread),
    );
  }

  /** Subscribes to a thread, and learns all that goes on in it: the server repeats its open requests. */
  join(threadId: string): void {
    this.known.set(threadId, this.known.get(threadId));
    this.joining = this.joining.then(() => this.enter(threadId)).catch(this.listener.failed);
  }

  /** After an adoption: hears the subagents' requests again, and finds a first thread that was opened meanwhile. */
  async rediscover(): Promise<void> {
    const { rpc } = this.link;
    try {
      await this.joining;
      for (const threadId of (await rpc.call<{ data: string[] }>('thread/loaded/list', {})).data) {
        const { thread } = await rpc.call<{ thread: ThreadInfo }>('thread/read', { threadId });
        this.known.set(threadId, thread);
        if (thread.parentThreadId) await rpc.call('thread/resume', { threadId, excludeTurns: true });
        else if (!this.current && this.isTheUis(thread)) this.join(threadId);
      }
    } catch {
      // A thread may end at any moment, and the server's own end is noticed elsewhere.
    }
  }

  close(): void {
    this.closed = true;
  }

  private isTheUis({ ephemeral, parentThreadId, source, path, cwd }: ThreadInfo): boolean {
    if (ephemeral || parentThreadId || typeof source !== 'string' || !path) return false;
    return Boolean(this.link.server) || (this.attended && cwd === this.current?.cwd);
  }

  private async enter(threadId: string): Promise<void> {
    const { rpc } = this.link;
    const held: (() => void)[] = (this.held = []);
    const resume = () => rpc.call<Joined>('thread/resume', { threadId, excludeTurns: true });
    // A new thread cannot be joined until it is stored. Reading its turns stores it, and gives it no name.
    const joined = await resume().catch(() =>
      rpc.call('thread/read', { threadId, includeTurns: true }).then(resume, resume),
    );
    const newest = { threadId, limit: 1, itemsView: 'notLoaded' };
    const active = joined.thread.status.type === 'active';
    const turns = active && (await rpc.call<{ data: Turn[] }>('thread/turns/list', newest));
    const turn = turns ? turns.data.find(({ status }) => status === 'inProgress') : undefined;
    if (this.closed) return;
    this.current = joined.thread;
    this.held = undefined;
    const entered = this.listener.joined(joined, turn?.id ?? null);
    for (const message of held) message();
    this.listener.changed();
    await entered;
  }
}
