import { isLive, type Overview } from '../protocol/overview';
import type { Hold } from '../system/awake';
import type { Config } from '../system/config';

const TICK = 10_000;
/** A gap this long between two looks at the clock means that the machine slept. */
const JUMP = 30_000;

/** When the machine must stay awake for these sessions. */
export function holdFor({ sessions, sharing, devices }: Overview, setting: Config['keepAwake']): Hold {
  if (setting === 'never') return 'never';
  if (sessions.some(({ status }) => status === 'working')) return 'always';
  const shared = devices.some(({ route, peer }) => !peer && route === sharing?.route) && sessions.some(isLive);
  return shared && setting === 'shared' ? 'on mains' : 'never';
}

/** Notices the turns during which the machine slept. It watches the clock only while an agent works. */
export class SleepWatch {
  /** Turns, by their session's id. */
  private working = new Map<string, string | null>();
  private readonly slept = new Map<string, string | null>();
  private lookedAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    /** Such a turn is over. Its error may come later, so this is asked at each change until it returns true. */
    private readonly over: (session: string) => boolean,
    private readonly now = () => Date.now(),
  ) {}

  update({ sessions }: Overview): void {
    // After waking, the agent's error can come before the next tick.
    this.look();
    this.working = new Map(sessions.flatMap(({ id, status, turn }) => (status === 'working' ? [[id, turn]] : [])));
    for (const [id, turn] of this.slept) {
      const session = sessions.find((other) => other.id === id);
      if (!session || (session.turn ? session.turn !== turn : this.over(id))) this.slept.delete(id);
    }
    if (this.working.size) this.timer ??= setInterval(() => this.look(), TICK).unref();
    else this.close();
  }

  close(): void {
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private look(): void {
    const before = this.lookedAt;
    this.lookedAt = this.now();
    if (this.lookedAt - before > JUMP) for (const [id, turn] of this.working) this.slept.set(id, turn);
  }
}
