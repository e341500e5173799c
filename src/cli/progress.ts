import type { Command } from '../protocol/commands';

/** The host's commands that can take a while. */
export const SLOW: Partial<Record<Command, string>> = {
  run: 'Starting',
  continue: 'Resuming',
  switchAgent: 'Switching',
  handOver: 'Handing over',
  settings: 'Asking the agent',
  doctor: 'Checking the agents',
  history: 'Reading the history',
  changes: 'Comparing',
  undo: 'Undoing',
  commit: 'Committing',
  push: 'Pushing',
  pullRequest: 'Opening a pull request',
  unmerged: 'Comparing',
  merge: 'Merging',
  discard: 'Discarding',
  pair: 'Opening the route',
  link: 'Linking',
  pushTest: 'Sending',
  stop: 'Stopping',
  shutdown: 'Stopping the host',
};

const CLEAR_LINE = '\r\x1b[K';

/** Counts the seconds of `work` on a line that is gone afterwards. Only a terminal gets it. */
export function showProgress<T>(doing: string, work: Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work;
  let seconds = 0;
  const timer = setInterval(() => process.stderr.write(`${CLEAR_LINE}${doing}… ${++seconds} s`), 1000);
  return work.finally(() => {
    clearInterval(timer);
    if (seconds) process.stderr.write(CLEAR_LINE);
  });
}
