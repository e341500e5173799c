import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Args } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { readConfig } from '../system/config';
import type { Env } from '../system/environment';
import { placeOf } from '../workspace/worktree-note';
import type { Histories } from './histories';
import { realFolder } from './projects';
import { newRecord } from './record';
import type { Sessions } from './sessions';

type Started = Promise<{ id: string }>;

/** The ways in which a session comes to be. Each acts once, however often its command arrives. */
export class Starts {
  private readonly running = new Map<string, Started>();

  constructor(
    private readonly sessions: Sessions,
    private readonly histories: Histories,
  ) {}

  get busy(): boolean {
    return this.running.size > 0;
  }

  /** With `caller`, for `baton run`: any folder becomes a project, and the environment is the caller's. */
  start(args: Args<'start'>, by: string, caller?: { args: string[]; env: Env }): Started {
    const { id, name, size, settings = {}, profile, runtime, prompt, join } = args;
    return this.once(id, async () => {
      const agent = this.sessions.agents.get(args.agent);
      if (join && !agent.joins) throw new Problem(`${agent.label} has no server to join.`);
      const cwd = caller ? realFolder(args.cwd) : this.sessions.projects.known(args.cwd);
      const record = newRecord({
        agent: agent.id,
        cwd,
        args: caller?.args ?? [],
        settings,
        profile,
        runtime,
        join: join?.url,
      });
      if (prompt?.trim()) record.queue = [{ id, text: prompt, by, state: 'queued' }];
      const how = { name, size, secrets: { env: caller?.env, password: join?.password } };
      const usual = agent.chat && !join && readConfig(this.sessions.paths.config).alwaysWorktree;
      const worktrees = (args.worktree ?? usual) && (await import('./worktrees'));
      if (worktrees && (args.worktree || (await worktrees.offer(this.sessions, cwd)) !== 'none')) {
        await worktrees.create(this.sessions, id, record, how);
        return { id };
      }
      await this.sessions.create(id, record, how).catch(async (error: unknown) => {
        // No restart could mend its address or password.
        if (join) await this.sessions.remove(id);
        throw error;
      });
      return { id };
    });
  }

  switchAgent({ id, session, agent: wanted, profile, env }: Args<'switchAgent'>, by: string): Started {
    return this.once(id, async () => {
      const { agents } = this.sessions;
      const [from, agent] = [this.sessions.get(session), agents.get(wanted)];
      if (!agent.chat) throw new Problem(`${agent.label} cannot read a conversation. Choose an agent.`);
      const { cwd, outside, agent: before } = from.record.value;
      const text = await (await import('./digest')).readDigest(from, agents.find(before)?.label ?? before);
      const record = newRecord({ agent: agent.id, cwd: realFolder(cwd), profile });
      await this.sessions.create(id, { ...record, queue: [{ id, text, by, state: 'queued' }] }, { secrets: { env } });
      // It would otherwise go on in the same files, now or when its limit resets.
      if (!outside) await from.stop(undefined, `Continued by ${this.sessions.get(id).record.value.name}.`);
      return { id };
    });
  }

  setUp({ id, agent: wanted, task, size, env }: Args<'setUp'>): Started {
    return this.once(id, async () => {
      const { agents } = this.sessions;
      const { id: agent, label } = agents.forTask(agents.get(wanted), task);
      await this.sessions.create(id, newRecord({ agent, task, cwd: homedir(), title: label }), {
        size,
        secrets: { env },
      });
      return { id };
    });
  }

  continue({ id, conversation, size, env }: Args<'continue'>): Started {
    const holders = () => this.sessions.all.filter(({ record }) => record.value.conversation?.id === conversation);
    const live = () => holders().find((session) => session.live && !session.record.value.outside);
    if (this.sessions.projects.hasStarted(id)) return Promise.resolve({ id });
    // Keyed by the conversation, which has at most one live session.
    return this.once(conversation, async () => {
      const running = live();
      if (running) return { id: running.id };
      const { agent, cwd, title, path, running: elsewhere } = await this.histories.find(conversation);
      const ended = elsewhere ? undefined : holders().findLast((session) => !session.live);
      if (ended) await ended.restart(ended.record.value.launch, { env });
      else {
        const tree = placeOf(this.sessions.paths.worktrees, cwd)?.folder;
        const deleted = tree && !existsSync(tree);
        const record = newRecord({
          agent,
          title,
          cwd: deleted ? cwd : realFolder(cwd),
          conversation: { id: conversation, path },
        });
        const how = { size, secrets: { env }, elsewhere };
        if (deleted) await (await import('./worktrees')).create(this.sessions, id, record, how);
        else await this.sessions.create(id, record, how);
      }
      return { id: ended?.id ?? id };
    });
  }

  /** A hook that the user installed. The agent gets a session that follows it, at its first request. */
  async outsideHook({ agent, payload }: Args<'outsideHook'>, gone: AbortSignal): Promise<string> {
    const found = (await this.sessions.agents.get(agent).load()).outside?.identify(payload);
    if (!found) return '';
    const { conversation, cwd } = found;
    const { id } = await this.once(`outside ${conversation.id}`, async () => {
      const followers = this.sessions.all.filter(
        ({ record: { value } }) => value.outside && value.conversation?.id === conversation.id,
      );
      const id = followers.find(({ live }) => live)?.id ?? randomId();
      if (!this.sessions.find(id))
        await this.sessions.create(id, newRecord({ agent, cwd, conversation, outside: true }), {});
      return { id };
    });
    return this.sessions.get(id).hook(payload, gone);
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.running.values());
  }

  private once(key: string, start: () => Started): Started {
    const running = this.running.get(key);
    if (running) return running;
    if (this.sessions.projects.hasStarted(key) || this.sessions.find(key)) return Promise.resolve({ id: key });
    const started = start().finally(() => this.running.delete(key));
    this.running.set(key, started);
    return started;
  }
}
