import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, Problem } from '../protocol/errors';

/** In milliseconds. All pauses together make a second. */
const LONGEST_PAUSE = 512;

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

export const unwritable = (path: string, error: unknown): Problem =>
  new Problem(`Could not write ${path}: ${messageOf(error)}. Check the disk's space and permissions.`, 'storage');

export function makePrivateFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' || dirname(path) === path) throw error;
    // Node calls a full or read-only disk "no such file" here. One step at a time, it names the real cause.
    makePrivateFolder(dirname(path));
    mkdirSync(path, { mode: 0o700 });
  }
}

/** Windows refuses a rename while anything has one of the files open, as a virus scanner does with each new one. */
export function renameOver(from: string, to: string): void {
  for (let pause = 1; ; pause *= 2) {
    try {
      return renameSync(from, to);
    } catch (error) {
      const held = process.platform === 'win32' && ['EPERM', 'EACCES', 'EBUSY'].includes(errorCode(error) ?? '');
      if (!held || pause > LONGEST_PAUSE) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}

/** Deletes what nothing needs any more. What a read-only disk or a lock keeps is left for a later host. */
export function tidyAway(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    // It only takes up room.
  }
}

/** Replaces a file in one step, so that a crash or a full disk leaves the old content whole. */
export function writeAtomic(path: string, content: string, mode = 0o600): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    makePrivateFolder(dirname(path));
    writeFileSync(draft, content, { mode, flush: true });
    renameOver(draft, path);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft, { force: true });
    throw unwritable(path, error);
  }
}

/** For a note to a later host. A full disk keeps the last one, and must not stop the session. */
export function leaveNote(path: string, note: object): void {
  try {
    writeAtomic(path, JSON.stringify(note));
  } catch {
    // The session's record meets the same fault, and reports it.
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

/** Changes a JSON file of the user's, which may be missing or a link into their dotfiles, and gives its real path. */
export function changeJson<T extends object>(named: string, change: (old: T, invalid: () => Problem) => T): string {
  const file = existsSync(named) ? realpathSync(named) : named;
  const invalid = () =>
    new Problem(`${file} is not valid settings JSON, so it was left as it is. Repair it and try again.`);
  const source = readText(file)?.trim() || '{}';
  let old: T;
  try {
    old = JSON.parse(source);
  } catch {
    throw invalid();
  }
  if (!source.startsWith('{')) throw invalid();
  const text = JSON.stringify(change(old, invalid), null, 2);
  if (text !== JSON.stringify(old, null, 2))
    writeAtomic(file, `${text}\n`, statSync(file, { throwIfNoEntry: false })?.mode);
  return file;
}

/** The paths in a folder, which need not exist. */
export function entriesOf(folder: string, ending = ''): string[] {
  try {
    return readdirSync(folder).flatMap((name) => (name.endsWith(ending) ? [join(folder, name)] : []));
  } catch {
    return [];
  }
}
