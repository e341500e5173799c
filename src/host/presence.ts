import type { Push } from '../bridge/push/push';
import type { Presence } from '../protocol/commands';
import type { Sessions } from '../sessions/sessions';
import type { Caller } from './connection';

const AWAY: Presence = { active: false, chats: [], terminals: [] };

/**
 * Takes in where the user is. A device counts on one connection only: one that it lost to a change of network still
 * looks open for a while, and would hold back its pushes and mark its sessions as read.
 */
export function presenceFor(sessions: Sessions, push: Push) {
  const newest = new Map<string, Caller>();
  const set = (presence: Presence, caller: Caller) => {
    sessions.setPresence(caller, presence);
    push.setPresence(caller, presence);
  };
  return (presence: Presence, caller: Caller): void => {
    set(presence, caller);
    const { device, gone } = caller;
    if (!device || !presence.active || newest.get(device) === caller) return;
    const before = newest.get(device);
    if (before) set(AWAY, before);
    newest.set(device, caller);
    gone.addEventListener('abort', () => newest.get(device) === caller && newest.delete(device));
  };
}
