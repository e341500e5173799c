import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export type Activity = 'idle' | 'busy' | 'waiting';

interface StateFile {
  sessionId?: string;
  status?: string;
  startedAt?: number;
}

function read(path: string): StateFile | undefined {
  try {
    return JSON.parse(readFileSync(path, 'utf8'));
  } catch {
    // It is being rewritten, and the end of that is one more change.
    return undefined;
  }
}

/**
 * The file in which a running Claude Code says what it is doing. It is named by process id, which behind a wrapper
 * script is not the one that Baton started.
 */
export function findStateFile(transcript: string, conversation: string, pid: number): string {
  const folder = resolve(transcript, '../../../sessions');
  const own = join(folder, `${pid}.json`);
  if (read(own)) return own;
  try {
    const files = readdirSync(folder).map((name) => ({ path: join(folder, name), ...read(join(folder, name)) }));
    const matching = files.filter(({ sessionId }) => sessionId === conversation);
    return matching.sort((a, b) => (b.startedAt ?? 0) - (a.startedAt ?? 0))[0]?.path ?? own;
  } catch {
    return own;
  }
}

export function readActivity(path: string): Activity | undefined {
  const status = read(path)?.status;
  if (status === undefined) return undefined;
  return status === 'busy' || status === 'waiting' ? status : 'idle';
}
