import { cutOffIn, resumeEach } from '../client/resume';
import { ago } from '../protocol/text';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { isLive, type Runtime, type Session } from '../protocol/overview';
import { attachTo, terminalSize } from './attach';
import { callerEnv, connect, type Connection } from './connection';
import { lookUp } from './history';
import { type Format, Misuse, note, print, table } from './output';
import { showProgress } from './progress';
import { offerQr } from './run-qr';

/** How long a detached start watches for a crash before it trusts an agent that is still starting. */
const STARTS_WITHIN = 15_000;

type Entry = Format & { detach?: boolean };

const attaches = ({ detach, json }: Entry) => !detach && !json && terminalSize() !== undefined;

interface RunOptions extends Entry {
  cwd?: string;
  name?: string;
  model?: string;
  effort?: string;
  mode?: string;
  plan?: boolean;
  remoteControl?: boolean;
  profile?: string;
  runtime?: Runtime;
  join?: string;
  worktree?: boolean;
  qr?: boolean;
}

export async function run(agent: string, args: string[], options: RunOptions): Promise<void> {
  const { name, profile, runtime, model, effort, mode, plan, remoteControl, join: url } = options;
  const chosen = Object.entries({ model, effort, mode, plan: plan && 'on', remote: remoteControl && 'on' });
  const settings = Object.fromEntries(chosen.flatMap(([id, value]) => (value ? [[id, value]] : [])));
  const join = url === undefined ? undefined : { url, password: process.env['BATON_JOIN_PASSWORD'] };
  const host = await connect();
  const launch = { id: randomId(), agent, cwd: resolve(options.cwd ?? '.'), name, settings, profile, runtime, join };
  const size = attaches(options) ? terminalSize() : undefined;
  const { id } = await host.call('run', { ...launch, worktree: options.worktree, args, size, env: callerEnv() });
  const setUp = (await host.state()).sessions.find(({ prepares }) => prepares === id);
  if (setUp) note(`The set-up command runs in the session ${setUp.name}: \`baton attach ${setUp.id}\`.`);
  if (options.qr) await offerQr(host, id, attaches(options));
  await enter(host, id, options);
}

export async function resume(key: string | undefined, options: Entry & { all?: boolean }): Promise<void> {
  if ((key === undefined) !== Boolean(options.all))
    throw new Misuse('Name a session or a conversation, or give --all.');
  const host = await connect();
  const env = callerEnv();
  if (key === undefined) return resumeAll(host, options);
  const { session, past } = await lookUp(host, key);
  if (session && !session.can.outside) {
    if (!isLive(session)) await host.call('rerun', { session: session.id, launch: session.launch, env });
    return enter(host, session.id, options);
  }
  const conversation = past?.id ?? session?.conversation ?? key;
  await enter(host, (await host.call('continue', { id: randomId(), conversation, env })).id, options);
}

async function resumeAll(host: Connection, options: Format): Promise<void> {
  const { resumed, failures } = await resumeEach(await host.until(cutOffIn), (target) =>
    host.call('rerun', { ...target, env: callerEnv() }),
  );
  const names = resumed.map(({ name }) => name).join(', ');
  print(
    options,
    resumed.map(({ id, name }) => ({ id, name })),
    () => (names ? `Resumed ${names}.` : 'No session was resumed.'),
  );
  if (failures.length) throw new Problem(failures.join('\n'));
}

/** An agent that shows its own UI only after a hand-over gets one. */
async function openTerminal(host: Connection, id: string): Promise<void> {
  const { name, launch, can } = live(await host.session(id));
  if (!can.terminal && !can.handover) {
    throw new Problem(`${name} has no terminal in Baton. Use \`baton show ${id}\` and \`baton send\`, or its chat.`);
  }
  if (!can.terminal) await host.call('handOver', { session: id, launch, to: 'terminal' });
  await attachTo(host, await host.session(id));
}

