import { Changes } from '../../agents/changes';
import type { Result } from '../../protocol/commands';
import { messageOf, Problem } from '../../protocol/errors';
import type { TaskState } from '../../protocol/verdict';
import type { Windows } from './windows';

/** Task providers may have to start first. */
const LIST_WITHIN = 20_000;
/** UTF-16 units that are kept of a run's output, from its end. */
const KEPT = 100_000;
/** A reader who waits for output is answered after this long, so that one who has left is forgotten. */
const WAIT = 30_000;

export interface Run {
  status: TaskState;
  output: string;
  /** Of all output, also that which was dropped. */
  length: number;
  stop: AbortController;
  ended: Promise<void>;
}

/** The workspace's tasks. A window lists and runs them: no command line ever passes through the host. */
export class Tasks {
  /** The newest run, by folder and name. */
  private readonly runs = new Map<string, Run>();
  private readonly changes = new Changes();

  constructor(private readonly windows: Windows) {}

  async list(folder: string): Promise<Result<'tasks'>> {
    const tasks = await this.windows.askOnce(this.window(folder), 'tasks', { folder }, LIST_WITHIN);
    return tasks.map((task) => ({ ...task, last: this.find(folder, task.name)?.status }));
  }

  find(folder: string, name: string): Run | undefined {
    return this.runs.get(`${folder}\0${name}`);
  }

  async run(folder: string, name: string, unasked?: boolean): Promise<Run> {
    if (!(await this.list(folder)).some((task) => task.name === name))
      throw new Problem(`The editor lists no task "${name}" for this folder.`, 'not-found');
    const last = this.find(folder, name);
    if (last?.status.state === 'running') return last;
    const stop = new AbortController();
    let exitCode: number | undefined;
    const ended = this.windows
      .ask(this.window(folder), 'run', { folder, name, unasked }, stop.signal, ({ output = '', ...rest }) => {
        exitCode ??= rest.exitCode;
        run.output = (run.output + output).slice(-KEPT);
        run.length += output.length;
        this.changes.notify();
      })
      .then(
        () => (exitCode === undefined ? 'It ended without an exit code.' : undefined),
        (error) => (stop.signal.aborted ? 'It was stopped.' : messageOf(error)),
      )
      .then((reason) => {
        run.status = reason
          ? { name, state: 'unknown', reason }
          : { name, state: exitCode ? 'failed' : 'passed', exitCode };
        this.changes.notify();
      });
    const run: Run = { status: { name, state: 'running' }, output: '', length: 0, stop, ended };
    this.runs.set(`${folder}\0${name}`, run);
    return run;
  }

  async output(folder: string, name: string, from: number): Promise<Result<'taskOutput'>> {
    const run = this.find(folder, name);
    if (!run) throw new Problem('This task has not run yet.', 'not-found');
    await this.changes.until(() => run.length !== from || run.status.state !== 'running', WAIT);
    const output = from < run.length ? run.output.slice(from - run.length) : '';
    return { ...run.status, output, next: run.length };
  }

  private window(folder: string) {
    const window = this.windows.find(folder, 'tasks');
    if (window) return window;
    throw new Problem('Tasks run in the editor. Open this folder in a VS Code window that trusts it.', 'no-editor');
  }
}
