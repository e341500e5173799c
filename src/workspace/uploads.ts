// Each upload has a folder of its own in its session's. It is finished once that holds its description.
import {
  appendFileSync,
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Args, Result, Upload } from '../protocol/commands';
import { messageOf, Problem } from '../protocol/errors';
import { cut, oneLine } from '../protocol/text';
import { makePrivateFolder, writeAtomic } from '../system/files';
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

const timers = new Map<string, NodeJS.Timeout>();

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

export function receiveUpload(sessionFolder: string, piece: Omit<Args<'upload'>, 'session'>): Result<'upload'> {
  const { id, size, offset, bytes } = piece;
  if (offset + bytes.length > size) throw new Problem('The file is longer than its stated size.', 'invalid');
  const folder = join(uploadsIn(sessionFolder), id);
  if (!existsSync(descriptionIn(folder))) {
    const part = join(folder, 'part');
    const received = statSync(part, { throwIfNoEntry: false })?.size ?? 0;
    if (offset !== received) return { received };
    clearTimeout(timers.get(folder));
    timers.delete(folder);
    try {
      if (!received) prepare(sessionFolder, folder);
      appendFileSync(part, bytes, { mode: 0o600, flush: offset + bytes.length === size });
      if (offset + bytes.length < size) {
        timers.set(folder, setTimeout(() => cancelUpload(sessionFolder, id), PATIENCE).unref());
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
  clearTimeout(timers.get(folder));
  timers.delete(folder);
  if (existsSync(folder) && !existsSync(descriptionIn(folder))) rmSync(folder, { recursive: true, force: true });
}

/** For what an earlier host left. */
export function dropUnfinishedUploads(sessionFolder: string): void {
  const uploads = uploadsIn(sessionFolder);
  for (const entry of existsSync(uploads) ? readdirSync(uploads, { withFileTypes: true }) : []) {
    if (entry.isDirectory()) cancelUpload(sessionFolder, entry.name);
  }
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
  renameSync(part, join(folder, file));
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
