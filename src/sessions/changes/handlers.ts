import type { CHANGE_COMMANDS } from '../../protocol/changes';
import type { Args, Result } from '../../protocol/commands';
import type { Sessions } from '../sessions';

type Handlers = { [C in keyof typeof CHANGE_COMMANDS]: (args: Args<C>) => Promise<Result<C>> };

const lists = () => import('./lists');
const compare = () => import('../../workspace/snapshots/compare');

export function changeHandlers(sessions: Sessions): Handlers {
  const of = ({ session }: { session: string }) => sessions.get(session).turns.checkpoints();
  const storeOf = async (args: { session: string }) => (await of(args)).use((store) => store);
  return {
    changes: async (args) => (await lists()).listChanges(await of(args), args),
    changeHunks: async (args) => (await compare()).hunksOf(await storeOf(args), args.before, args.after),
    changeContent: async (args) => (await compare()).contentOf(await storeOf(args), args.content),
    markViewed: async (args) => (await lists()).markViewed(await of(args), args),
    markSeen: async (args) => (await lists()).markSeen(await of(args), args),
    undo: async (args) => (await import('./undo')).undo(await of(args), args),
    fileSaved: async ({ path }) => (await import('./witness')).noteSaved(path),
  };
}
