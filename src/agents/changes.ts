/** Lets code wait for a condition that something else makes true. */
export class Changes {
  private readonly waiters = new Set<() => void>();

  get awaited(): boolean {
    return this.waiters.size > 0;
  }

  /** Has every waiter check its condition again. */
  notify(): void {
    for (const check of this.waiters) check();
  }

  /** Resolves to true once `condition` holds, or to false when `limit` (milliseconds, or a signal) comes first. */
  until(condition: () => boolean, limit: number | AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (met: boolean) => {
        this.waiters.delete(check);
        if (typeof limit === 'number') clearTimeout(timer);
        else limit.removeEventListener('abort', giveUp);
        resolve(met);
      };
      const check = () => condition() && finish(true);
      const giveUp = () => finish(false);
      const timer = typeof limit === 'number' ? setTimeout(giveUp, limit).unref() : undefined;
      if (typeof limit !== 'number') {
        if (limit.aborted) return giveUp();
        limit.addEventListener('abort', giveUp);
      }
      this.waiters.add(check);
      check();
    });
  }
}
