import type { Session } from './overview';

/** What a push tells the phone's service worker. */
export interface Notice {
  /** The host key under which the phone knows the sender. */
  machine: string;
  /** A test has none. */
  session?: string;
  title: string;
  body: string;
  /** The approval that `body` shows in full, and that may therefore be answered from the notification. */
  request?: string;
  /** It only takes back this session's last notice. */
  settled?: boolean;
  /** How many sessions need the user. */
  badge: number;
  /** The sessions whose notifications still hold. */
  current: string[];
}

export const needsYou = ({ status, requests }: Session): boolean => status === 'needs-you' || requests.length > 0;

/** Whether a notification about this session is still worth showing. */
export const hasNews = (session: Session): boolean => needsYou(session) || session.unread;

/** Where a tap on a notification leads. */
export const pathOf = ({ session, machine }: Notice): string =>
  session ? `/#session=${session}&machine=${machine}` : '/';
