import type { Presence } from '../../protocol/commands';
import type { Session } from '../../protocol/overview';

/** A turn that the next queued prompt follows at once, or a request that is withdrawn at once, calls nobody. */
const SETTLE = 500;
/** The end of a turn waits this long for its verdict. */
const JUDGING = 20_000;
/** For so long a user who seems present can hold a call back. Then a request is pushed, and other news is dropped. */
const PATIENCE = 60_000;

/** One thing that a session has to tell. */
export interface Call {
  /** The request's id, or else when the turn ended. */
  key: string;
  request: boolean;
  state: 'settling' | 'held' | 'overdue' | 'over';
  timer?: NodeJS.Timeout;
  /** The devices that were sent it. */
  told: Set<string>;
}

export interface Watcher extends Presence {
  /** Absent at the desk. */
  device?: string;
}

interface Handlers {
  /** It may be called more than once for a call. */
  due(session: Session, call: Call): void;
  ended(session: Session, call: Call): void;
}

/** Follows the sessions and the user's presence, and decides when the phone is called. */
export class Calls {
  private readonly calls = new Map<string, Call>();
  private readonly watchers = new Map<object, Watcher>();
  private sessions = new Map<string, Session>();

  constructor(private readonly handlers: Handlers) {}

  of(session: string): Call | undefined {
    return this.calls.get(session);
  }

  update(sessions: Session[]): void {
    const before = this.sessions;
    this.sessions = new Map(sessions.map((session) => [session.id, session]));
    for (const [id, session] of before) if (!this.sessions.has(id)) this.replace(session);
    for (const session of sessions) {
      const old = before.get(session.id);
      if (old === session) continue;
      const { id, requests, status, since, unread } = session;
      const call = this.calls.get(id);
      const ended = unread && (status === 'idle' || status === 'failed');
      // Actions arrive in batches, so a whole turn may lie between two states.
      const fresh = old && old.since !== since && (status === 'failed' || old.status !== 'starting' || !old.unread);
      const key = requests[0]?.id ?? (ended && (fresh || call?.key === String(since)) ? String(since) : undefined);
      if (key !== call?.key || (call && !call.request && judged(call, old, session))) this.replace(session, key);
    }
  }

  /** Without `watcher`, that connection has closed. */
  setPresence(connection: object, watcher?: Watcher): void {
    if (watcher?.active) this.watchers.set(connection, watcher);
    else this.watchers.delete(connection);
    for (const id of this.calls.keys()) this.consider(id);
  }

  /** Whether the user has Baton in front of them on this device. */
  inUse(device: string): boolean {
    return [...this.watchers.values()].some((watcher) => watcher.device === device);
  }

  /** Whether this device shows what the session has to tell. */
  showsOn(device: string, session: Session): boolean {
    return [...this.watchers.values()].some((watcher) => watcher.device === device && shows(watcher, session));
  }

  close(): void {
    for (const { timer } of this.calls.values()) clearTimeout(timer);
    this.calls.clear();
  }

  private replace(session: Session, key?: string): void {
    const { id } = session;
    const old = this.calls.get(id);
    clearTimeout(old?.timer);
    this.calls.delete(id);
    if (old) this.handlers.ended(session, old);
    if (key === undefined) return;
    const call: Call = { key, request: session.requests.length > 0, state: 'settling', told: new Set() };
    const after = (ms: number, state: Call['state'], next?: () => void) => {
      call.timer = setTimeout(() => {
        call.state = state;
        next?.();
        this.consider(id);
      }, ms).unref();
    };
    this.calls.set(id, call);
    const judging = session.status === 'idle' && !call.request && session.verdict?.pending;
    after(judging ? JUDGING : SETTLE, 'held', () => after(PATIENCE, call.request ? 'overdue' : 'over'));
  }

  private consider(id: string): void {
    const [session, call] = [this.sessions.get(id), this.calls.get(id)];
    if (!session || !call) return;
    const present = [...this.watchers.values()].some((watcher) => !watcher.device || shows(watcher, session));
    if (call.state === 'overdue' || (call.state === 'held' && !present)) this.handlers.due(session, call);
  }
}

/** The verdict that a call waited for has come, or has turned bad since the call was made. */
function judged({ state }: Call, old: Session | undefined, { verdict }: Session): boolean | undefined {
  return state === 'settling' ? old?.verdict?.pending && !verdict?.pending : verdict?.bad && !old?.verdict?.bad;
}

/** A phone that shows no session shows the list, with every request on top. */
function shows({ chats, terminals }: Presence, { id, requests }: Session): boolean {
  const shown = [...chats, ...terminals];
  return shown.includes(id) || (!shown.length && requests.length > 0);
}
