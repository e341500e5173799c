import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Agents } from '../agents/agents';
import type { Presence, Size } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import { MAX_STORED_SESSIONS } from '../protocol/limits';
import type { Overview, OverviewAction, Session as Summary } from '../protocol/overview';
import type { Topic } from '../protocol/topic';
import { readConfig } from '../system/config';
import type { Env } from '../system/environment';
import { entriesOf, tidyAway } from '../system/files';
import type { Paths } from '../system/paths';
import { Histories } from './histories';
import { checkName, freeName } from './names';
import { Programs } from './programs';
import { Projects } from './projects';
import { RecordFile, type SessionRecord } from './record';
import { Session, type Secrets, type SessionContext } from './session';
import { Starts } from './starts';
import type { SessionTimeline } from './timeline';

export interface Creation {
  name?: string;
  size?: Size;
  secrets?: Secrets;
  elsewhere?: boolean;
}

/** All sessions of this host, and their part of the overview. */
export class Sessions {
  readonly agents: Agents;
  readonly paths: Paths;
  readonly projects: Projects;
  readonly histories: Histories;
  readonly starts: Starts;
  private readonly sessions = new Map<string, Session>();
  private readonly presences = new Map<object, Presence>();
  private readonly context: SessionContext;
  private closing = false;

  constructor(
    private readonly overview: Topic<Overview, OverviewAction>,
    context: Omit<SessionContext, 'changed' | 'admit' | 'prepared'>,
  ) {
    this.context = {
      ...context,
      admit: () => this.admit(),
      prepared: (session) => this.prepared(session),
      changed: (session) => this.publish(session),
    };
    const changed = (projects: Overview['projects']) => overview.dispatch({ type: 'set', values: { projects } });
    this.agents = context.agents;
    this.paths = context.paths;
    this.projects = new Projects(context.paths.state, changed, context.problem);
    this.histories = new Histories(context.agents, context.paths.worktrees);
    this.starts = new Starts(this, this.histories);
  }

  get all(): Session[] {
    return [...this.sessions.values()];
  }

  get live(): number {
    return this.all.filter(({ live }) => live).length || Number(this.starts.busy);
  }

  /** Whether the host could end now, and leave all that is live to the next one. */
  get transferable(): boolean {
    const safe = ({ live, runner, queue }: Session) => !live || (runner.durable && runner.driver && !queue.sending);
    return !this.starts.busy && this.all.every(safe);
  }

  /** Lists the stored sessions. One that cannot be read is reported, and its files and its agent are left alone. */
  load(): void {
    const { paths, problem } = this.context;
    const launches = join(paths.run, 'launches');
    for (const folder of entriesOf(launches)) if (!Programs.lasts(folder)) tidyAway(folder);
    const stored: [string, SessionRecord][] = [];
    for (const entry of existsSync(paths.sessions) ? readdirSync(paths.sessions, { withFileTypes: true }) : []) {
      try {
        const record = entry.isDirectory() && RecordFile.read(join(paths.sessions, entry.name));
        if (!record) continue;
        // With an unreadable note it would count as ended, and a resume would start a second agent beside the first.
        if (!record.ended) new Programs(join(launches, record.launch)).recall();
        stored.push([entry.name, record]);
      } catch (error) {
        problem(error);
      }
    }
    for (const [id, record] of stored.sort(([, a], [, b]) => a.createdAt - b.createdAt)) {
      this.add(id, this.fileOf(id, record)).recover();
    }
  }

  get(id: string): Session {
    const session = this.sessions.get(id);
    if (!session) throw new Problem('That session has been removed.', 'no-session');
    return session;
  }

  find(id: string): Session | undefined {
    return this.sessions.get(id);
  }

  /** What the user's terminal has, which their git hooks, filters and credential helpers expect. */
  async userEnv(callers?: Env): Promise<Env> {
    return (await this.agents.storeSetup(this.agents.get('shell'), undefined, callers)).env;
  }

  withToken(token: string): Session | undefined {
    return this.all.find(({ runner }) => runner.token === token);
  }

  /** The timeline of a session or of a past conversation, for reads by cursor. */
  async timeline(id: string): Promise<SessionTimeline> {
    return this.find(id)?.open() ?? this.histories.timeline(id);
  }

