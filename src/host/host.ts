import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Agents } from '../agents/agents';
import { startBridge } from '../bridge/bridge';
import { Push } from '../bridge/push/push';
import { pruneApps } from '../local/app';
import type { Host, HostOptions } from '../local/launch';
import { listenAsHost, type Listener } from '../local/listen';
import { BUILD } from '../protocol/build';
import type { Duplex } from '../protocol/duplex';
import { messageOf } from '../protocol/errors';
import { OVERVIEW } from '../protocol/messages';
import { reduceOverview, type Overview } from '../protocol/overview';
import { Topic } from '../protocol/topic';
import { Sessions } from '../sessions/sessions';
import { holdFor, SleepWatch } from '../sessions/sleep';
import { Awake } from '../system/awake';
import { readConfig, type Config } from '../system/config';
import { loginEnv, withoutParent } from '../system/environment';
import { readText, writeAtomic } from '../system/files';
import { fileLog } from '../system/log';
import { pathsIn, type Paths } from '../system/paths';
import { dropUnfinishedUploads } from '../workspace/uploads';
import { watchFile } from '../system/watch';
import { Connection, refuse, type Peer, type Services } from './connection';
import { wireDesk } from './desk';
import { handlersFor } from './handlers';
import { IdleExit, Reviver } from './lifetime';
import { Messaging } from './messaging';

const MAX_PROBLEMS = 20;

/** Runs this home's host, or resolves to undefined because it has one. */
export async function startHost(options: HostOptions): Promise<Host | undefined> {
  const paths = pathsIn(options.home);
  const listener = await listenAsHost(paths);
  try {
    return listener && (await serve(paths, listener, options));
  } catch (error) {
    listener?.close();
    throw error;
  }
}

async function serve(paths: Paths, listener: Listener, { location, port }: HostOptions): Promise<Host> {
  const log = fileLog(paths.log);
  const agents = new Agents(paths.config);
  const empty = { projects: [], sessions: [], devices: [], sharing: null, problems: [] };
  const overview = new Topic(
    OVERVIEW,
    { machine: hostname(), agents: agents.list(), ...empty } as Overview,
    reduceOverview,
  );
  const problem = (error: unknown) => {
    const message = messageOf(error);
    const { problems } = overview.state;
    const show = (problems: string[]) => overview.dispatch({ type: 'set', values: { problems } });
    if (!problems.includes(message)) {
      log(message);
      show([...problems.slice(1 - MAX_PROBLEMS), message]);
    }
    // Withdraws it.
    return () => {
      const { problems } = overview.state;
      if (problems.includes(message)) show(problems.filter((other) => other !== message));
    };
  };
  const attempt = (step: () => void) => {
    try {
      step();
    } catch (error) {
      problem(error);
    }
  };

  let config: Pick<Config, 'keepAwake' | 'idleExitSeconds'> & Partial<Config> = {
    keepAwake: 'shared',
    idleExitSeconds: 0,
  };
  let configFault: { message: string; withdraw(): void } | undefined;
  /** What is wrong with the config shows until it is repaired, or is wrong in another way. */
  const fromConfig = <T>(use: (read: Config) => T): T | undefined => {
    const before = configFault;
    configFault = undefined;
    try {
      return use(readConfig(paths.config));
    } catch (error) {
      return void (configFault = { message: messageOf(error), withdraw: problem(error) });
    } finally {
      if (before?.message !== configFault?.message) before?.withdraw();
    }
  };
  const reconfigure = () =>
    fromConfig((read) => {
      config = read;
      overview.dispatch({ type: 'set', values: { agents: agents.refresh() } });
    });
  const unwatch = watchFile(paths.config, reconfigure);
  reconfigure();
  const mcpFor = (token: string) => (config.agentMessages ? messaging.serverFor(token) : undefined);
  const sessions: Sessions = new Sessions(overview, { paths, agents, log, problem, mcpFor });
  const messaging = new Messaging({ paths, overview, sessions, problem, revoke: (device) => bridge.revoke(device) });
  const desk = wireDesk(sessions, overview, problem);
  sessions.load();
  const bridge = await startBridge({
    paths,
    log,
    port,
    problem,
    env: () => loginEnv().catch(() => withoutParent(process.env)),
    appFolder: join(__dirname, 'phone'),
    // A config that cannot be read must not unpair anything.
    expiryDays: () => fromConfig((read) => read.deviceExpiryDays) ?? Infinity,
    accept: (duplex, device) =>
      admit(duplex, { role: device.peer ? 'peer' : 'device', name: device.name, device: device.id }),
    changed: (values) => overview.dispatch({ type: 'set', values }),
  });

  await messaging.resume();

  const push = new Push({
    log,
    subscribers: bridge.subscribers,
    hosts: () => fromConfig((read) => read.pushHosts) ?? [],
  });
  const awake = new Awake(log, withoutParent(process.env));
  const sleep = new SleepWatch((id) => sessions.find(id)?.haltForSleep() ?? true);
  const reviver = new Reviver(paths);
  const idleExit = new IdleExit(() => void close());
  let clients = 0;
  let closing: Promise<void> | undefined;
  const review = () => {
    const { state } = overview;
    awake.hold(holdFor(state, config.keepAwake));
    sleep.update(state);
    push.update(state.sessions);
    const service = location === 'background' && existsSync(paths.service);
    reviver.arm(!closing && (service || state.sessions.some(({ durable }) => durable)));
    const idle = location === 'background' && !service && !clients && !sessions.live && !state.sharing;
    idleExit.update(idle, config.idleExitSeconds);
  };
  const unfollow = overview.subscribe(review);
  const admit = (duplex: Duplex, peer: Peer) => {
    clients++;
    new Connection(duplex, peer, services).gone.addEventListener('abort', () => (clients--, closing || review()));
    review();
  };

  let ended = () => {};
  const closed = new Promise<void>((resolve) => (ended = resolve));
  const close = (leave = false) =>
    (closing ??= Promise.all([messaging.close(leave), sessions.close(leave)])
      // The command that asked for this gets its answer first.
      .then(() => nextTurn())
      .then(() => bridge.close())
      .finally(() => {
        log('The host stopped.');
        unwatch();
        unfollow();
        reviver.arm(false);
        idleExit.update(false, 0);
        push.close();
        desk.close();
        awake.close();
        sleep.close();
        listener.close();
        ended();
      }));
  const services: Services = {
    overview,
    sessions,
    log,
    handlers: handlersFor({ paths, location, sessions, bridge, messaging, push, desk, reconfigure, close }),
  };
  listener.serve((duplex, token, owner) => {
    const session = owner ? undefined : sessions.withToken(token);
    if (owner || session) return admit(duplex, { role: owner ? 'owner' : 'session', name: 'Desk', session });
    log('Refused a local connection with an unknown token.');
    refuse(duplex);
  });

  log(`Baton ${BUILD.version} started as process ${process.pid}, in the ${location}.`);
  attempt(() => overview.state.sessions.forEach(({ id }) => dropUnfinishedUploads(sessions.get(id).record.folder)));
  attempt(() => {
    pruneApps(paths);
    const schema = readText(join(__dirname, 'config.schema.json'));
    if (schema && schema !== readText(paths.configSchema)) writeAtomic(paths.configSchema, schema);
  });
  return { close: () => close(), closed };
}
