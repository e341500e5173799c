import type { ChangeList } from '../../protocol/changes';
import type { Args } from '../../protocol/commands';
import { Problem } from '../../protocol/errors';
import { pathsIn } from '../../system/paths';
import { againstBase } from '../../workspace/snapshots/against-base';
import { compare, describe, type Change } from '../../workspace/snapshots/compare';
import { lookIn } from '../../workspace/snapshots/names';
import type { Store } from '../../workspace/snapshots/store';
import { snapshot } from '../../workspace/snapshots/take';
import { worktreeOf } from '../../workspace/worktree-note';
import { MAX_LISTED, type Checkpoints } from './checkpoints';
import { summarize, type Ledger, type StoredStep } from './ledger';

export function findStep({ steps }: Ledger, id: string): StoredStep {
  const step = steps.find((each) => each.id === id);
  if (!step) throw new Problem('That turn changed no files, or is no longer kept.', 'no-step');
  return step;
}

export async function listChanges(all: Checkpoints, args: Args<'changes'>): Promise<ChangeList> {
  try {
    const [store, ledger] = await all.use((...both) => both);
    const { changes, ...more } = await inScope(store, ledger, args);
    if (all.fault && args.scope === 'turn' && !args.step) throw new Problem(all.fault, 'git');
    const viewed = new Map(ledger.viewed);
    const files = changes.slice(0, MAX_LISTED).map(describe);
    for (const file of files) file.viewed = viewed.get(file.path) === (file.after ?? '');
    return {
      ...more,
      root: store.place.root,
      files,
      more: changes.length - files.length,
      steps: summarize(ledger.steps),
    };
  } catch (error) {
    if (!(error instanceof Problem) || !['no-git', 'git', 'limit'].includes(error.code)) throw error;
    return { unavailable: error.message, root: all.session.record.value.cwd, files: [], more: 0, steps: [] };
  }
}

type Found = Pick<ChangeList, 'snapshot' | 'step' | 'base'> & { changes: Change[] };

async function inScope(store: Store, ledger: Ledger, { scope, step: id }: Args<'changes'>): Promise<Found> {
  if (scope === 'branch') {
    return againstBase(store, worktreeOf(pathsIn(store.home).worktrees, store.place.root)?.base ?? undefined);
  }
  const between = (from: string, to: string) => compare(store.git(), from, to, '-M', '--numstat');
  const { first, seen = first, open, steps } = ledger;
  if (scope === 'turn' && (id ? id !== open?.id : !open)) {
    const step = id ? findStep(ledger, id) : steps.findLast(({ undo }) => !undo);
    return step ? { step: step.id, snapshot: step.to, changes: await between(step.from, step.to) } : { changes: [] };
  }
  const now = await store.alone(() => snapshot(store, { keepIgnored: true }));
  const changes = await between({ turn: open?.from, session: first, unseen: seen }[scope] ?? now, now);
  // A file that git ignores by now has left the snapshots, but was not deleted.
  const look = lookIn(store.place.root);
  return { snapshot: now, changes: changes.filter(({ name, after }) => after || look(name)?.isDirectory() !== false) };
}

export const markViewed = (all: Checkpoints, { path, after, viewed }: Args<'markViewed'>) =>
  all.use((_, ledger) => {
    const others = ledger.viewed.filter(([other]) => other !== path).slice(-MAX_LISTED);
    all.save({ viewed: viewed ? [...others, [path, after ?? '']] : others });
  });

export const markSeen = (all: Checkpoints, { snapshot: seen }: Args<'markSeen'>) =>
  all.use(async (store) => {
    await store.git()(['cat-file', '-e', `${seen}^{tree}`]);
    all.save({ seen });
  });
