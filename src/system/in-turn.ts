const lasts = new Map<unknown, Promise<unknown>>();

/** Runs `step` once all earlier steps with the same key have ended, whether they ended well or not. */
export function inTurn<T>(key: unknown, step: () => Promise<T> | T): Promise<T> {
  const done = Promise.resolve(lasts.get(key)).then(step);
  const leave = () => lasts.get(key) === last && lasts.delete(key);
  const last: Promise<unknown> = done.then(leave, leave);
  lasts.set(key, last);
  return done;
}
