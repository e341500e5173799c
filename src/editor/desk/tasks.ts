import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import * as vscode from 'vscode';
import type { Questions, Reply } from '../../protocol/desk';
import { Problem } from '../../protocol/errors';
import { cut, plain } from '../../protocol/text';
import { isWithin } from '../../system/within';
import { pathOf } from './places';

const MAX_TASKS = 200;
/** UTF-16 units of output that wait for their terminal to turn out as a task's. */
const MAX_HELD = 100_000;
/** A task's last output comes after its end. */
const DRAIN = 3000;
/** An escape sequence or a line end that the next piece of output completes. */
const UNFINISHED = /(\r|\p{Cc}(?<![\n\t])(\[[\d;?]*)?)$/u;

const isOwn = ({ source }: vscode.Task) => source === 'Workspace';
const nameOf = (task: vscode.Task) => cut(isOwn(task) ? task.name : `${task.source}: ${task.name}`, 200);

/** Those of `tasks.json` first, and then those that extensions detect. */
async function tasksIn(folder: string): Promise<Map<string, vscode.Task>> {
  if (!vscode.workspace.isTrusted) throw new Problem('Tasks run only in a folder that you trust.');
  const belongs = ({ scope }: vscode.Task) =>
    typeof scope !== 'object' || isWithin(pathOf(scope.uri), folder) || isWithin(folder, pathOf(scope.uri));
  const tasks = (await vscode.tasks.fetchTasks()).filter(belongs).sort((a, b) => Number(isOwn(b)) - Number(isOwn(a)));
  const named = new Map<string, vscode.Task>();
  for (const task of tasks.slice(0, MAX_TASKS)) if (!named.has(nameOf(task))) named.set(nameOf(task), task);
  return named;
}

export async function listTasks({ folder }: Questions['tasks']): Promise<Reply<'tasks'>> {
  const tasks = await tasksIn(folder);
  const tests = [...tasks.values()].filter(({ group }) => group?.id === vscode.TaskGroup.Test.id);
  const test = tests.find(({ group }) => group?.isDefault) ?? (tests.length === 1 ? tests[0] : undefined);
  return [...tasks].map(([name, task]) => ({ name, detail: cut(task.detail ?? '', 200), test: task === test }));
}

/** Passes on a terminal's output, but only once its process is one of `processes`: the user's own shells report too. */
async function follow(
  { terminal, execution }: vscode.TerminalShellExecutionStartEvent,
  processes: Set<number | undefined>,
  say: (output: string) => void,
  ended: AbortSignal,
): Promise<void> {
  let held = '';
  const flush = async (unfinished: RegExp) => {
    if (!held || !processes.has(await terminal.processId)) return;
    const end = unfinished.exec(held)?.index ?? held.length;
    say(plain(stripVTControlCharacters(held.slice(0, end))));
    held = held.slice(end);
  };
  const listener = vscode.tasks.onDidStartTaskProcess(() => flush(UNFINISHED));
  for await (const data of execution.read()) {
    if (ended.aborted) break;
    held = (held + data).slice(-MAX_HELD);
    await flush(UNFINISHED);
  }
  await flush(/$/);
  listener.dispose();
}

/** Runs a task as "Run Task" would, with those that it depends on. Its output comes through shell integration. */
export async function runTask(
  { folder, name, unasked }: Questions['run'],
  tell: (reply: Reply<'run'>) => void,
  stop: AbortSignal,
): Promise<void> {
  const task = (await tasksIn(folder)).get(name);
  if (!task) throw new Problem(`The editor no longer lists the task "${name}".`);
  const isIt = ({ task: other }: vscode.TaskExecution) => nameOf(other) === name;
  if (vscode.tasks.taskExecutions.some(isIt)) throw new Problem('It is running in the editor already.');
  const saves = vscode.workspace.getConfiguration('task').get('saveBeforeRun') !== 'never';
  if (unasked && saves && vscode.workspace.textDocuments.some(({ isDirty }) => isDirty))
    throw new Problem('The editor has unsaved changes, which running a task would save.');

  const processes = new Set<number | undefined>();
  const outputs: Promise<void>[] = [];
  const over = new AbortController();
  let own: number | undefined;
  const dependencies: (number | undefined)[] = [];
  let finish = () => {};
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const listeners = vscode.Disposable.from(
    vscode.window.onDidStartTerminalShellExecution((event) =>
      outputs.push(follow(event, processes, (output) => tell({ output }), over.signal)),
    ),
    vscode.tasks.onDidStartTaskProcess(({ processId }) => processes.add(processId)),
    vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
      if (isIt(execution)) own = exitCode;
      else dependencies.push(exitCode);
    }),
    vscode.tasks.onDidEndTask(({ execution }) => isIt(execution) && finish()),
  );
  try {
    if (stop.aborted) return;
    stop.addEventListener('abort', finish);
    const execution = await vscode.tasks.executeTask(task);
    await finished;
    if (stop.aborted) return execution.terminate();
    await Promise.race([Promise.all(outputs), sleep(DRAIN)]);
    // One that only groups others has passed if they all have. One that was cut off has no code.
    const passed = !task.execution && dependencies.length > 0 && dependencies.every((code) => code === 0);
    tell({ exitCode: own ?? (passed ? 0 : dependencies.find(Boolean)) });
  } finally {
    over.abort();
    listeners.dispose();
  }
}
