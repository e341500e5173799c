// Each upload has a folder of its own in its session's. It is finished once that holds its description.
import { appendFileSync, closeSync, existsSync, openSync, readdirSync, readSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Args, Result, Upload } from '../protocol/commands';
import { messageOf, Problem } from '../protocol/errors';
import { MAX_STORED_UPLOADS } from '../protocol/limits';
import { cut, oneLine } from '../protocol/text';
import { makePrivateFolder, renameOver, writeAtomic } from '../system/files';
import { readStored, writeStored } from '../system/stored';

/** How long an unfinished upload waits for its next piece. */
const PATIENCE = 60 * 60 * 1000;

/** By the hex digits of a file's first bytes. */
const IMAGES = {
  png: /^89504e470d0a1a0a/,
  jpeg: /^ffd8ff/,
  gif: /^474946383[79]61/,
  webp: /^52494646.{8}57454250/,
};
const IMAGE_ENDING = /\.(png|jpe?g|gif|webp)$/i;

const Description = v.object({ name: v.string(), mime: v.string(), size: v.number(), file: v.string() });

const unfinished = new Map<string, { timer: NodeJS.Timeout; size: number }>();

const uploadsIn = (sessionFolder: string) => join(sessionFolder, 'uploads');
const descriptionIn = (folder: string) => join(folder, 'upload.json');

/** A finished upload of that session. */
export function findUpload(sessionFolder: string, id: string): Upload & { path: string } {
  const folder = join(uploadsIn(sessionFolder), id);
  const found = /^[\w-]+$/.test(id) && readStored(descriptionIn(folder), Description);
  if (!found || !existsSync(join(folder, found.file))) {
    throw new Problem('An attached file is not on the computer. Attach it again.', 'no-upload');
  }
  return { id, name: found.name, mime: found.mime, size: found.size, path: join(folder, found.file) };
}

/** `all` are the folders of the sessions that share the room for uploads. */
export function receiveUpload(
  sessionFolder: string,
  piece: Omit<Args<'upload'>, 'session'>,
  all = [sessionFolder],
): Result<'upload'> {
  const { id, size, offset, bytes } = piece;
  if (offset + bytes.length > size) throw new Problem('The file is longer than its stated size.', 'invalid');
  const folder = join(uploadsIn(sessionFolder), id);
  if (!existsSync(descriptionIn(folder))) {
    const part = join(folder, 'part');
    const received = statSync(part, { throwIfNoEntry: false })?.size ?? 0;
    if (offset !== received) return { received };
    clearTimeout(unfinished.get(folder)?.timer);
    unfinished.delete(folder);
    try {
      if (!received) requireRoom(all, size);
      if (!received) prepare(sessionFolder, folder);
      appendFileSync(part, bytes, { mode: 0o600, flush: offset + bytes.length === size });
      if (offset + bytes.length < size) {
        unfinished.set(folder, { size, timer: setTimeout(() => cancelUpload(sessionFolder, id), PATIENCE).unref() });
        return { received: offset + bytes.length };
      }
      finish(folder, part, piece);
    } catch (error) {
      cancelUpload(sessionFolder, id);
      if (error instanceof Problem) throw error;
      throw new Problem(`The computer could not store the file: ${messageOf(error)}. Check its disk.`, 'storage');
    }
  }
  const { path: _path, ...file } = findUpload(sessionFolder, id);
  return { received: file.size, file };
}

/** A finished upload stays, since a prompt may name it. */
export function cancelUpload(sessionFolder: string, id: string): void {
  const folder = join(uploadsIn(sessionFolder), id);
  clearTimeout(unfinished.get(folder)?.timer);
  unfinished.delete(folder);
  if (existsSync(folder) && !existsSync(descriptionIn(folder))) rmSync(folder, { recursive: true, force: true });
}

/** For what an earlier host left. */
export function dropUnfinishedUploads(sessionFolder: string): void {
  for (const id of idsIn(sessionFolder)) cancelUpload(sessionFolder, id);
}

function idsIn(sessionFolder: string): string[] {
  const uploads = uploadsIn(sessionFolder);
  const entries = existsSync(uploads) ? readdirSync(uploads, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

/** One that is still arriving counts with its full size. */
function requireRoom(sessionFolders: string[], wanted: number): void {
  const bytesIn = (folder: string) =>
    unfinished.get(folder)?.size ??
    readdirSync(folder).reduce(
      (sum, name) => sum + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0),
      0,
    );
  const sizes = sessionFolders.flatMap((each) => idsIn(each).map((id) => bytesIn(join(uploadsIn(each), id))));
  if (sizes.reduce((sum, size) => sum + size, wanted) <= MAX_STORED_UPLOADS) return;
  const most = `Baton keeps at most ${MAX_STORED_UPLOADS / 1024 ** 3} GB of attached files.`;
  throw new Problem(`${most} Remove old sessions, which deletes theirs, and attach it again.`, 'storage');
}

function prepare(sessionFolder: string, folder: string): void {
  // The home folder may itself be a repository.
  const ignore = join(uploadsIn(sessionFolder), '.gitignore');
  if (!existsSync(ignore)) writeAtomic(ignore, '*\n');
  makePrivateFolder(folder);
}

function finish(folder: string, part: string, { name, size }: Pick<Upload, 'name' | 'size'>): void {
  const image = imageKind(part);
  const file = fileName(name, image);
  renameOver(part, join(folder, file));
  const mime = image ? `image/${image}` : 'application/octet-stream';
  writeStored(descriptionIn(folder), { name: oneLine(name) || 'file', mime, size, file });
}

function imageKind(path: string): string | undefined {
  const [fd, head] = [openSync(path, 'r'), Buffer.alloc(12)];
  try {
    const hex = head.toString('hex', 0, readSync(fd, head));
    return Object.entries(IMAGES).find(([, start]) => start.test(hex))?.[0];
  } finally {
    closeSync(fd);
  }
}

/**
 * A name that needs no quoting in a prompt or a shell. The prefix keeps it from being `CON`, `.env` or `AGENTS.md`.
 * Agents tell images by their ending, so exactly the real ones have such an ending.
 */
function fileName(name: string, image: string | undefined): string {
  const safe = name
    .normalize()
    .replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, '_')
    .replace(/\.+$/, '');
  const [, stem = '', ending = ''] = /^(.*?)(\.\w{1,10})?$/.exec(safe) ?? [];
  const short = `file-${cut(stem, 60)}${ending}`.replace(/\.+$/, '');
  if (image) return `${short.replace(IMAGE_ENDING, '')}.${image}`;
  return IMAGE_ENDING.test(short) ? `${short}.bin` : short;
}
