import type { DESK_COMMANDS } from '../protocol/desk';
import { changeHandlers } from '../sessions/changes/handlers';
import type { Desk, DeskOptions } from '../sessions/desk/desk';
import type { Session } from '../sessions/session';
import type { Sessions } from '../sessions/sessions';
import { turnEvents, type TurnChanges } from '../sessions/turn-events';
import type { Handlers } from './handlers';

/** Connects the desk, which is loaded with the first window or turn, to the commands and the turns. */
export function wireDesk(sessions: Sessions, options: Omit<DeskOptions, 'textOf'>) {
  const textOf = async (session: string, content: string) =>
    (await changeHandlers(sessions).changeContent({ session, content })).text;
  let loading: Promise<Desk> | undefined;
  const desk = () => (loading ??= import('../sessions/desk/desk').then(({ Desk }) => new Desk({ ...options, textOf })));
  const began = (session: Session) => void desk().then((it) => it.began(session), options.problem);
  const ended = (session: Session, changes: TurnChanges | null) =>
    void desk()
      .then((it) => it.ended(session, changes))
      .catch(options.problem);
  turnEvents.on('began', began).on('ended', ended);

  const folderOf = (session: string) => sessions.get(session).record.value.cwd;
  const handlers: Pick<Handlers, keyof typeof DESK_COMMANDS> = {
    announce: async (announcement, caller) => (await desk()).windows.announce(caller, announcement),
    tell: async (answer, caller) => (await desk()).windows.tell(caller, answer),
    verdicts: async ({ session, since }) => (await desk()).verdicts(sessions.get(session), since),
    tasks: async ({ session }) => (await desk()).tasks.list(folderOf(session)),
    runTask: async ({ session, name }) => void (await (await desk()).tasks.run(folderOf(session), name)),
    stopTask: async ({ session, name }) => (await desk()).tasks.find(folderOf(session), name)?.stop.abort(),
    taskOutput: async ({ session, name, from }) => (await desk()).tasks.output(folderOf(session), name, from),
  };
  return { handlers, close: () => void turnEvents.off('began', began).off('ended', ended) };
}
