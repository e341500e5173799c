import type { Adapter } from '../adapter';
import { diagnose, offeredSettings } from './choices';
import { Rollout } from './rollout';
import { homeFor, listConversations } from './store';

const isCodexRecord = (record: unknown) => {
  const { type, payload } = record as Record<string, unknown>;
  return Boolean(payload) && ['session_meta', 'event_msg', 'response_item'].includes(String(type));
};

export const codex: Adapter = {
  async start(launch) {
    const [{ CodexDriver }, { link }] = await Promise.all([import('./driver'), import('./launch')]);
    return new CodexDriver(launch, await link(launch));
  },
  async adopt(launch, running) {
    const [{ CodexDriver }, { relink }] = await Promise.all([import('./driver'), import('./launch')]);
    const found = await relink(launch, running);
    return found && new CodexDriver(launch, found);
  },
  history: ({ path }) => new Rollout(path),
  list: (query, { env }) => listConversations(query, homeFor(env)),
  file: (path, records) => (records.some(isCodexRecord) ? new Rollout(path) : undefined),
  settings: offeredSettings,
  diagnose,
};
