import { appendFileSync, renameSync, statSync } from 'node:fs';

/** Past this size the log moves to `host.log.1`, replacing the one before. */
const MAX_LOG = 2 * 1024 * 1024;

/** Takes one line. Never pass it a prompt, a key or an environment value. */
export type Log = (line: string) => void;

export function fileLog(path: string): Log {
  return (line) => {
    try {
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG) renameSync(path, `${path}.1`);
      appendFileSync(path, `${new Date().toISOString()} ${line.replace(/\p{Cc}+/gu, ' ')}\n`, { mode: 0o600 });
    } catch {
      // A log that cannot be written must not stop a session.
    }
  };
}
