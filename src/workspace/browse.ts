import { constants, type Dirent } from 'node:fs';
import { open, readdir, realpath, stat } from 'node:fs/promises';
import { extname, join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Problem } from '../protocol/errors';
import { MAX_LISTED, MAX_SHOWN_IMAGE, MAX_SHOWN_TEXT, type Browsed, type Entry } from '../protocol/project';
import { oneLine } from '../protocol/text';
import { errorCode } from '../system/files';
import { isWithin } from '../system/within';

const IMAGE = /^\.(png|jpe?g|gif|webp|avif|bmp|ico)$/;
/** As in git, a zero among so many first bytes makes a file binary. */
const SNIFFED = 8000;

/** A folder's entries or a file's contents, from inside `folder` only. */
export async function browse(folder: string, path: string): Promise<Browsed> {
  try {
    const root = await realpath(folder);
    const target = await inside(root, resolve(root, path));
    const found = await stat(target);
    if (found.isDirectory()) return await list(root, target);
    if (found.isFile()) return await read(target, found.size);
    throw new Problem('This is neither a file nor a folder, so Baton does not open it.');
  } catch (error) {
    if (error instanceof Problem) throw error;
    const name = oneLine(path || folder, 300);
    if (/^(EACCES|EPERM)$/.test(errorCode(error) ?? '')) throw new Problem(`Baton may not read ${name}.`);
    throw new Problem(`There is no ${name}. It may have been moved or deleted.`, 'missing');
  }
}

/** The real path. The name is checked first, so that nothing outside is even looked up. */
async function inside(root: string, path: string): Promise<string> {
  const checked = (each: string) => {
    if (isWithin(root, each)) return each;
    throw new Problem("This leads out of the session's folder, so Baton does not open it.", 'outside');
  };
  return checked(await realpath(checked(path)));
}

async function list(root: string, folder: string): Promise<Browsed> {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const all = (await readdir(folder, { withFileTypes: true })).filter(({ name }) => name !== '.git');
  const describe = async (entry: Dirent): Promise<Entry> => {
    const follow = async () => stat(await inside(root, join(folder, entry.name)));
    const found = entry.isSymbolicLink() ? await follow().catch(() => undefined) : entry;
    return { name: entry.name, kind: found?.isDirectory() ? 'folder' : found?.isFile() ? 'file' : 'closed' };
  };
  const entries = await Promise.all(all.slice(0, MAX_LISTED).map(describe));
  entries.sort((a, b) => Number(b.kind === 'folder') - Number(a.kind === 'folder') || compare(a.name, b.name));
  return { kind: 'folder', entries, more: all.length > MAX_LISTED };
}

async function read(path: string, size: number): Promise<Browsed> {
  const [, image] = IMAGE.exec(extname(path).toLowerCase()) ?? [];
  if (image && size > MAX_SHOWN_IMAGE) return { kind: 'large', size };
  // It may have become a link or a pipe since it was checked.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  const bytes = await buffer(file.createReadStream({ end: (image ? MAX_SHOWN_IMAGE : MAX_SHOWN_TEXT) - 1 }));
  if (image) {
    return { kind: 'image', size, mime: `image/${image.replace('jpg', 'jpeg')}`, base64: bytes.toString('base64') };
  }
  if (bytes.subarray(0, SNIFFED).includes(0)) return { kind: 'binary', size };
  const more = size > MAX_SHOWN_TEXT;
  return { kind: 'text', size, more, text: new TextDecoder().decode(bytes, { stream: more }) };
}
