import type { CHANGE_COMMANDS } from '../protocol/changes';
import type { Sessions } from '../sessions/sessions';
import type { Handlers } from './handlers';

const lists = () => import('../sessions/changes/lists');
const compare = () => import('../workspace/snapshots/compare');

export function changeHandlers(sessions: Sessions): Pick<Handlers, keyof typeof CHANGE_COMMANDS> {
  const of = ({ session }: { session: string }) => sessions.get(session).turns.checkpoints();
  const storeOf = ({ session }: { session: string }) => sessions.get(session).turns.store();
  return {
    changes: async (args) => (await lists()).listChanges(await of(args), args),
    changeHunks: async (args) => (await compare()).hunksOf(await storeOf(args), args.before, args.after),
    changeContent: async (args) => (await compare()).contentOf(await storeOf(args), args.content),
    markViewed: async (args) => (await lists()).markViewed(await of(args), args),
    markSeen: async (args) => (await lists()).markSeen(await of(args), args),
    undo: async (args) => (await import('../sessions/changes/undo')).undo(await of(args), args),
    fileSaved: async ({ path }) => (await import('../sessions/changes/witness')).noteSaved(path),
  };
}
