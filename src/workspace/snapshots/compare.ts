import { isUtf8 } from 'node:buffer';
import type { ChangedFile, Content, Hunk, Hunks } from '../../protocol/changes';
import { shown, split } from './names';
import { digest, type Run, type Store } from './store';
import { NOT_KEPT, SUBMODULE } from './take';

/** Bytes on either side of a file that is sent or compared. */
const MAX_SHOWN = 8 * 1024 ** 2;
export const LINK = '120000';

export interface Entry {
  mode: string;
  id: string;
}

export interface Change {
  name: string;
  /** Differs from `name` in a rename. */
  oldName: string;
  before: Entry | null;
  after: Entry | null;
  /** Added and removed, if they were counted. Not numbers for a binary. */
  lines?: number[];
}

const entry = (mode = '', id = ''): Entry | null => (Number(mode) ? { mode, id } : null);

/** What differs between two trees. `flags` are git's, for renames and counts. */
export async function compare(run: Run, from: string, to: string, ...flags: string[]): Promise<Change[]> {
  if (from === to) return [];
  const fields = split(await run(['diff-tree', '-r', '-z', '--raw', ...flags, from, to])).reverse();
  const next = () => fields.pop() ?? '';
  const changes: Change[] = [];
  while (fields.at(-1)?.startsWith(':')) {
    const [oldMode, mode, oldId, id, status] = next().slice(1).split(' ');
    const oldName = next();
    const name = status?.startsWith('R') ? next() : oldName;
    changes.push({ name, oldName, before: entry(oldMode, oldId), after: entry(mode, id) });
  }
  for (const change of fields.length ? changes : []) {
    change.lines = next().split('\t', 2).map(Number);
    if (change.name !== change.oldName) fields.length -= 2;
  }
  return changes;
}

export function describe({ name, oldName, before, after, lines: [added = 0, removed = 0] = [] }: Change): ChangedFile {
  const marker = [before, after].find((side) => side?.mode === SUBMODULE);
  const kept = Number.isNaN(added) ? 'binary' : (after ?? before)?.mode === LINK ? 'link' : 'text';
  return {
    path: shown(name),
    ...(name !== oldName && { oldPath: shown(oldName) }),
    status: !before ? 'added' : !after ? 'deleted' : name === oldName ? 'modified' : 'renamed',
    kind: !marker ? kept : marker.id.startsWith(NOT_KEPT) ? 'large' : 'submodule',
    added: (!marker && added) || 0,
    removed: (!marker && removed) || 0,
    ...(before &&
      after &&
      !marker &&
      before.mode !== after.mode && { mode: { before: before.mode, after: after.mode } }),
    before: before?.id ?? null,
    after: after?.id ?? null,
    viewed: false,
  };
}

export async function hunksOf(store: Store, before: string | null, after: string | null): Promise<Hunks> {
  const sides = [before, after].map((id) => id ?? digest('blob 0\0', store.place.format));
  const large = sides.some((id) => id.startsWith(NOT_KEPT)) || Math.max(...(await store.sizes(sides))) > MAX_SHOWN;
  if (large) return { hunks: [], omitted: 'large' };
  const patch = await store.git(store.borrow)(['diff', '--no-ext-diff', '--unified=3', ...sides]);
  const hunks: Hunk[] = [];
  for (const line of patch.toString().split('\n').slice(0, -1)) {
    const head = /^@@ -(\d+)(,0)?\S* \+(\d+)(,0)?/.exec(line);
    // For a side with no lines, git names the line before.
    const start = (group: number) => Number(head?.[group]) + (head?.[group + 1] ? 1 : 0);
    if (head) hunks.push({ oldStart: start(1), newStart: start(3), lines: [] });
    else if (line.startsWith('Binary')) return { hunks: [], omitted: 'binary' };
    else hunks.at(-1)?.lines.push(line.startsWith('\\') ? '\\' : line);
  }
  return { hunks };
}

export async function contentOf(store: Store, id: string): Promise<Content> {
  const [size = 0] = await store.sizes([id]);
  const [bytes] = size > MAX_SHOWN ? [] : await store.read([id]);
  if (!bytes) return { size };
  return isUtf8(bytes) && !bytes.includes(0)
    ? { size, text: bytes.toString() }
    : { size, base64: bytes.toString('base64') };
}
