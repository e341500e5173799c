import { Problem } from '../../protocol/errors';
import { randomId } from '../../protocol/ids';
import type { Driver, Launch } from '../adapter';
import { Changes } from '../changes';
import { readItemLog, type ItemLog } from '../item-log';
import type { AcpRow } from './row';

const MARK = 'handed-over-';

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
  log.open(conversation.id);
  if (!wasHandedOver(conversation.path)) {
    log.put({ id: MARK + randomId(), kind: 'notice', text: 'Continued in the terminal', turn: '' });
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
