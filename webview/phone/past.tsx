import type { PastConversation } from '../../src/protocol/overview';
import { PastChat } from '../ui/past';
import { Empty } from '../ui/states';
import { useRead } from './read';
import { push, replace, route } from './route';
import { folderName } from './row';
import { Bar, Unanswered } from './view';

/** What the list knew, which spares a round trip. */
let tapped: PastConversation | undefined;

export function openPast(conversation: PastConversation): void {
  tapped = conversation;
  push({ ...route.peek(), past: conversation.id });
}

export function Past({ id }: { id: string }) {
  const read = useRead('history', { id });
  const past = read.value ? read.value.conversations[0] : tapped?.id === id ? tapped : undefined;
  return (
    <div class="view past">
      <Bar
        title={past?.title ?? 'Conversation'}
        subtitle={past && folderName(past.cwd)}
        parent={{ ...route.value, past: undefined }}
      />
      {past ? (
        <PastChat conversation={past} onContinued={(session) => replace({ session })} />
      ) : read.value ? (
        <Empty
          icon="trash"
          title="This conversation is gone"
          text="Its agent no longer keeps it. Go back to pick another."
        />
      ) : (
        <Unanswered read={read} title="Loading the conversation…" />
      )}
    </div>
  );
}
