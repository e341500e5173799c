import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, Problem } from '../protocol/errors';

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Replaces a file in one step, so that a crash or a full disk leaves the old content whole. */
export function writeAtomic(path: string, content: string, mode = 0o600): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    makePrivateFolder(dirname(path));
    writeFileSync(draft, content, { mode, flush: true });
    renameSync(draft, path);
  } catch (error) {
    if (errorCode(error) !== 'ENOTDIR') rmSync(draft, { force: true });
    throw new Problem(
      `Could not write ${path}: ${messageOf(error)}. Check the disk's space and permissions.`,
      'storage',
    );
  }
}

/** A UTF-8 file's text, or undefined if there is no such file. */
export function readText(path: string): string | undefined {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}
