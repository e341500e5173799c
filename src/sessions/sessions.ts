import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { agentEntry } from '../agents/catalog';
import type { Args, Presence } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import type { Overview, OverviewAction, Session as Summary } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import type { Topic } from '../protocol/topic';
import type { Env } from '../system/environment';
import { Projects, realFolder } from './projects';
import { RecordFile, type SessionRecord } from './record';
import { prepareRun } from './run';
import { Session, type SessionContext } from './session';

/** All sessions of this host, and their part of the overview. */
export class Sessions {
  readonly projects: Projects;
  private readonly sessions = new Map<string, Session>();
  private readonly starting = new Map<string, Promise<void>>();
  private readonly presences = new Map<object, Presence>();
  private readonly context: SessionContext;
  private closing = false;

  constructor(
    private readonly overview: Topic<Overview, OverviewAction>,
    context: Omit<SessionContext, 'changed'>,
  ) {
    this.context = { ...context, changed: (session) => this.publish(session) };
    const changed = (projects: Overview['projects']) => overview.dispatch({ type: 'set', values: { projects } });
    this.projects = new Projects(context.paths.state, changed, context.problem);
  }

  get live(): number {
    return [...this.sessions.values()].filter(({ live }) => live).length + this.starting.size;
  }

  /** Lists the stored sessions. One that cannot be read is reported, and stays on disk. */
  async load(): Promise<void> {
    const { paths, problem } = this.context;
    rmSync(join(paths.run, 'launches'), { recursive: true, force: true });
    const stored: [string, SessionRecord][] = [];
    for (const entry of existsSync(paths.sessions) ? readdirSync(paths.sessions, { withFileTypes: true }) : []) {
      try {
        const record = entry.isDirectory() && RecordFile.read(join(paths.sessions, entry.name));
        if (record && agentEntry(record.agent)) stored.push([entry.name, record]);
      } catch (error) {
        problem(error);
      }
    }
    for (const [id, record] of stored.sort(([, a], [, b]) => a.createdAt - b.createdAt)) {
      this.add(await this.make(id, record)).recover();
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

  withToken(token: string): Session | undefined {
    return [...this.sessions.values()].find((session) => session.token === token);
  }

  /** With `caller`, for `baton run`: any folder becomes a project, and the environment is the caller's. */
  async start(args: Args<'start'>, caller?: { args: string[]; env: Env }): Promise<{ id: string }> {
    const { id } = args;
    if (!this.starting.has(id) && !this.projects.hasStarted(id) && !this.sessions.has(id)) {
      const started = this.create(args, caller).finally(() => this.starting.delete(id));
      this.starting.set(id, started);
    }
    await this.starting.get(id);
    return { id };
  }

  rename(id: string, name: string): void {
    this.get(id).update({ name: this.checkName(name, id) });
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
    rmSync(session.record.folder, { recursive: true, force: true });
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

  async close(): Promise<void> {
    this.closing = true;
    await Promise.allSettled(this.starting.values());
    await Promise.allSettled([...this.sessions.values()].map((session) => session.dispose()));
  }

  private async create(args: Args<'start'>, caller?: { args: string[]; env: Env }): Promise<void> {
    if (this.closing) throw new Problem("Baton's host is stopping. Try again in a moment.");
    const agent = agentEntry(args.agent);
    const cwd = caller ? realFolder(args.cwd) : this.projects.known(args.cwd);
    const setup = await prepareRun(this.context.paths, agent, cwd, caller?.env);
    const session = await this.make(args.id, {
      name: '',
      agent: agent.id,
      cwd,
      args: caller?.args ?? [],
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
    });
    const name = args.name === undefined ? this.freeName(agent.id) : this.checkName(args.name, args.id);
    session.record.commit({ name });
    this.add(session);
    const started = session.start(setup, args.size, caller?.env);
    try {
      this.projects.noteStart(args.id, cwd);
    } catch (error) {
      this.context.problem(error);
    }
    await started;
  }

  private async make(id: string, value: SessionRecord): Promise<Session> {
    const agent = agentEntry(value.agent);
    const record = new RecordFile(join(this.context.paths.sessions, id), value, this.context.problem);
    return new Session(id, record, agent, await agent.load(), this.context);
  }

  private add(session: Session): Session {
    this.sessions.set(session.id, session);
    this.overview.dispatch({ type: 'add', session: session.summary });
    return session;
  }

  private holderOf(name: string): Session | undefined {
    const same = (other: string) => other.normalize().toLowerCase() === name.normalize().toLowerCase();
    return [...this.sessions.values()].find(({ id, record }) => same(record.value.name) || same(id));
  }

  private checkName(wanted: string, id: string): string {
    const name = oneLine(wanted);
    if (!name) throw new Problem('A name cannot be empty.');
    const holder = this.holderOf(name);
    if (holder && holder.id !== id) throw new Problem(`A session is named "${name}" already. Choose another name.`);
    return name;
  }

  private freeName(base: string): string {
    let name = base;
    for (let number = 2; this.holderOf(name); number++) name = `${base}-${number}`;
    return name;
  }

  /** Sends only the fields that differ. */
  private publish(session: Session): void {
    const before = this.overview.state.sessions.find(({ id }) => id === session.id);
    if (!before) return;
    const same = (a: unknown, b: unknown) =>
      Array.isArray(a) && Array.isArray(b) ? a.length === b.length && a.every((each, at) => each === b[at]) : a === b;
    const changed = Object.entries(session.summary).filter(
      ([key, value]) => !same(value, before[key as keyof Summary]),
    );
    if (changed.length) this.overview.dispatch({ type: 'update', id: session.id, values: Object.fromEntries(changed) });
  }
}
