import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ownsWorktree } from '../../src/client/unmerged';
import { isLive, type Session } from '../../src/protocol/overview';
import { Failure, useAction } from '../ui/action';
import { hasChat } from '../ui/chat';
import { Field } from '../ui/field';
import { Icon, type IconName } from '../ui/icon';
import { useSurface } from '../ui/surface';
import { Button } from './controls';
import { lazy } from './lazy';
import type { Machine } from './machines';
import { pushOf } from './notifications';
import { closeSheet, home, replace, route, type Route } from './route';
import { Sheet } from './sheet';
import { Discard, Merge, Switch } from './worktree';

const Tasks = lazy(async () => (await import('./tasks')).Tasks);

export function Menu({ session, machine }: { session: Session; machine: Machine }) {
  switch (route.value.sheet) {
    case 'menu':
      return <Actions session={session} machine={machine} />;
    case 'tasks':
      return <Tasks session={session.id} />;
    case 'rename':
      return <Rename session={session} />;
    case 'remove':
      return <Remove session={session} />;
    case 'merge':
      return <Merge session={session} />;
    case 'discard':
      return <Discard session={session} />;
    case 'switch':
      return <Switch session={session} />;
    default:
      return null;
  }
}

function Actions({ session, machine }: { session: Session; machine: Machine }) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  const { id, launch, archived } = session;
  const live = isLive(session);
  const item = (icon: IconName, label: string, action: () => Promise<void>, hint?: string) => (
    <button type="button" class={`row ${icon}`} disabled={busy} onClick={() => run(action)}>
      <Icon name={icon} />
      <span class="row-text">{label}</span> {hint && <small>{hint}</small>}
    </button>
  );
  const open = (sheet: Route['sheet']) => async () => replace({ ...route.peek(), sheet });
  const show = (page: string) => async () => replace({ ...route.peek(), sheet: undefined, page });
  const end = (command: 'stop' | 'restart') => () => client.call(command, { session: id, launch }).then(closeSheet);
  const owns = ownsWorktree(session, client.overview.value?.sessions ?? []);
  const push = pushOf(machine, client.overview.value);
  const muted = push.muted.includes(id);
  const mute = () => client.call('setPush', { mute: { session: id, muted: !muted } }).then(closeSheet);
  const archive = () => client.call('archive', { session: id, archived: !archived }).then(archived ? closeSheet : home);
  return (
    <Sheet title={session.title ?? session.name}>
      <div class="list">
        {item('folder', 'Files', show('files'))}
        {item('up', 'Commit and push', show('commit'))}
        {item('terminal', 'Tasks', open('tasks'))}
        {session.worktree && !session.prepares && item('check', 'Merge worktree', open('merge'))}
        {hasChat(session, client.overview.value) && item('right', 'Continue with another agent', open('switch'))}
        {item('edit', 'Rename', open('rename'))}
        {push.state === 'on' && item('bell', muted ? 'Unmute' : 'Mute', mute, 'On this device')}
        {live && item('stop', 'Stop', end('stop'), 'You can resume it')}
        {item('restart', live ? 'Restart' : 'Resume', end('restart'))}
        {item('archive', archived ? 'Unarchive' : 'Archive', archive, live ? 'Also stops it' : undefined)}
        {!owns && item('trash', 'Remove', open('remove'))}
        {session.worktree && !session.prepares && item('trash', 'Discard worktree', open('discard'))}
      </div>
      <Failure error={error} />
    </Sheet>
  );
}

function Rename({ session }: { session: Session }) {
  const { client } = useSurface();
  const { run, busy, error } = useAction();
  const [name, setName] = useState(session.name);
  const input = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, []);
  const ready = !busy && name.trim() !== '';
  const save = () =>
    ready && run(() => client.call('rename', { session: session.id, name: name.trim() }).then(closeSheet));
  return (
    <Sheet title="Rename session">
      <Field verbatim label="Name" value={name} inputRef={input} onInput={setName} onSubmit={save} />
      <Failure error={error} />
      <Button kind="primary" disabled={!ready} onClick={save}>
        Save
      </Button>
    </Sheet>
  );
}

function Remove({ session }: { session: Session }) {
  const { client, drafts } = useSurface();
  const { run, busy, error } = useAction();
  const remove = async () => {
    await client.call('remove', { session: session.id });
    drafts.set(session.id, '');
    home();
  };
  return (
    <Sheet title={`Remove ${session.name}?`}>
      <p>
        {isLive(session) ? 'It stops, and leaves' : 'It leaves'} the list on every device. Your files stay as they are.
      </p>
      <Failure error={error} />
      <div class="stack">
        <Button kind="danger" disabled={busy} onClick={() => run(remove)}>
          Remove
        </Button>
        <Button onClick={closeSheet}>Cancel</Button>
      </div>
    </Sheet>
  );
}
