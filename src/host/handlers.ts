import { statSync } from 'node:fs';
import { agentEntry, CATALOG, diagnose } from '../agents/catalog';
import type { Bridge } from '../bridge/bridge';
import { BUILD } from '../protocol/build';
import type { Args, Command, Result } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import type { Sessions } from '../sessions/sessions';
import { getSetting, readConfig, setSetting } from '../system/config';
import { loginEnv } from '../system/environment';
import type { Paths } from '../system/paths';
import { findFiles } from '../workspace/files';
import { listFolders } from '../workspace/folders';
import { cancelUpload, receiveUpload } from '../workspace/uploads';
import type { Caller } from './connection';

export type Handlers = { [C in Command]: (args: Args<C>, caller: Caller) => Result<C> | Promise<Result<C>> };

interface Parts {
  paths: Paths;
  location: Result<'status'>['location'];
  sessions: Sessions;
  bridge: Bridge;
  close(): void;
}

/** Hands each command to the part that owns it. */
export function handlersFor({ paths, location, sessions, bridge, close }: Parts): Handlers {
  return {
    start: (args) => sessions.start(args),
    run: (args) => sessions.start(args, args),
    prompt: ({ id, session, text }, caller) => sessions.get(session).queue.add(id, text, caller.name),

    answer: (args, caller) => sessions.find(args.session)?.answer(args, caller.name) ?? 'too-late',
    interrupt: ({ session, turn }) => sessions.find(session)?.interrupt(turn),
    stop: ({ session, launch }) => sessions.find(session)?.stop(launch),
    restart: ({ session, launch }) => sessions.get(session).restart(launch),
    rerun: ({ session, launch, env }) => sessions.get(session).restart(launch, env),
    cancelPrompt: ({ session, prompt }) => sessions.get(session).queue.cancel(prompt),

    resumeQueue: ({ session }) => sessions.get(session).queue.setPaused(false),
    rename: ({ session, name }) => sessions.rename(session, name),
    archive: ({ session, archived }) => sessions.archive(session, archived),
    remove: ({ session }) => sessions.remove(session),
    addProject: ({ path }) => sessions.projects.add(path),
    removeProject: ({ path }) => sessions.projects.remove(path),
    presence: (presence, caller) => sessions.setPresence(caller, presence),

    page: ({ session, before }) => sessions.get(session).timeline.page(before),
    item: ({ session, cursor, item }) => sessions.get(session).timeline.item(cursor, item),
    screen: async ({ session }) => (await sessions.get(session).screen()).text(),
    async transcript({ path, before }) {
      if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new Problem(`There is no file ${path}.`);
      const history = (await agentEntry('claude').load()).history?.({ id: '', path });
      return history?.page(before) ?? { items: [], older: false };
    },
    async doctor() {
      const [config, env] = [readConfig(paths.config), loginEnv()];
      return { agents: await Promise.all(CATALOG.map((entry) => diagnose(entry, config, env))) };
    },

    upload: (piece) => receiveUpload(sessions.get(piece.session).record.folder, piece),
    cancelUpload: ({ session, id }) => cancelUpload(sessions.get(session).record.folder, id),
    files: ({ session, query }) => findFiles(sessions.get(session).record.value.cwd, query),
    folders: ({ path }) => listFolders(path),

    routes: () => bridge.routes(),
    pair: (args) => bridge.pair(args),
    stopSharing: () => bridge.stopSharing(),
    revoke: ({ device }) => bridge.revoke(device),
    status: () => ({ pid: process.pid, url: bridge.url, build: BUILD, location, live: sessions.live }),
    config({ key, value }) {
      if (key && value !== undefined) setSetting(paths.config, key, value);
      return getSetting(readConfig(paths.config), key);
    },
    shutdown({ ifIdle }) {
      if (ifIdle && sessions.live) return false;
      setImmediate(close);
      return true;
    },

    hook: ({ payload }, { session, gone }) => session?.hook(payload, gone) ?? '',
  };
}
