import type { Overview, Session, Status } from '../protocol/overview';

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

export const agentOf = (overview: Overview | undefined, session: Session) =>
  overview?.agents.find(({ id }) => id === session.agent);

export const count = (number: number, one: string, many: string): string => `${number} ${number === 1 ? one : many}`;
