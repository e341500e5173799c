import { Client } from '../client/client';
import { when } from '../client/when';
import { dialHost } from '../local/dial';
import { launchHost } from '../local/launch';
import { LOCAL_WINDOW } from '../protocol/channel';
import type { Args, Command, Result } from '../protocol/commands';
import { Problem, Refusal } from '../protocol/errors';
import type { Overview, Session } from '../protocol/overview';
import { fold, oneLine } from '../protocol/text';
import { filterEnv } from '../system/environment';
import { batonHome, pathsIn } from '../system/paths';
import { showProgress, SLOW } from './progress';

export const paths = pathsIn(batonHome());

/** Set when an agent runs the command. It then has its session's rights, never the owner's. */
const token = process.env['BATON_TOKEN'] || undefined;
/** Some agents keep whatever is named like a secret from their commands, which then have no rights at all. */
const byAgent = Boolean(token || process.env['BATON_AGENT']);

export function refuseAgent(what = 'see or drive sessions'): void {
  if (byAgent) throw new Problem(`An agent cannot ${what}. Run this in a terminal of your own.`);
}

export const callerEnv = () => filterEnv(process.env, () => true);

const opened: Connection[] = [];

/** A client for the length of one command: it fails where other clients would wait for the host to return. */
export class Connection extends Client {
  constructor() {
    if (!token) refuseAgent();
    const dial = () =>
      dialHost(paths, token).catch((error: unknown) => {
        throw error instanceof Problem ? new Refusal(error.message, error.code) : error;
      });
    super({ dial, window: LOCAL_WINDOW });
    opened.push(this);
  }

  override call<C extends Command>(command: C, args: Args<C>): Promise<Result<C>> {
    const [doing, result] = [SLOW[command], super.call(command, args)];
    return doing ? showProgress(doing, result) : result;
  }

  /** Waits for the first truthy result of `probe`, which may read other live state too. */
  until<T>(probe: (overview: Overview) => T | undefined | false): Promise<T> {
    return when(() => {
      refuseAgent();
      const link = this.link.value;
      const overview = this.overview.value;
      const result = overview && probe(overview);
      if (!result && (link.state === 'refused' || (link.state === 'offline' && !overview))) {
        throw new Problem(link.message, 'offline');
      }
      return result;
    });
  }

  state(): Promise<Overview> {
    return this.until((overview) => overview);
  }

  async session(key: string): Promise<Session> {
    return find((await this.state()).sessions, key, 'session', 'baton list');
  }
}

/** Connects to the host, which it starts if need be. */
export async function connect(port?: number): Promise<Connection> {
  if (!byAgent) await showProgress('Starting the host', launchHost({ paths, dist: __dirname, port }));
  return new Connection();
}

/** Connects only if a host runs. */
export async function connectIfRunning(): Promise<Connection | undefined> {
  const host = new Connection();
  const link = await when(() => host.link.value.state !== 'connecting' && host.link.value);
  return link.state === 'refused' && link.code === 'no-host' ? undefined : host;
}

export function disconnect(): void {
  for (const host of opened.splice(0)) host.close();
}

/** Looks up by id, then by name, then by name in any letter case. It never guesses between two. */
export function find<T extends { id: string; name: string }>(all: T[], key: string, what: string, list: string): T {
  const tests = [(t: T) => t.id === key, (t: T) => t.name === key, (t: T) => fold(t.name) === fold(key)];
  const [match, ...others] = tests.map((test) => all.filter(test)).find(({ length }) => length) ?? [];
  if (!match) throw new Problem(`There is no ${what} "${oneLine(key)}". See \`${list}\`.`);
  if (others.length) throw new Problem(`More than one ${what} is named "${oneLine(key)}". Use an id from \`${list}\`.`);
  return match;
}
