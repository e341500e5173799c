import { isLive, type Overview, type Session, type Status } from '../protocol/overview';

const STATUS: Record<Status, { word: string; icon: string; color?: string }> = {
  starting: { word: 'Starting', icon: 'loading~spin' },
  idle: { word: 'Idle', icon: 'circle-large-outline' },
  working: { word: 'Working', icon: 'loading~spin', color: 'progressBar.background' },
  'needs-you': { word: 'Needs you', icon: 'bell-dot', color: 'list.warningForeground' },
  exited: { word: 'Ended', icon: 'circle-slash', color: 'disabledForeground' },
  failed: { word: 'Failed', icon: 'error', color: 'list.errorForeground' },
};

const UNREAD = { word: 'Finished', icon: 'pass-filled', color: 'testing.iconPassed' };

/** How a session's state is named and drawn. A status from a newer host is drawn as idle. */
export const lookOf = ({ status, unread }: Session) =>
  status === 'idle' && unread ? UNREAD : (STATUS[status] ?? STATUS.idle);

/** The one that has waited longest comes first. */
export const waiting = (sessions: Session[]): Session[] =>
  sessions.filter(({ status }) => status === 'needs-you').sort((a, b) => a.since - b.since);

export const agentOf = (overview: Overview | undefined, session: Pick<Session, 'agent'>) =>
  overview?.agents.find(({ id }) => id === session.agent);

/** The session in which Baton runs a conversation now. */
export const holderOf = (sessions: Session[], conversation: string): Session | undefined =>
  sessions.find((each) => each.conversation === conversation && isLive(each) && !each.can.outside);

const isOutside = (session: Session) => isLive(session) && session.can.outside;

/** What can be done with a session now. The commands test these, and the menus in package.json their names. */
export const OFFERS = {
  terminal: ({ can, archived }) => can.terminal || (can.handover && !archived),
  handBack: ({ can, archived }) => can.handover && can.terminal && !archived,
  interrupt: ({ can, turn }) => turn !== null && !can.outside,
  configure: (session) => isLive(session) && session.can.prompt,
  restart: (session) => !session.archived && !isOutside(session),
  outside: isOutside,
  worktree: ({ worktree, prepares }) => !!worktree && !prepares,
} satisfies Record<string, (session: Session) => boolean>;

export const offersOf = (session: Session): string[] =>
  Object.entries(OFFERS).flatMap(([name, offered]) => (offered(session) ? name : []));
