import { appendFileSync, closeSync, fstatSync, openSync, readSync, renameSync, statSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { errorCode } from './files';

/** Past this size the log moves to `host.log.1`, replacing the one before. */
export const MAX_LOG = 2 * 1024 * 1024;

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

/** Each call gives the whole lines that are new, also after the log has moved aside or before it exists. */
export function logReader(path: string): () => string[] {
  const decoder = new StringDecoder();
  let [file, offset, rest] = [0, 0, ''];
  return () => {
    let fd;
    try {
      fd = openSync(path, 'r');
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return [];
      throw error;
    }
    const { ino, size } = fstatSync(fd);
    if (ino !== file || size < offset) [file, offset] = [ino, 0];
    const bytes = Buffer.alloc(size - offset);
    offset += readSync(fd, bytes, { position: offset });
    closeSync(fd);
    const lines = (rest + decoder.write(bytes)).split('\n');
    rest = lines.pop() ?? '';
    return lines;
  };
}
