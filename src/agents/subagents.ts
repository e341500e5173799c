import type { Item } from '../protocol/timeline';

/** A subagent's step lies in a file of its own. Its cursor is a place in the main file, that file's name, and its own. */
export const STEP_CURSOR = /^(\d+):([\w-]+):(\d+)$/;

export interface Steps {
  items: Item[];
  /** Those that were written since. `at` is their place in the main file, if that is not their call's. */
  more(at?: number): Item[];
}

/** Folds what is read from the subagent's file `name` under the call that started it. */
export function stepsUnder(call: Item, name: string, first: Item[], more: () => Item[]): Steps {
  // One byte into the call's own line, so that the page before a step holds its parent.
  const fold = (items: Item[], at = Number(call.cursor) + 1) =>
    items.map((item) => ({ ...item, turn: call.turn, parent: call.id, cursor: `${at}:${name}:${item.cursor}` }));
  return { items: fold(first), more: (at) => fold(more(), at) };
}

/** Follows the subagents of a conversation. A subagent's file may appear well after its call. */
export class Subagents {
  private readonly calls = new Map<string, { call: Item; steps?: Steps }>();

  constructor(
    private readonly startsOne: (item: Item) => boolean,
    private readonly open: (call: Item) => Steps | undefined,
  ) {}

  /** An item, and after it the first steps of the subagent that it has started. */
  readonly withSteps = (call: Item): Item[] => {
    if (!this.startsOne(call)) return [call];
    const known = this.calls.get(call.id)?.steps;
    const steps = known ?? this.open(call);
    this.calls.set(call.id, { call, steps });
    return known || !steps ? [call] : [call, ...steps.items];
  };

  more(at?: number): Item[] {
    return [...this.calls.values()].flatMap(({ call, steps }) => steps?.more(at) ?? this.withSteps(call).slice(1));
  }

  /** For an agent whose subagents end with their calls. */
  forgetEnded(): void {
    for (const [id, { call }] of this.calls) if (call.tool?.state !== 'running') this.calls.delete(id);
  }
}
