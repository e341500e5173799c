import { signal } from '@preact/signals-core';
import type { Position, ToClient } from '../protocol/messages';

export type Update = Extract<ToClient, { t: 'snapshot' | 'actions' }>;

/** A client's copy of a topic. */
export class Replica<State, Action> {
  /** Undefined until the first snapshot. It stays while the client is offline. */
  readonly state = signal<State | undefined>(undefined);
  position: Position | undefined;

  constructor(private readonly reduce: (state: State, action: Action) => State) {}

  apply(update: Update): void {
    const state = this.state.peek();
    if (update.t === 'snapshot') {
      this.position = { epoch: update.epoch, seq: update.seq };
      this.state.value = update.state as State;
    } else if (state && this.position?.seq === update.seq - update.actions.length) {
      // Anything else was meant for an earlier subscription, and this one's snapshot is still to come.
      this.position = { ...this.position, seq: update.seq };
      this.state.value = (update.actions as Action[]).reduce(this.reduce, state);
    }
  }
}
