import { join } from 'node:path';
import * as v from 'valibot';
import type { Step, Undone } from '../../protocol/changes';
import { entriesOf } from '../../system/files';
import type { Paths } from '../../system/paths';
import { readStored, writeStored } from '../../system/stored';
import { Store } from '../../workspace/snapshots/store';

const [text, number] = [v.string(), v.number()];
const pairs = v.array(v.tuple([text, text]));
const started = { id: text, at: number, from: text };

const StoredStep = v.object({
  ...started,
  to: text,
  title: text,
  files: number,
  /** Of a turn, by path: why a change may not be the agent's, or nothing if it is. Those that no call named are left out. */
  doubts: v.optional(pairs),
  /** The agent was at work before the first snapshot was done. */
  late: v.optional(v.boolean()),
  /** Of an undo: the step that it took back, or one file of that, and the answer to a repeat. */
  undo: v.optional(v.object({ of: text, path: v.optional(text), result: v.custom<Undone>(Boolean) })),
});

/** A session's snapshots, by the ids of their trees. */
const Ledger = v.object({
  place: v.object({ root: text, objects: text, format: text }),
  first: v.optional(text),
  seen: v.optional(text),
  /** The running turn. */
  open: v.optional(v.object(started)),
  steps: v.array(StoredStep),
  /** Paths, and the content that was viewed. */
  viewed: pairs,
  /** What the agent has yet to be told. */
  untold: v.optional(text),
  /** An undo that is moving files. */
  swap: v.optional(v.object({ folder: text, at: number, files: v.array(v.tuple([text, v.boolean()])) })),
});

export type StoredStep = v.InferOutput<typeof StoredStep>;
export type Ledger = v.InferOutput<typeof Ledger>;

export const readLedger = (folder: string) => readStored(join(folder, 'changes.json'), Ledger);
export const writeLedger = (folder: string, ledger: Ledger) => writeStored(join(folder, 'changes.json'), ledger);

/** Whether all of a step, or its file `path`, has been taken back and not brought back again. */
export function isUndone(steps: StoredStep[], step: StoredStep, path?: string): boolean {
  const undos = steps.filter((other) => other.undo?.of === step.id && !isUndone(steps, other, path));
  const paths = new Set(undos.map(({ undo }) => undo?.path));
  return paths.has(undefined) || paths.has(path) || (paths.size > 0 && paths.size >= step.files);
}

export const summarize = (steps: StoredStep[]): Step[] =>
  steps
    .filter(({ files }) => files)
    .map((step): Step => {
      const { id, at, title, files, undo } = step;
      return { id, kind: undo ? 'undo' : 'turn', at, title, files, undone: isUndone(steps, step) };
    })
    .reverse();

/** The trees that each stored session needs. A ledger that cannot be read throws, so that nothing is deleted. */
export const treesInUse = (paths: Paths) =>
  entriesOf(paths.sessions).flatMap((folder) => {
    const ledger = /[\\/][\w-]+$/.test(folder) && readLedger(folder);
    if (!ledger) return [];
    const { place, first, seen, open, steps } = ledger;
    const trees = [first, seen, open?.from, ...steps.flatMap(({ from, to }) => [from, to])];
    return { store: new Store(paths.home, place), trees: trees.flatMap((tree) => tree ?? []) };
  });
