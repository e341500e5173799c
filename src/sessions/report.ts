import type { Report } from '../agents/adapter';
import { titleOf } from '../protocol/envelope';
import { oneLine } from '../protocol/text';
import type { Queue } from './queue';
import type { RecordFile } from './record';
import type { SessionTimeline } from './timeline';

const MAX_TITLE = 80;

/** Takes what a driver reports into its session's record, timeline and queue. */
export function reportTo(record: RecordFile, timeline: SessionTimeline, queue: Queue, changed: () => void): Report {
  const retitle = (text: string) => {
    const title = oneLine(titleOf(text), MAX_TITLE);
    if (title && title !== record.value.title) record.note({ title });
  };
  return {
    changed,
    conversation(conversation, page) {
      const moved = record.value.conversation?.id !== conversation.id;
      record.note({ conversation, ...(moved && { title: null }) });
      if (moved) timeline.set({ todos: [] });
      timeline.open(conversation.id, page);
      if (!record.value.title) retitle(page.items.find(({ kind }) => kind === 'user')?.text ?? '');
      changed();
    },
    timeline(action) {
      timeline.apply(action);
      if (action.type !== 'put' || !action.item.cursor) return;
      if (action.item.kind === 'user') queue.confirm();
      if (action.item.kind === 'user' && !record.value.title) retitle(action.item.text);
      changed();
    },
    title(title) {
      retitle(title);
      changed();
    },
    details(details) {
      timeline.set({ ...details, usage: { ...timeline.topic.state.usage, ...details.usage } });
      changed();
    },
    interrupted: () => queue.setPaused(true),
    halted(halted) {
      record.note({ halted });
      // What is queued would only meet the same limit.
      queue.setPaused(true);
      changed();
    },
  };
}
