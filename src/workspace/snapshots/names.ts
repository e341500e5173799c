// A file's name is bytes. Here it is a string with one character for each, which loses nothing and can be a key.
import { isUtf8 } from 'node:buffer';
import { lstatSync, type Stats } from 'node:fs';

const bytesOf = (name: string): Buffer => Buffer.from(name, 'latin1');
export const nameOf = (path: string): string => Buffer.from(path).toString('latin1');
export const inside = (root: string, name: string): Buffer => bytesOf(`${nameOf(root)}/${name}`);
export const parentOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf('/')));

/** What git prints with `-z`, and what it reads. */
export const split = (output: Buffer): string[] => output.toString('latin1').split('\0').slice(0, -1);
export const joined = (records: string[]): Buffer => bytesOf(`${records.join('\0')}\0`);

/** The name as clients know it. */
export function shown(name: string): string {
  const bytes = bytesOf(name);
  if (isUtf8(bytes)) return bytes.toString();
  return name.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
}

/** Looks files up without following a link, not even one in place of a folder above them. Good for one pass. */
export function lookIn(root: string): (name: string) => Stats | undefined {
  const top = nameOf(root);
  const folders = new Map([['', true]]);
  const look = (name: string): Stats | undefined => {
    const parent = parentOf(name);
    if (!folders.has(parent)) folders.set(parent, look(parent)?.isDirectory() ?? false);
    try {
      return folders.get(parent) ? lstatSync(bytesOf(`${top}/${name}`), { throwIfNoEntry: false }) : undefined;
    } catch {
      return undefined;
    }
  };
  return look;
}