  /** The same, to subscribe to. */
  async follow(id: string): Promise<{ timeline: SessionTimeline; release?(): void }> {
    const session = this.find(id);
    return session ? { timeline: await session.open() } : this.histories.open(id);
  }

  /** Stores a new session and starts its agent. If the agent cannot be found, nothing is stored. */
  async create(id: string, record: SessionRecord, { name, size, secrets, elsewhere }: Creation): Promise<void> {
    const { agent, profile, task, cwd } = record;
    const setup = record.outside
      ? await this.agents.storeSetup(this.agents.get(agent))
      : await this.agents.setup(agent, { profile, task, env: secrets?.env });
    if (this.closing) throw new Problem("Baton's host is stopping. Try again in a moment.");
    if (this.sessions.size >= MAX_STORED_SESSIONS) {
      throw new Problem(
        `Baton keeps at most ${MAX_STORED_SESSIONS} sessions. Remove some: their conversations stay in the history.`,
      );
    }
    this.admit();
    const named = this.overview.state.sessions;
    const base = task ? `${task === 'install' ? 'install' : 'sign-in'}-${agent}` : agent;
    const file = this.fileOf(id, record);
    file.commit({ name: name === undefined ? freeName(base, named) : checkName(name, id, named) });
    const started = this.add(id, file, secrets).start(setup, size, { elsewhere: elsewhere ?? false });
    try {
      this.projects.noteStart(id, task || record.outside ? undefined : (this.get(id).worktree?.project ?? cwd));
    } catch (error) {
      this.context.problem(error);
    }
    await started;
  }

  rename(id: string, name: string): void {
    this.get(id).update({ name: checkName(name, id, this.overview.state.sessions) });
  }

  async archive(id: string, archived: boolean): Promise<void> {
    const session = this.get(id);
    if (archived) await session.stop();
    session.update({ archived, unread: false });
  }

  async remove(id: string): Promise<void> {
    const session = this.sessions.get(id);
    if (!session) return;
    await session.dispose();
    await session.turns.remove(() => session.record.erase());
    if (this.sessions.delete(id)) this.overview.dispatch({ type: 'remove', id });
  }

  /** What a connection shows its user. Without `presence`, it has closed. */
  setPresence(connection: object, presence?: Presence): void {
    const before = this.presences.get(connection);
    if (presence?.active) this.presences.set(connection, presence);
    else this.presences.delete(connection);
    const present = [...this.presences.values()];
    const touched = [before, presence].flatMap((each) => (each ? [...each.chats, ...each.terminals] : []));
    for (const id of new Set(touched)) {
      const attended = present.some(({ terminals }) => terminals.includes(id));
      this.sessions.get(id)?.watched(attended || present.some(({ chats }) => chats.includes(id)), attended);
    }
  }

  /** With `leave`, the sessions in tmux run on. */
  async close(leave = false): Promise<void> {
    this.closing = true;
    if (leave) return this.all.forEach(({ queue, record }) => (queue.freeze(), record.close()));
    await this.starts.settled();
    await Promise.allSettled(this.all.map((session) => session.dispose()));
  }

  private prepared({ id, record }: Session): void {
    this.find(record.value.prepares ?? '')?.queue.setPaused(false);
    this.remove(id).catch(this.context.problem);
  }

  private admit(): void {
    const { maxSessions } = readConfig(this.context.paths.config);
    if (this.all.filter(({ live }) => live).length < maxSessions) return;
    throw new Problem(`${maxSessions} sessions are live already. Stop one, or raise \`baton config maxSessions\`.`);
  }

  private fileOf(id: string, record: SessionRecord): RecordFile {
    return new RecordFile(join(this.context.paths.sessions, id), record, this.context.problem);
  }

  private add(id: string, file: RecordFile, secrets?: Secrets): Session {
    const session = new Session(id, file, this.context, secrets);
    this.sessions.set(id, session);
    this.overview.dispatch({ type: 'add', session: session.summary });
    return session;
  }

  /** Sends only the fields that differ. */
  private publish(session: Session): void {
    const before = this.overview.state.sessions.find(({ id }) => id === session.id);
    if (!before) return;
    const differs = ([key, value]: [string, unknown]) => !isDeepStrictEqual(value, before[key as keyof Summary]);
    const changed = Object.entries(session.summary).filter(differs);
    if (changed.length) this.overview.dispatch({ type: 'update', id: session.id, values: Object.fromEntries(changed) });
  }
}
