import { Problem } from '../../protocol/errors';
import { randomId } from '../../protocol/ids';
import type { Program } from '../../runtime/pty';
import type { Screen } from '../../runtime/screen';
import type { Driver, Launch } from '../adapter';
import { Changes } from '../changes';
import { readItemLog, type ItemLog } from '../item-log';
import type { AcpRow } from './row';

const MARK = 'handed-over-';
/** In milliseconds: how often a resuming UI is looked at, how long it must look ready, and the longest wait. */
const RESUMING = { check: 100, settled: 300, most: 30_000 };

/** Holds back what is typed until the UI has the conversation. */
function holdKeys(screen: Screen, program: Program, resuming: (screen: string) => boolean): void {
  const release = screen.holdKeys();
  const started = Date.now();
  let busy = started;
  const timer = setInterval(() => {
    if (resuming(screen.rows().join('\n').trim())) busy = Date.now();
    if (Date.now() - busy >= RESUMING.settled || Date.now() - started >= RESUMING.most) end();
  }, RESUMING.check);
  let held = true;
  function end(): void {
    clearInterval(timer);
    if (held) release();
    held = false;
  }
  void program.exited.then(end);
}

/** Whether the agent's own UI had the conversation last, so that the log may lack its end. */
export const wasHandedOver = (path: string): boolean =>
  readItemLog(path).page().items.at(-1)?.id.startsWith(MARK) ?? false;

export function hasPrompts(log: ItemLog): boolean {
  for (const { kind } of log.all()) if (kind === 'user') return true;
  return false;
}

/** Runs the agent's own UI on the conversation. Baton learns what was said there when the chat takes it back. */
export function handOver(launch: Launch, row: AcpRow, log: ItemLog): Driver {
  const { conversation, report } = launch;
  if (!conversation || !row.resume || !hasPrompts(log)) {
    throw new Problem(`${row.label} has no conversation to hand over yet. Resume, and send a prompt first.`);
  }
  const program = launch.spawn([...launch.args, ...row.resume(conversation.id)], launch.env);
  if (row.resuming) holdKeys(launch.screen, program, row.resuming);
  log.open(conversation.id);
  if (!wasHandedOver(conversation.path)) {
    const text = 'Continued in the terminal. Baton cannot see requests there, and will not tell you when one waits.';
    log.put({ id: MARK + randomId(), kind: 'notice', text, turn: '' });
  }
  report.details({ settings: [], commands: [] });
  return {
    state: { started: true, turn: null, requests: [], can: { prompt: false, terminal: true, handover: true } },
    program,
    ready: async (signal) => void (await new Changes().until(() => false, signal)),
    send: async () => 'later',
    interrupt() {},
    answer: async () => false,
  };
}
