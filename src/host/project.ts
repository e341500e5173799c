import type { PROJECT_COMMANDS } from '../protocol/project';
import type { Sessions } from '../sessions/sessions';
import { worktreeOf } from '../workspace/worktree-note';
import type { Handlers } from './handlers';

export function projectHandlers(sessions: Sessions): Pick<Handlers, keyof typeof PROJECT_COMMANDS> {
  const folder = (session: string) => sessions.get(session).record.value.cwd;
  const copies = (session: string) => new Set(worktreeOf(sessions.paths.worktrees, folder(session))?.copies);
  const publish = () => import('../workspace/publish');
  const place = async ({ session }: { session: string }) => ({ cwd: folder(session), env: await sessions.userEnv() });
  return {
    browse: async ({ session, path }) => (await import('../workspace/browse')).browse(folder(session), path),
    repository: async (args) => (await publish()).repository(await place(args), copies(args.session)),
    commit: async (args) => (await publish()).commit(await place(args), args),
    push: async (args) => (await publish()).push(await place(args)),
    pullRequest: async (args) => (await publish()).pullRequest(await place(args), args),
  };
}
