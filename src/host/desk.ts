import type { DESK_COMMANDS } from '../protocol/desk';
import type { Overview, OverviewAction } from '../protocol/overview';
import type { Topic } from '../protocol/topic';
import type { Desk } from '../sessions/desk/desk';
import type { Session } from '../sessions/session';
import type { Sessions } from '../sessions/sessions';
import { turnEvents, type TurnChanges } from '../sessions/turn-events';
import type { Handlers } from './handlers';

/** Connects the desk, which is loaded with the first window or turn, to the commands and the turns. */
export function wireDesk(
  sessions: Sessions,
  overview: Topic<Overview, OverviewAction>,
  problem: (error: unknown) => void,
) {
  let loading: Promise<Desk> | undefined;
  const desk = () => (loading ??= import('../sessions/desk/desk').then(({ Desk }) => new Desk(overview)));
  const tell = (news: (desk: Desk) => unknown) => void desk().then(news).catch(problem);
  const began = (session: Session) => tell((it) => it.began(session));
  const ended = (session: Session, changes: TurnChanges | null) => tell((it) => it.ended(session, changes));
  const undid = (session: Session) => tell((it) => it.undid(session));
  turnEvents.on('began', began).on('ended', ended).on('undid', undid);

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
  return { handlers, close: () => void turnEvents.off('began', began).off('ended', ended).off('undid', undid) };
}
