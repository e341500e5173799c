import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fold } from '../protocol/text';
import { filterEnv } from '../system/environment';
import { findExecutable } from '../system/executable';

const MAX_MATCHES = 30;
const MAX_LISTED = 500_000;
const LIST_WITHIN = 3000;
/** One listing serves the keystrokes of one search. */
const KEEP_FOR = 5000;
/** What a folder without git would otherwise drown in. */
const SKIPPED = /^(\..*|node_modules|__pycache__|venv)$/;

interface Entry {
  path: string;
  /** The path as it is compared, and where its last part starts. */
  folded: string;
  nameAt: number;
}

const listings = new Map<string, Promise<Entry[]>>();

/** The files and folders under `root` that match best. With no query, those at the top. */
export async function findFiles(root: string, query: string): Promise<string[]> {
  const wanted = fold(query.trim().replaceAll('\\', '/').replace(/^\.\//, ''));
  // By cost, so that only the best of very many matches have to be sorted.
  const matches = new Map<number, string[]>();
  for (const entry of await listing(root)) {
    const rank = rankOf(entry, wanted);
    const cost = rank * 10_000 + entry.path.length;
    if (rank >= 0 && !matches.get(cost)?.push(entry.path)) matches.set(cost, [entry.path]);
  }
  const found: string[] = [];
  for (const [, paths] of [...matches].sort(([a], [b]) => a - b)) {
    for (const path of paths.sort()) {
      // Git still lists a file that has been deleted.
      if (existsSync(join(root, path)) && found.push(path) === MAX_MATCHES) return found;
    }
  }
  return found;
}

/** Lower is better, and -1 is no match. */
function rankOf({ folded, nameAt }: Entry, wanted: string): number {
  if (!hasInOrder(folded, wanted, 0)) return -1;
  if (folded.startsWith(wanted) && nameAt <= wanted.length) return 0;
  if (folded.startsWith(wanted, nameAt)) return 1;
  if (folded.includes(wanted, nameAt)) return 2;
  if (folded.includes(wanted)) return 3;
  return hasInOrder(folded, wanted, nameAt) ? 4 : 5;
}

function hasInOrder(text: string, letters: string, from: number): boolean {
  for (const letter of letters) if (!(from = text.indexOf(letter, from) + 1)) return false;
  return true;
}

function listing(root: string): Promise<Entry[]> {
  let entries = listings.get(root);
  if (!entries) {
    entries = list(root).finally(() => setTimeout(() => listings.delete(root), KEEP_FOR).unref());
    listings.set(root, entries);
  }
  return entries;
}

async function list(root: string): Promise<Entry[]> {
  const known = await askGit(root).catch(() => []);
  const paths = new Set<string>();
  for (const file of (known.length ? known : await walk(root)).slice(0, MAX_LISTED)) {
    if (/\p{Cc}/u.test(file)) continue;
    // The file, and each folder above it.
    for (let path = file; path && !paths.has(path); path = path.slice(0, startOfName(path))) paths.add(path);
  }
  return Array.from(paths, (path) => {
    const folded = fold(path);
    return { path, folded, nameAt: startOfName(folded) };
  });
}

const startOfName = (path: string) => path.lastIndexOf('/', path.length - 2) + 1;

async function askGit(cwd: string): Promise<string[]> {
  const env = filterEnv(process.env, (name) => !name.startsWith('GIT_'));
  const git = findExecutable('git', env);
  if (!git) return [];
  // A repository's own config could name a program as its file monitor.
  const args = ['-c', 'core.fsmonitor=', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const options = { cwd, env, timeout: LIST_WITHIN, maxBuffer: 64 * 1024 * 1024, windowsHide: true };
  return (await promisify(execFile)(git, args, options)).stdout.split('\0').filter(Boolean);
}

/** Nearest first, so that a limit cuts off the deepest files. Links are not followed. */
async function walk(root: string): Promise<string[]> {
  const deadline = Date.now() + LIST_WITHIN;
  const [files, folders]: [string[], string[]] = [[], ['']];
  for (const folder of folders) {
    if (files.length >= MAX_LISTED || Date.now() > deadline) break;
    for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      if (!entry.isDirectory()) files.push(folder + entry.name);
      else if (!SKIPPED.test(entry.name)) folders.push(`${folder}${entry.name}/`);
    }
  }
  return files;
}
