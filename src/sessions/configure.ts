// Changes to a running session that may need its agent started again.
import { Problem } from '../protocol/errors';
import type { SessionRecord } from './record';
import type { Session } from './session';

/** Between turns only. The restart pauses the queue, which then goes on as it was, or with a new prompt. */
async function relaunch(session: Session, values: Partial<SessionRecord>): Promise<void> {
  if (session.summary.turn || session.queue.sending) {
    throw new Problem('This restarts the agent. Let its turn end, or interrupt it, and try again.');
  }
  const { launch, paused, receipts } = session.record.value;
  await session.restart(launch, {}, values);
  const prompted = session.queue.prompts.some(({ id, at, message }) => !receipts.includes(id) && !at && !message);
  if (!paused || prompted) session.queue.setPaused(false);
}

export async function handOver(session: Session, launch: string, surface: SessionRecord['surface']): Promise<void> {
  const { value } = session.record;
  if (!session.can.handover) throw new Problem(`${session.agent.label} needs no hand-over. Open its chat.`);
  if (launch !== value.launch || (session.live && surface === value.surface)) return;
  await relaunch(session, { surface });
}

export async function configure(session: Session, id: string, value: string): Promise<void> {
  const { driver } = session.runner;
  const offered = session.timeline.topic.state.settings;
  const setting = offered.find((each) => each.id === id);
  if (!driver) throw new Problem('This session has ended. Resume it first.');
  if (!setting || !driver.configure) {
    throw new Problem(`This session has no setting "${id}". It has ${offered.map((s) => s.id).join(', ') || 'none'}.`);
  }
  if (!setting.open && !setting.choices.some((choice) => choice.value === value)) {
    throw new Problem(`${setting.label} can be ${setting.choices.map((choice) => choice.value).join(', ')}.`);
  }
  const restart = await driver.configure(id, value);
  // The user may have changed the mode in the agent's own UI, and a restart must not undo that.
  const mode = offered.find((each) => each.id === 'mode')?.value;
  const settings = { ...session.record.value.settings, ...(restart && mode && { mode }), [id]: value };
  return restart ? relaunch(session, { settings }) : session.update({ settings });
}
