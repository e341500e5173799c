import type { SessionTimeline } from './timeline';

/** How long an agent may work on after an interrupt, in milliseconds. */
const PATIENCE = 4000;
const NOTICE = 'not-responding';

/** Says that an agent ignores an interrupt, for as long as that turn lasts. */
export class Overdue {
  private watched: { turn: string; timer: NodeJS.Timeout } | undefined;

  constructor(private readonly timeline: SessionTimeline) {}

  interrupted(turn: string, agent: string): void {
    const text = `${agent} is not responding to the interrupt. Stop or restart the session to end it.`;
    const say = () =>
      this.timeline.apply({ type: 'put', item: { id: NOTICE, kind: 'notice', text, turn, error: true } });
    this.watched ??= { turn, timer: setTimeout(say, PATIENCE).unref() };
  }

  update(turn: string | null): void {
    if (!this.watched || this.watched.turn === turn) return;
    clearTimeout(this.watched.timer);
    this.watched = undefined;
    if (this.timeline.items.some(({ id }) => id === NOTICE)) this.timeline.apply({ type: 'drop', id: NOTICE });
  }
}
