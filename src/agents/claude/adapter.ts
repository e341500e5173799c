import { join } from 'node:path';
import type { Adapter } from '../adapter';
import { ClaudeDriver } from './driver';
import { transcriptOf } from './feed';
import { prepare } from './launch';

const isClaudeRecord = (record: unknown) => {
  const { type, sessionId, uuid, leafUuid } = record as Record<string, unknown>;
  return Boolean(type && (sessionId ?? uuid ?? leafUuid));
};

export const claude: Adapter = {
  async start(launch) {
    const events = join(launch.scratch, 'events.jsonl');
    const { args, env } = await prepare(launch, events);
    return new ClaudeDriver(launch, launch.spawn(args, env), events);
  },
  history: ({ path }) => transcriptOf(path),
  file: (path, records) => (records.some(isClaudeRecord) ? transcriptOf(path) : undefined),
};
