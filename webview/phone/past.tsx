import { useLayoutEffect, useMemo } from 'preact/hooks';
import { Items } from '../ui/items';
import { Empty } from '../ui/states';
import { useSurface } from '../ui/surface';
import { useRead } from './read';
import { route } from './route';
import { folderName } from './row';
import { Bar, Unanswered } from './view';

export function Past({ id }: { id: string }) {
  const { client } = useSurface();
  const handle = useMemo(() => client.timeline(id), [client, id]);
  useLayoutEffect(() => () => handle.close(), [handle]);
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
        <div class="chat">
          <div class="scroller">
            <div class="timeline">
              <Items session={id} items={handle.state.value?.items ?? []} waiting={[]} />
            </div>
          </div>
        </div>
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