/** Attaches to a session that was just launched, or else prints its id once it has started. */
export async function enter(host: Connection, id: string, options: Entry): Promise<void> {
  const { can } = await host.session(id);
  if (attaches(options) && can.terminal) return attachTo(host, await host.session(id));
  const started = Promise.race([
    host.until(({ sessions }) => sessions.find((s) => s.id === id)?.status !== 'starting'),
    sleep(STARTS_WITHIN, undefined, { ref: false }),
  ]);
  await showProgress('Starting', started);
  const session = await host.session(id);
  if (session.status === 'failed') {
    throw new Problem(`${session.name} failed. ${session.reason ?? ''} See \`baton show ${id} --screen\`.`);
  }
  if (attaches(options) && session.can.handover) return openTerminal(host, id);
  print(options, session, () => id);
}

export async function attach(key: string): Promise<void> {
  if (!terminalSize()) throw new Misuse('attach needs a terminal. A script can use `baton show` and `baton send`.');
  const host = await connect();
  await openTerminal(host, (await host.session(key)).id);
}

export function live(session: Session): Session {
  if (isLive(session)) return session;
  throw new Problem(`${session.name} has ended. Start it again with \`baton resume ${session.id}\`.`);
}

export async function list(options: Format & { all?: boolean }): Promise<void> {
  const { sessions: all, problems } = await (await connect()).state();
  for (const problem of problems) note(problem);
  const sessions = all.filter(({ archived }) => options.all || !archived);
  const row = (s: Session) => [s.id, s.name, s.agent, s.archived ? 'archived' : s.status, ago(s.since), s.cwd];
  print(options, sessions, () =>
    sessions.length
      ? table([['ID', 'NAME', 'AGENT', 'STATUS', 'SINCE', 'FOLDER'], ...sessions.map(row)])
      : 'No sessions. Start one with `baton run claude`, or try `baton run demo`.',
  );
}

/** Does one thing to a session. `action` returns what to tell the user. */
export async function change(
  key: string,
  options: Format,
  action: (host: Connection, session: Session) => Promise<string>,
) {
  const host = await connect();
  const session = await host.session(key);
  const done = await action(host, session);
  print(options, { id: session.id }, () => done);
}

export const handOver = (key: string, to: 'chat' | 'terminal', options: Format) =>
  change(key, options, async (host, { id, name, launch }) => {
    await host.call('handOver', { session: id, launch, to });
    return to === 'chat' ? `${name} is back in the chat.` : `${name} is in its terminal: \`baton attach ${id}\`.`;
  });

export const interrupt = (key: string, options: Format) =>
  change(key, options, async (host, session) => {
    const { id, name, agent, turn, launch } = live(session);
    // An agent without a chat has no turns, and can be interrupted at any time.
    const hasTurns = (await host.state()).agents.find((each) => each.id === agent)?.chat;
    if (hasTurns && !turn) return `${name} is not working.`;
    await host.call('interrupt', { session: id, turn: turn ?? launch });
    return `Interrupted ${name}.`;
  });

export const kill = (key: string, options: Format) =>
  change(key, options, async (host, session) => {
    if (!isLive(session)) return `${session.name} has already ended.`;
    await host.call('stop', { session: session.id, launch: session.launch });
    return `Stopped ${session.name}.`;
  });

export const remove = (key: string, options: Format) =>
  change(key, options, async (host, { id, name }) => {
    await host.call('remove', { session: id });
    return `Removed ${name}.`;
  });

export const rename = (key: string, name: string, options: Format) =>
  change(key, options, async (host, session) => {
    await host.call('rename', { session: session.id, name });
    return `Renamed ${session.name} to ${(await host.session(session.id)).name}.`;
  });

export const archive = (key: string, options: Format & { undo?: boolean }) =>
  change(key, options, async (host, { id, name }) => {
    await host.call('archive', { session: id, archived: !options.undo });
    return options.undo ? `${name} is back in the list.` : `Archived ${name}.`;
  });
