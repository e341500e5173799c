import type { Bridge } from '../bridge/bridge';
import type { Push } from '../bridge/push/push';
import { BUILD } from '../protocol/build';
import type { Args, Command, Result } from '../protocol/commands';
import type { DESK_COMMANDS } from '../protocol/desk';
import { findTmux } from '../runtime/tmux/find';
import { configure, handOver } from '../sessions/configure';
import { realFolder } from '../sessions/projects';
import type { Sessions } from '../sessions/sessions';
import { getSetting, readConfig, setSetting } from '../system/config';
import type { Paths } from '../system/paths';
import { findFiles } from '../workspace/files';
import { listFolders } from '../workspace/folders';
import { cancelUpload, receiveUpload } from '../workspace/uploads';
import { changeHandlers } from './changes';
import type { Caller } from './connection';
import { presenceFor } from './presence';
import { projectHandlers } from './project';
import type { Messaging } from './messaging';

export type Handlers = { [C in Command]: (args: Args<C>, caller: Caller) => Result<C> | Promise<Result<C>> };

interface Parts {
  paths: Paths;
  location: Result<'status'>['location'];
  sessions: Sessions;
  bridge: Bridge;
  messaging: Messaging;
  push: Push;
  desk: { handlers: Pick<Handlers, keyof typeof DESK_COMMANDS> };
  /** Takes in a change to the config. */
  reconfigure(): void;
  /** With `leave`, the sessions in tmux run on. */
  close(leave?: boolean): void;
}

/** An environment chooses the executable, so only the owner's counts. */
const ownEnv = <A extends object>(args: A, { role }: Caller): A =>
  role === 'owner' ? args : { ...args, env: undefined };

const worktrees = () => import('../sessions/worktrees');

/** Hands each command to the part that owns it. */
export function handlersFor(parts: Parts): Handlers {
  const { paths, location, sessions, bridge, messaging, push, desk, reconfigure, close } = parts;
  return {
    start: (args, caller) => sessions.starts.start(args, caller.name),
    run: (args, caller) => sessions.starts.start(args, caller.name, args),
    continue: (args, caller) => sessions.starts.continue(ownEnv(args, caller)),
    setUp: (args, caller) => sessions.starts.setUp(ownEnv(args, caller)),
    prompt: (args, caller) => sessions.get(args.session).prompt(args, caller.name),

    answer: (args, caller) => sessions.find(args.session)?.requests.answer(args, caller.name) ?? 'too-late',
    interrupt: ({ session, turn }) => sessions.find(session)?.interrupt(turn),
    stop: ({ session, launch }) => sessions.find(session)?.stop(launch),
    restart: ({ session, launch }) => sessions.get(session).restart(launch),
    rerun: ({ session, launch, env }) => sessions.get(session).restart(launch, { env }),
    handOver: ({ session, launch, to }) => handOver(sessions.get(session), launch, to),
    sendNow: ({ session, prompt }) => sessions.get(session).queue.sendNow(prompt),
    cancelPrompt: ({ session, prompt }) => (messaging.withdraw(prompt), sessions.get(session).queue.cancel(prompt)),

    resumeQueue: ({ session }) => sessions.get(session).queue.setPaused(false),
    configure: ({ session, setting, value }) => configure(sessions.get(session), setting, value),
    rename: ({ session, name }) => sessions.rename(session, name),
    archive: ({ session, archived }) => sessions.archive(session, archived),
    remove: async ({ session }) =>
      sessions.find(session)?.worktree ? (await worktrees()).remove(sessions, session) : sessions.remove(session),
    worktreeOffer: async ({ cwd }) => (await worktrees()).offer(sessions, cwd),
    unmerged: async ({ session }) => (await worktrees()).unmerged(sessions, session),
    merge: async (args) => (await worktrees()).merge(sessions, args),
    discard: async ({ session, seen }) => (await worktrees()).discard(sessions, session, seen),
    switchAgent: (args, caller) => sessions.starts.switchAgent(ownEnv(args, caller), caller.name),
    addProject: ({ path }) => sessions.projects.add(path),
    removeProject: ({ path }) => sessions.projects.remove(path),
    presence: presenceFor(sessions, push),

    page: async ({ session, before }) => (await sessions.timeline(session)).page(before),
    item: async ({ session, cursor, item }) => (await sessions.timeline(session)).item(cursor, item),
    slashCommands: async ({ session }) => (await sessions.timeline(session)).commands,
    screen: async ({ session }) => (await sessions.get(session).runner.screen()).text(),
    transcript: ({ path, before }) => sessions.histories.file(path, before),
    history: (args) => sessions.histories.list(args),
    settings: (args) => sessions.agents.settings({ ...args, cwd: realFolder(args.cwd) }),
    doctor: async (args) => {
      const [agents, env] = await Promise.all([sessions.agents.diagnose(args), sessions.userEnv()]);
      return { agents, tmux: (await findTmux(env)) ?? null };
    },

    upload: (piece) =>
      receiveUpload(
        sessions.get(piece.session).record.folder,
        piece,
        sessions.all.map(({ record }) => record.folder),
      ),
    cancelUpload: ({ session, id }) => cancelUpload(sessions.get(session).record.folder, id),
    files: ({ session, query }) => findFiles(sessions.get(session).record.value.cwd, query),
    folders: ({ path }) => listFolders(path),
    ...projectHandlers(sessions),

    ...desk.handlers,
    ...changeHandlers(sessions),

    routes: () => bridge.routes(),
    pair: (args) => bridge.pair(args),
    stopSharing: () => bridge.stopSharing(),
    ...messaging.handlers,
    revoke: ({ device }) => bridge.revoke(device),
    invite: (_, { device = '' }) => bridge.invite(device),
    setPush: (args, { device = '' }) => push.configure(device, args),
    pushTest: ({ device }) => push.test(device),
    status: () => ({ pid: process.pid, url: bridge.url, build: BUILD, location, live: sessions.live }),
    config({ key, value }) {
      if (key && value !== undefined) setSetting(paths.config, key, value);
      reconfigure();
      return getSetting(readConfig(paths.config), key);
    },
    shutdown({ ifIdle }) {
      // A host inside a window goes on as a process, and so cannot let go of its agents.
      if (ifIdle && (location === 'window' ? sessions.live : !sessions.transferable)) return false;
      close(ifIdle);
      return true;
    },

    hooks: ({ project, ...change }) =>
      sessions.agents.changeHooks({ ...change, project: project && realFolder(project), launcher: paths.launcher }),
    outsideHook: (args, { gone }) => sessions.starts.outsideHook(args, gone),
    hook: ({ payload }, { session, gone }) => session?.hook(payload, gone) ?? '',
  };
}
