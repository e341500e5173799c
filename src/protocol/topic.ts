import { randomId } from './ids';
import type { Position, ToClient } from './messages';

/** The replay buffer holds this many UTF-16 units of JSON. A client further behind gets a snapshot. */
const REPLAY = 128 * 1024;

type Subscriber = (message: ToClient) => void;

/** The host's side of a piece of shared state: a snapshot, then numbered actions. */
export class Topic<State, Action> {
  private readonly epoch = randomId(4);
  private readonly subscribers = new Set<Subscriber>();
  private readonly replay: { action: Action; size: number }[] = [];
  private replaySize = 0;
  private unsent: Action[] = [];
  private seq = 0;

  constructor(
    private readonly name: string,
    public state: State,
    private readonly reduce: (state: State, action: Action) => State,
  ) {}

  /** Applies the action now. Subscribers get all actions of one tick together. */
  dispatch(action: Action): void {
    this.state = this.reduce(this.state, action);
    this.seq++;
    const size = JSON.stringify(action).length;
    this.replay.push({ action, size });
    this.replaySize += size;
    while (this.replaySize > REPLAY) this.replaySize -= this.replay.shift()?.size ?? 0;
    if (this.unsent.push(action) === 1) void Promise.resolve().then(() => this.flush());
  }

  /** Sends what the subscriber has missed, or a snapshot, and then all that follows. Returns the way to end that. */
  subscribe(subscriber: Subscriber, from?: Position): () => void {
    this.flush();
    const { name: topic, epoch, seq, state, replay } = this;
    const missed = from?.epoch === epoch ? seq - from.seq : -1;
    if (missed < 0 || missed > replay.length) subscriber({ t: 'snapshot', topic, epoch, seq, state });
    else subscriber({ t: 'actions', topic, seq, actions: replay.slice(replay.length - missed).map((e) => e.action) });
    this.subscribers.add(subscriber);
    return () => this.subscribers.delete(subscriber);
  }

  /** A subscriber may dispatch, which must not renumber what the others have yet to get. */
  private flush(): void {
    while (this.unsent.length) {
      const { name: topic, seq, unsent: actions } = this;
      this.unsent = [];
      for (const subscriber of this.subscribers) subscriber({ t: 'actions', topic, seq, actions });
    }
  }
}
