import { once } from 'node:events';
import { join } from 'node:path';
import { shortPath } from '../../agents/calls';
import type { Findings } from '../../protocol/desk';
import { messageOf } from '../../protocol/errors';
import { cut, squeeze } from '../../protocol/text';
import type { Verdict } from '../../protocol/verdict';
import { isWithin } from '../../system/within';
import type { TurnChanges } from '../turn-events';
import { newErrors, type Original } from './errors';
import type { Tasks } from './tasks';
import type { Windows } from './windows';

/** A window that is slower may be looking at the agent's edits already. */
const BASELINE_WITHIN = 3000;
/** For a check, and the late reports that follow it. */
const CHECK_WITHIN = 70_000;
const LISTED = 30;
/** UTF-16 units that are kept of a failed test's output. */
const TAIL = 4000;

export interface Court {
  windows: Windows;
  tasks: Tasks;
}

export interface Ending {
  changes: TurnChanges | null;
  /** A file's text as the turn found it, by its id. */
  textOf(content: string): Promise<string | undefined>;
  /** Takes each part of the verdict as it becomes known. */
  found(values: Partial<Verdict>): void;
}

/** Asks the editor about one turn, from its start. */
export class Judge {
  /** Aborts, with the cause, at the next turn or an undo: what the editor says then is no longer about this one. */
  readonly overtaken = new AbortController();
  private before: Promise<Findings | undefined> | undefined;

  constructor(
    private readonly court: Court,
    private readonly folder: string,
  ) {}

  begin(): this {
    const { windows } = this.court;
    const { folder } = this;
    const window = windows.find(folder, 'diagnostics');
    this.before = window && windows.askOnce(window, 'errors', { folder }, BASELINE_WITHIN).catch(() => undefined);
    return this;
  }

  async check({ changes, textOf, found }: Ending): Promise<void> {
    const { folder, overtaken } = this;
    const { windows } = this.court;
    const window = windows.find(folder, 'diagnostics');
    if (!window) return found({ checking: false, reason: 'No VS Code window that trusts this folder is open.' });
    const real = (path: string) => join(changes?.root ?? folder, path);
    const files = new Map(changes?.files.filter(({ after }) => after).map((file) => [real(file.path), file]));
    const moves = new Map([...files].map(([path, { oldPath }]) => [oldPath && real(oldPath), path]));
    const moved = (path: string) => moves.get(path) ?? path;
    const known = await this.before;
    const before = known && {
      looked: known.looked.map(moved),
      faults: known.faults.map((fault) => ({ ...fault, path: moved(fault.path) })),
    };

    const originals = new Map<string, Original>();
    const weigh = async (after: Findings) => {
      for (const { path } of after.faults) {
        const file = files.get(path);
        if (!file || originals.has(path)) continue;
        const lines = file.before ? (await textOf(file.before).catch(() => undefined))?.split(/\r\n?|\n/) : [];
        originals.set(path, lines ? new Set(lines.map((line) => squeeze(cut(line, 1000)))) : null);
      }
      const errors = newErrors(before, after, originals);
      const checked = after.looked.filter((path) => files.has(path)).length;
      const unsure = errors.filter((error) => error.unsure).length;
      const unchecked = files.size - checked;
      found({
        checking: false,
        checked,
        unchecked,
        unsure,
        fresh: errors.length - unsure,
        errors: errors.slice(0, LISTED).map((error) => ({ ...error, path: shortPath(error.path, folder) })),
        reason: !changes
          ? 'Without git, Baton cannot tell which files changed.'
          : unchecked
            ? `No language server reported on the saved ${unchecked > 1 ? 'files' : 'file'}.`
            : undefined,
      });
    };

    let weighing: Promise<void> | undefined;
    const deadline = AbortSignal.any([overtaken.signal, AbortSignal.timeout(CHECK_WITHIN)]);
    const failure = await windows
      .ask(window, 'check', { folder, files: [...files.keys()] }, deadline, (after) => {
        weighing = Promise.resolve(weighing).then(() => weigh(after));
      })
      .catch(messageOf);
    if (weighing) return weighing;
    found({ checking: false, reason: String(overtaken.signal.reason ?? failure) });
  }

  /** Runs the workspace's test task, if the user has asked for that. */
  async test({ changes, found }: Ending): Promise<void> {
    const { folder, overtaken } = this;
    const { windows, tasks } = this.court;
    const window = windows.find(folder, 'tasks');
    if (!window?.tests) return;
    let name = '';
    const unknown = (reason: string) => found({ test: { name, state: 'unknown', reason } });
    if (changes && !window.folders.some((own) => isWithin(changes.root, own)))
      return unknown('The window has a folder above this working tree open, and its tasks would test that.');
    found({ test: { name, state: 'running' } });
    try {
      name = (await tasks.list(folder)).find(({ test }) => test)?.name ?? '';
      if (!name) return unknown('The workspace has no default test task.');
      // A run that began earlier has not seen all of this turn's work.
      const earlier = tasks.find(folder, name)?.ended;
      if (!overtaken.signal.aborted) await Promise.race([earlier, once(overtaken.signal, 'abort')]);
      if (overtaken.signal.aborted) return unknown(overtaken.signal.reason);
      const run = await tasks.run(folder, name, true);
      overtaken.signal.addEventListener('abort', () => run.stop.abort());
      await run.ended;
      if (overtaken.signal.aborted) return unknown(overtaken.signal.reason);
      found({ test: { ...run.status, ...(run.status.state === 'failed' && { output: run.output.slice(-TAIL) }) } });
    } catch (error) {
      unknown(messageOf(error));
    }
  }
}
