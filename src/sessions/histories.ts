import { existsSync, realpathSync, statSync } from 'node:fs';
import type { History, Past } from '../agents/adapter';
import type { Agents } from '../agents/agents';
import { DAMAGED, linesFrom } from '../agents/lines';
import { stopped } from '../agents/transcript';
import type { Args, Result } from '../protocol/commands';
import { asMessage, titleOf } from '../protocol/envelope';
import { messageOf, Problem } from '../protocol/errors';
import { oneLine } from '../protocol/text';
import type { Page } from '../protocol/timeline';
import { placeOf } from '../workspace/worktree-note';
import { SessionTimeline } from './timeline';

/** How many records of a file are enough to tell whose it is. */
const SAMPLE = 20;

export type Found = Past & { agent: string };

interface View {
  timeline: SessionTimeline;
  opened: Promise<(() => void) | void>;
  users: number;
}

function firstOfEach(found: Found[], count: number): Found[] {
  const folders = new Map<string, Found[]>();
  for (const past of found) {
    const kept = folders.get(past.cwd) ?? [];
    if (kept.length < count) folders.set(past.cwd, [...kept, past]);
  }
  return [...folders.values()].flat();
}

/** The conversations in the agents' own stores, with or without a session. */
export class Histories {
  /** What the listings have shown, so that opening one asks no other agent. */
  private readonly listed = new Map<string, Found>();
  private readonly views = new Map<string, View>();

  constructor(
    private readonly agents: Agents,
    private readonly worktrees: string,
  ) {}

  async list({ cwd, perProject, skip = 0, limit, ...query }: Args<'history'>): Promise<Result<'history'>> {
    const problems: string[] = [];
    // Agents store real paths. A folder that is gone may still have conversations.
    const folders = cwd === undefined ? [] : [cwd, ...(existsSync(cwd) ? [realpathSync.native(cwd)] : [])];
    const lists = this.agents.entries.map(({ id, label }) =>
      this.listOf(id, query).catch((error: unknown) => (problems.push(`${label}: ${messageOf(error)}`), [])),
    );
    const all = (await Promise.all(lists)).flat();
    // What was said in a worktree belongs to its project.
    const places = new Map(
      [...new Set(all.map((past) => past.cwd))].map((at) => [at, placeOf(this.worktrees, at)?.project]),
    );
    const found = all.flatMap((past) => {
      const place = places.get(past.cwd) ?? past.cwd;
      return cwd === undefined || folders.includes(past.cwd) || folders.includes(place) ? { ...past, cwd: place } : [];
    });
    found.sort((a, b) => b.updatedAt - a.updatedAt);
    const newest = (perProject ? firstOfEach(found, perProject) : found).slice(skip).slice(0, limit);
    return {
      conversations: newest.map(({ path: _, title, ...past }) => ({ ...past, title: oneLine(title) })),
      problems,
    };
  }

  /** Asks its store again, since whether it is running may have changed. */
  async find(id: string): Promise<Found> {
    const known = this.listed.get(id)?.agent;
    for (const agent of known ? [known] : this.agents.entries.map((entry) => entry.id)) {
      const [found] = await this.listOf(agent, { id }).catch(() => []);
      if (found) return found;
    }
    throw new Problem(`There is no session or conversation "${id}". It may have been removed.`, 'no-session');
  }

  /** For reads by cursor. */
  timeline(id: string): SessionTimeline {
    return this.views.get(id)?.timeline ?? new SessionTimeline(id, () => this.history(id));
  }

  /** A conversation's timeline, which follows its store until the last user has called `release`. */
  async open(id: string): Promise<{ timeline: SessionTimeline; release(): void }> {
    const timeline = this.timeline(id);
    const view = this.views.get(id) ?? { timeline, users: 0, opened: this.follow(id, timeline) };
    this.views.set(id, view);
    view.users++;
    const stop = await view.opened;
    const release = () => {
      if (--view.users) return;
      this.views.delete(id);
      stop?.();
    };
    return { timeline, release };
  }

  /** A page of a transcript file of any agent's. */
  async file(path: string, before?: string): Promise<Page> {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new Problem(`There is no file ${path}.`);
    const records: unknown[] = [];
    let blank = true;
    for (const { record } of linesFrom(path, 0)) {
      blank &&= record === undefined;
      if (record && record !== DAMAGED && records.push(record) >= SAMPLE) break;
    }
    if (blank) return { items: [], older: false };
    for (const entry of this.agents.entries) {
      const history = (await entry.load()).file?.(path, records);
      const page = await history?.page(before);
      if (page) return { ...page, items: page.items.map(asMessage) };
    }
    throw new Problem(
      `${path} is no transcript that Baton knows. It reads the agents' own JSON Lines files, in UTF-8.`,
    );
  }

  private async listOf(agent: string, query: Pick<Args<'history'>, 'id' | 'text'>): Promise<Found[]> {
    const entry = this.agents.get(agent);
    const adapter = await entry.load();
    const list = (await adapter.list?.(query, await this.agents.storeSetup(entry))) ?? [];
    const found = list.map((past) => ({ ...past, agent, title: titleOf(past.title) }));
    for (const past of found) this.listed.set(past.id, past);
    return found;
  }

  private async history(id: string): Promise<History | undefined> {
    const found = this.listed.get(id) ?? (await this.find(id));
    const entry = this.agents.get(found.agent);
    return (await entry.load()).history?.(found, await this.agents.storeSetup(entry));
  }

  private async follow(id: string, timeline: SessionTimeline): View['opened'] {
    try {
      const history = await this.history(id);
      const watched = await history?.watch?.((item) => timeline.apply({ type: 'put', item }));
      const page = watched?.page ?? (await history?.page()) ?? { items: [], older: false };
      timeline.open(id, this.listed.get(id)?.running ? page : { ...page, items: page.items.map(stopped) });
      return watched?.stop;
    } catch (error) {
      timeline.fail(error);
    }
  }
}
