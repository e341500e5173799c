import { PastChat } from '../ui/past';
import { Empty } from '../ui/states';
import { useRead } from './read';
import { replace, route } from './route';
import { folderName } from './row';
import { Bar, Unanswered } from './view';

export function Past({ id }: { id: string }) {
  const read = useRead('history', { id });
  const past = read.value?.conversations[0];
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
