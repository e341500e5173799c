import { accessSync, constants, existsSync, readFileSync, rmSync, type Stats } from 'node:fs';
import { join, relative } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Problem } from '../../protocol/errors';
import { inside, joined, lookIn, nameOf, shown, split } from './names';
import { digest, idOf, runIn, type Run, type Store } from './store';

const MAX_FILES = 500_000;
const MAX_KEPT = 50 * 1024 ** 2;
const MAX_NEW = 4 * 1024 ** 3;

/** The length of what `ls-files -t` puts before a name, which is `? ` for an untracked one. */
const TAG = 2;
const UNTRACKED = '?'.charCodeAt(0);

/** A file that is too large to keep, or cannot be read, stands as a submodule whose id starts like this. */
export const NOT_KEPT = '00000000';
export const SUBMODULE = '160000';

const tooMuch = (what: string) =>
  new Problem(`This folder has over ${what}, which is too much to follow. Have git ignore what is generated.`, 'limit');

/** The id of a tree with the raw bytes of every file that git does not ignore. The caller holds the store `alone`. */
export async function snapshot(store: Store, { keepIgnored = false } = {}): Promise<string> {
  await store.create();
  const attempt = () => {
    // A crash may have left it.
    rmSync(`${store.index}.lock`, { force: true });
    return update(store, keepIgnored);
  };
  return attempt().catch((error: unknown) => {
    if (!(error instanceof Problem) || error.code !== 'git') throw error;
    // A file changed while it was read, or a power cut tore the index.
    if (/index file/.test(error.message)) rmSync(store.index, { force: true });
    return attempt();
  });
}

async function update(store: Store, keepIgnored: boolean): Promise<string> {
  const { root } = store.place;
  const run = store.git({ GIT_WORK_TREE: root });
  // The user's own git says which files count, and the private index which of them have changed.
  const list = (folder: string) =>
    runIn(folder)(['ls-files', '-z', '-t', '--cached', '--others', '--exclude-standard']);
  const [theirs, ours, touched] = await Promise.all([
    list(root),
    run(['ls-files', '-z']),
    run(['diff-files', '-z', '--name-only']).then(split),
  ]);
  const { listed, indexed, common } = withoutCommon(theirs, ours);
  const look = lookIn(root);
  const home = `${nameOf(relative(root, store.home).replaceAll('\\', '/'))}/`;
  const fresh = new Set(touched);
  for (const name of listed) {
    if (common + listed.length > MAX_FILES) throw tooMuch(`${MAX_FILES.toLocaleString('en')} files`);
    if (indexed.delete(name) || name.startsWith(home)) continue;
    const folder = name.replace(/\/$/, '');
    fresh.add(folder);
    // Git names a submodule or a nested repository, and leaves its files to that one.
    if (!name.endsWith('/') && !existsSync(inside(root, `${name}/.git`))) continue;
    if (!look(folder)?.isDirectory() || isLinkedWorktree(root, folder)) continue;
    const nested = await list(join(root, shown(folder))).then(split, () => []);
    for (const each of nested) if (each !== '? ./') listed.push(`${folder}/${each.slice(TAG)}`);
  }
  // What is left is gone, or ignored by now. A turn that only ignores a file has not deleted it.
  const dropped = keepIgnored ? [] : [...indexed];
  for (const name of dropped) fresh.delete(name);
  return stage(store, run, fresh, dropped);
}

/** Both lists are sorted, so the tracked names that they share are passed over without making a string of each. */
function withoutCommon(theirs: Buffer, ours: Buffer) {
  const rest = { listed: [] as string[], indexed: new Set<string>(), common: 0 };
  const nameAt = (list: Buffer, at: number) => list.toString('latin1', at, list.indexOf(0, at));
  for (let [a, b] = [TAG, 0]; a < theirs.length || b < ours.length;) {
    let same = 0;
    while (theirs[a + same] && theirs[a + same] === ours[b + same]) same++;
    const order = theirs[a - TAG] === UNTRACKED ? -1 : (theirs[a + same] ?? 256) - (ours[b + same] ?? 256);
    if (order < 0) rest.listed.push(nameAt(theirs, a));
    else if (order > 0) rest.indexed.add(nameAt(ours, b));
    else rest.common++;
    if (order <= 0) a = (order ? theirs.indexOf(0, a) : a + same) + 1 + TAG;
    if (order >= 0) b = (order ? ours.indexOf(0, b) : b + same) + 1;
  }
  return rest;
}

/** Those are other sessions' folders, and not part of this one's work. */
function isLinkedWorktree(root: string, folder: string): boolean {
  try {
    return /\/worktrees\/[^/]+$/.test(readFileSync(inside(root, `${folder}/.git`), 'latin1'));
  } catch {
    return false;
  }
}

/** Brings these files up to date in the index that `run` uses, and gives its tree. */
export async function stage(store: Store, run: Run, names: Iterable<string>, dropped: string[] = []) {
  const { place } = store;
  const look = lookIn(place.root);
  const none = '0'.repeat(digest('', place.format).length);
  const entries = dropped.map((name) => `0 ${none}\t${name}`);
  const added: string[] = [];
  let [bytes, count] = [0, 0];
  for (const name of names) {
    if (++count % 1000 === 0) await nextTurn();
    const found = look(name);
    if (!found?.isFile() && !found?.isSymbolicLink()) entries.push(`0 ${none}\t${name}`);
    else if (canKeep(inside(place.root, name), found)) {
      added.push(name);
      if ((bytes += found.size) > MAX_NEW) throw tooMuch('4 GB of new files');
    } else {
      const id = NOT_KEPT + digest(`${found.size} ${found.mtimeMs}`, place.format).slice(NOT_KEPT.length);
      entries.push(`${SUBMODULE} ${id}\t${name}`);
    }
  }
  if (!existsSync(store.index)) await store.seed(added);
  if (entries.length) await run(['update-index', '-z', '--index-info'], joined(entries));
  if (added.length) await run(['update-index', '-z', '--add', '--remove', '--replace', '--stdin'], joined(added));
  return idOf(await run(['write-tree', '--missing-ok']));
}

function canKeep(path: Buffer, found: Stats): boolean {
  try {
    if (found.isFile()) accessSync(path, constants.R_OK);
    return found.size <= MAX_KEPT;
  } catch {
    return false;
  }
}
