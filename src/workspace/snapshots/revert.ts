import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FileNote } from '../../protocol/changes';
import { compare, LINK, type Change, type Entry } from './compare';
import { inside, joined, lookIn, parentOf, shown } from './names';
import { idOf, type Store } from './store';
import { SUBMODULE } from './take';

export interface Plan {
  /** What each file is to become. Removals come first. */
  writes: [name: string, entry: Entry | null][];
  conflicts: FileNote[];
  /** Not touched, though the turn changed them. */
  left: FileNote[];
}

const same = (a: Entry | null, b: Entry | null) => a?.id === b?.id && a?.mode === b?.mode;

/** How to take back `changes`, which began at the time `since` and led to the tree `then`, from the tree `now`. */
export async function planRevert(store: Store, changes: Change[], since: number, then: string, now: string) {
  const later = new Map((await compare(store.git(), then, now)).map(({ name, after }) => [name, after]));
  const current = (name: string, was: Entry | null) => (later.has(name) ? (later.get(name) ?? null) : was);
  const look = lookIn(store.place.root);
  const kept = new Set(changes.map(({ before }) => before?.id));
  const plan: Plan = { writes: [], conflicts: [], left: [] };
  const note = (list: FileNote[], name: string, reason: string) => list.push({ path: shown(name), reason });
  for (const { name, oldName, before, after } of changes) {
    const found = current(name, after);
    const moved = name !== oldName;
    const atOld = moved ? current(oldName, null) : found;
    if (moved ? !found && atOld : same(found, before)) continue;
    // A file that only came into view during the turn may exist nowhere else.
    const older =
      !before && !kept.has(after?.id) && (look(name)?.birthtimeMs || look(name)?.ctimeMs || Infinity) < since;
    if ([before, after].some((side) => side?.mode === SUBMODULE))
      note(plan.left, name, 'too large to keep, or unreadable');
    else if (older) note(plan.left, name, 'it is older than the turn, and was ignored or had another name');
    else if (moved && atOld) note(plan.conflicts, oldName, 'another file has taken its place');
    else {
      const wanted = same(found, after) ? before : await merge(store, before, after, found);
      if (wanted === undefined) note(plan.conflicts, name, found ? 'later edits overlap' : 'it has been deleted since');
      else if (moved) plan.writes.push([name, null], [oldName, wanted]);
      else if (!same(found, wanted)) plan.writes.push([name, wanted]);
    }
  }
  plan.writes.sort(([, a], [, b]) => Number(!!a) - Number(!!b));

  // What no snapshot holds must not be overwritten, and no link is followed.
  const removed = new Set(plan.writes.flatMap(([name, entry]) => (entry ? [] : name)));
  const known = new Set(changes.flatMap(({ name, after }) => (current(name, after) ? name : [])));
  const empties = (name: string): boolean =>
    look(name)?.isDirectory()
      ? readdirSync(inside(store.place.root, name), 'latin1').every((each) => empties(`${name}/${each}`))
      : removed.has(name);
  const open = (name: string): boolean =>
    !name || (open(parentOf(name)) && (look(name)?.isDirectory() !== false || removed.has(name)));
  // A file system may ignore letter case, and then a name that is being removed answers to the one that comes back.
  const leaving = new Set([...removed].map((name) => look(name)?.ino));
  for (const [name, entry] of plan.writes) {
    const free = !look(name) || known.has(name) || empties(name) || leaving.has(look(name)?.ino);
    if (entry && !(free && open(parentOf(name)))) note(plan.conflicts, name, 'another file is in the way');
  }
  return plan;
}

/** `before` with the edits from `after` to `found`, or undefined if they do not go together. */
async function merge(store: Store, before: Entry | null, after: Entry | null, found: Entry | null) {
  if (!before || !after || !found) return undefined;
  const sides = [found, after, before];
  if (sides.some(({ mode }) => mode === LINK || mode === SUBMODULE)) return undefined;
  const mode = found.mode === after.mode ? before.mode : found.mode;
  if (found.id === after.id) return { mode, id: before.id };
  if (before.id === after.id || before.id === found.id) return { mode, id: found.id };
  const files = (await store.read(sides.map(({ id }) => id))).map((content, side) => {
    const file = join(store.folder, `merge-${side}`);
    writeFileSync(file, content, { mode: 0o600 });
    return file;
  });
  const merged = await store
    .git()(['merge-file', '--stdout', '--quiet', ...files])
    .catch(() => undefined);
  for (const file of files) rmSync(file);
  return merged && { mode, id: await store.write(merged) };
}

/** The tree that `writes` make of another. */
export async function treeAfter(store: Store, tree: string, writes: Plan['writes']): Promise<string> {
  if (!writes.length) return tree;
  const index = join(store.folder, 'draft');
  rmSync(`${index}.lock`, { force: true });
  const run = store.git({ GIT_INDEX_FILE: index });
  const line = ([name, entry]: Plan['writes'][0]) => `${entry?.mode ?? 0} ${entry?.id ?? tree}\t${name}`;
  await run(['read-tree', tree]);
  await run(['update-index', '-z', '--index-info'], joined(writes.map(line)));
  return idOf(await run(['write-tree']));
}
