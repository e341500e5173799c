import { readdir, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Folders } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import { oneLine } from '../protocol/text';
import { errorCode } from '../system/files';

const MAX_FOLDERS = 500;

const statOf = (path: string) => stat(path).catch(() => undefined);

/** The visible folders in one folder. A relative path starts at the home folder. */
export async function listFolders(wanted = ''): Promise<Folders> {
  const path = resolve(homedir(), wanted.replace(/^~(?=$|[\\/])/, '.'));
  const entries = await readdir(path, { withFileTypes: true }).catch((error) => {
    const denied = errorCode(error) === 'EACCES' || errorCode(error) === 'EPERM';
    throw new Problem(`${denied ? 'Baton may not read' : 'There is no folder'} ${oneLine(path, 300)}. Choose another.`);
  });
  const names: string[] = [];
  for (const entry of entries) {
    const target = entry.isSymbolicLink() ? await statOf(join(path, entry.name)) : entry;
    if (target?.isDirectory() && !entry.name.startsWith('.')) names.push(entry.name);
  }
  const shown = names.sort(new Intl.Collator(undefined, { numeric: true }).compare).slice(0, MAX_FOLDERS);
  const describe = async (name: string) => ({
    name: oneLine(name),
    path: join(path, name),
    repository: Boolean(await statOf(join(path, name, '.git'))),
  });
  return {
    path,
    parent: dirname(path) === path ? null : dirname(path),
    folders: await Promise.all(shown.map(describe)),
    more: names.length > shown.length,
  };
}
