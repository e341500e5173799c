import type { PROJECT_COMMANDS } from '../protocol/project';
import type { Sessions } from '../sessions/sessions';
import type { Handlers } from './handlers';

export function projectHandlers(sessions: Sessions): Pick<Handlers, keyof typeof PROJECT_COMMANDS> {
  const folder = (session: string) => sessions.get(session).record.value.cwd;
  const publish = () => import('../workspace/publish');
  /** Hooks and credential helpers expect what the user's terminal has. */
  const place = async ({ session }: { session: string }) => ({
    cwd: folder(session),
    env: (await sessions.agents.storeSetup(sessions.agents.get('shell'))).env,
  });
  return {
    browse: async ({ session, path }) => (await import('../workspace/browse')).browse(folder(session), path),
    repository: async (args) => (await publish()).repository(await place(args)),
    commit: async (args) => (await publish()).commit(await place(args), args),
    push: async (args) => (await publish()).push(await place(args)),
    pullRequest: async (args) => (await publish()).pullRequest(await place(args), args),
  };
}
