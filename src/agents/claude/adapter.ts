import { join } from 'node:path';
import type { Adapter, Launch } from '../adapter';
import { askOffer, diagnose, settingsOf } from './choices';
import { ClaudeDriver } from './driver';
import { ClaudeHistory, listConversations } from './history';
import { homeFor } from './home';
import { changeHooks } from './hooks';
import { prepare } from './launch';
import { OutsideDriver } from './outside';

const eventsOf = ({ scratch }: Launch) => join(scratch, 'events.jsonl');

function isClaudeRecord(record: unknown): boolean {
  const { type, sessionId, uuid, leafUuid } = record as Record<string, unknown>;
  return Boolean(type && (sessionId ?? uuid ?? leafUuid));
}

export const claude: Adapter = {
  async start(launch) {
    if (launch.outside && launch.conversation) return new OutsideDriver(launch, launch.conversation);
    const { args, env } = await prepare(launch, eventsOf(launch));
    return new ClaudeDriver(launch, launch.spawn(args, env), eventsOf(launch));
  },
  adopt: async (launch, { program }) => program && new ClaudeDriver(launch, program, eventsOf(launch)).catchUp(),
  history: ({ path }) => new ClaudeHistory(path),
  list: (query, { env }) => listConversations(query, homeFor(env)),
  file: (path, records) => (records.some(isClaudeRecord) ? new ClaudeHistory(path) : undefined),
  settings: async (setup) => settingsOf(await askOffer(setup), {}),
  diagnose,
  outside: {
    changeHooks,
    identify(payload) {
      const { session_id: id, transcript_path: path, cwd } = JSON.parse(payload);
      return { conversation: { id: String(id), path: String(path) }, cwd: String(cwd) };
    },
  },
};
