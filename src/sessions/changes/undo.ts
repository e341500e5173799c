import { NOT_COVERED, type Undone } from '../../protocol/changes';
import type { Args } from '../../protocol/commands';
import { count } from '../../protocol/count';
import { withoutMentions } from '../../protocol/envelope';
import { messageOf, Problem } from '../../protocol/errors';
import { randomId } from '../../protocol/ids';
import { oneLine } from '../../protocol/text';
import { compare } from '../../workspace/snapshots/compare';
import { lookIn, shown } from '../../workspace/snapshots/names';
import { planRevert, treeAfter } from '../../workspace/snapshots/revert';
import type { Store } from '../../workspace/snapshots/store';
import { Swap, type SwapNote } from '../../workspace/snapshots/swap';
import { snapshot } from '../../workspace/snapshots/take';
import type { Checkpoints } from './checkpoints';
import { isUndone, type Ledger, type StoredStep } from './ledger';
import { findStep } from './lists';
import { UNNAMED } from './witness';

const MAX_TOLD = 30;
const LATE = 'The agent began before the first snapshot was done, so its earliest edits may remain.';

const naming = ({ undo, title }: StoredStep) => (undo ? 'an undo' : title ? `the turn "${title}"` : 'a turn');

export const undo = (all: Checkpoints, args: Args<'undo'>): Promise<Undone> =>
  all.use(async (store, ledger) => {
    const earlier = ledger.steps.find(({ id }) => id === args.id)?.undo?.result;
    if (earlier) return earlier;
    if (all.session.summary.turn || all.session.queue.sending) {
      throw new Problem('The agent is at work. Let its turn end, or interrupt it, and try again.', 'busy');
    }
    if (all.fault && !args.step) throw new Problem(`The last turn has no snapshot. ${all.fault}`);
    const [step, changes] = await choose(store, ledger, args);
    return store.alone(() => revert(all, store, step, changes, args));
  });

/** The step that is asked for, or the newest turn that has something left to undo, and its changes. */
async function choose(store: Store, ledger: Ledger, { step: id, path }: Args<'undo'>) {
  const { steps } = ledger;
  const turns = steps.filter((step) => !step.undo && !isUndone(steps, step, path)).reverse();
  for (const step of id ? [findStep(ledger, id)] : turns) {
    const changes = (await compare(store.git(), step.from, step.to, '-M')).filter(
      ({ name, oldName }) => path === undefined || [name, oldName].map(shown).includes(path),
    );
    if (changes.length) return [step, changes] as const;
  }
  const what = path === undefined ? 'files' : oneLine(path);
  throw new Problem(
    id ? `That step did not change ${what}.` : `No turn that changed ${what} is left to undo.`,
    'no-step',
  );
}

async function revert(
  all: Checkpoints,
  store: Store,
  step: StoredStep,
  changes: Awaited<ReturnType<typeof compare>>,
  { id, path, confirmed }: Args<'undo'>,
): Promise<Undone> {
  const { root } = store.place;
  const names = changes.flatMap(({ name, oldName }) => [name, oldName]);
  const stamps = () => names.map(lookIn(root)).map((found) => `${found?.ino} ${found?.ctimeMs} ${found?.size}`);
  const [at, before] = [Date.now(), stamps()];
  const now = await snapshot(store, { keepIgnored: true });
  const { writes, conflicts, left } = await planRevert(store, changes, step.undo ? 0 : step.at, step.to, now);
  const conflict = (files: typeof conflicts): Undone => ({
    outcome: 'conflict',
    message: `Nothing was undone: ${count(files.length, 'file')} changed again in a way that conflicts. Undo the others one by one.`,
    files,
  });
  if (conflicts.length) return conflict(conflicts);

  const restored = writes.map(([name]) => shown(name));
  const [written, doubts] = [new Set(restored), new Map(step.doubts)];
  const files = changes
    .map(({ name }) => ({ path: shown(name), reason: doubts.get(shown(name)) ?? UNNAMED }))
    .filter((file) => file.reason && written.has(file.path));
  if (files.length && !step.undo && !confirmed) {
    const message = `You or another session may have changed ${count(files.length, 'file')} during ${naming(step)}. Undo takes that back too.`;
    return { outcome: 'confirm', message, step: step.id, files };
  }

  const what = path === undefined ? naming(step) : `${oneLine(path)} of ${naming(step)}`;
  const did = restored.length
    ? `${step.undo ? 'Reversed' : 'Undid'} ${what}: ${count(restored.length, 'file')}.`
    : `Nothing was left to undo of ${what}.`;
  const message = [did, ...(step.late ? [LATE] : []), NOT_COVERED].join(' ');
  const result: Undone = { outcome: 'done', message, step: id, restored, files: left };
  const to = await treeAfter(store, now, writes);
  const note: SwapNote = { folder: `.baton-undo-${randomId(4)}`, at, files: writes.map(([name, to]) => [name, !!to]) };
  const swap = new Swap(root, note);
  all.save({ swap: note });
  try {
    await swap.draft(store, writes);
    const moved = stamps().flatMap((stamp, index) => (stamp === before[index] ? [] : shown(names[index] ?? '')));
    if (moved.length)
      return conflict([...new Set(moved)].map((each) => ({ path: each, reason: 'it is being written' })));
    swap.apply();
    const untold = [all.ledger?.untold, restored.length && news(step, restored)].filter(Boolean).join('\n');
    const made = { id, at, from: now, to, title: `Undo of ${what}`, files: restored.length };
    const only = path === undefined ? path : shown(changes[0]?.name ?? '');
    all.add({ ...made, undo: { of: step.id, path: only, result } }, { swap: undefined, untold });
  } catch (error) {
    throw new Problem(`Nothing was undone: ${messageOf(error)}. Check the folder's permissions and the disk's space.`);
  } finally {
    if (all.ledger?.swap) swap.rollBack();
  }
  swap.finish(step.at);
  return result;
}

/** One line for the agent. */
function news(step: StoredStep, paths: string[]): string {
  const more = paths.length > MAX_TOLD ? ` and ${paths.length - MAX_TOLD} more` : '';
  const list = paths.slice(0, MAX_TOLD).map((path) => withoutMentions(JSON.stringify(path)));
  const did = step.undo ? 'reversed an earlier undo of' : 'undid changes that you made to';
  return `[Baton] The user ${did} ${list.join(', ')}${more}. Read a file again before you edit it.`;
}
