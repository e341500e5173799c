// A running Claude Code says what it is doing in `sessions/<process id>.json`.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf, errorCode } from '../../system/files';
import { homeOf, readJson } from './home';

export type Activity = 'idle' | 'busy' | 'waiting';

interface StateFile {
  pid: number;
  sessionId: string;
  status: string;
  startedAt: number;
}

export function isAlive(pid: number | undefined): boolean {
  try {
    return pid !== undefined && pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

/** The Claude Codes that run now, newest first. One that was killed has left its file behind. */
export function runningIn(home: string): (Partial<StateFile> & { path: string })[] {
  const states = entriesOf(join(home, 'sessions'), '.json').map((path) => ({ ...readJson<StateFile>(path), path }));
  return states.filter(({ pid }) => isAlive(pid)).sort((a, b) => (b.startedAt ?? 0) - (a.startedAt ?? 0));
}

/** Behind a wrapper script, the process id is not the one that Baton started. */
export function findStateFile(transcript: string, conversation: string, pid: number): string {
  const home = homeOf(transcript);
  const own = join(home, 'sessions', `${pid}.json`);
  return existsSync(own) ? own : (runningIn(home).find(({ sessionId }) => sessionId === conversation)?.path ?? own);
}

export function readActivity(path: string): Activity | undefined {
  const status = readJson<StateFile>(path)?.status;
  if (status === undefined) return undefined;
  return status === 'busy' || status === 'waiting' ? status : 'idle';
}
