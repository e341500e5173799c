import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { ownsWorktree } from '../../src/client/unmerged';
import { isLive, type Session } from '../../src/protocol/overview';
import { Failure, useAction } from '../ui/action';
import { hasChat } from '../ui/chat';
import { Field } from '../ui/field';
import { Glyph, Icon, type IconName } from '../ui/icon';
import { useSurface } from '../ui/surface';
import { Button } from './controls';
import { lazy } from './lazy';
import type { Machine } from './machines';
import { pushOf } from './notifications';
import { closeSheet, home, replace, route, type Route } from './route';
import { Sheet } from './sheet';
import { Discard, Merge, Switch } from './worktree';
import './menu.css';

const Tasks = lazy(async () => (await import('./tasks')).Tasks);

const GLYPHS = {
  commit: 'M3 12h5.5M15.5 12H21M8.5 12a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0',
  merge:
    'M7 8v12.5M7 8c0 4 3 6.5 8 6.5M4.8 5.8a2.2 2.2 0 1 0 4.4 0a2.2 2.2 0 1 0-4.4 0M15 14.5a2.2 2.2 0 1 0 4.4 0a2.2 2.2 0 1 0-4.4 0',
  play: 'M8.5 5.5l10 6.5-10 6.5z',
};
const isGlyph = (name: string): name is keyof typeof GLYPHS => name in GLYPHS;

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
  const item = (icon: IconName | keyof typeof GLYPHS, label: string, action: () => Promise<void>, hint?: string) => (
    <button type="button" class={`row ${icon}`} disabled={busy} onClick={() => run(action)}>
      {isGlyph(icon) ? <Glyph name={icon} path={GLYPHS[icon]} /> : <Icon name={icon} />}
      <span class="row-text">{label}</span> {hint && <small>{hint}</small>}
    </button>
  );
  const open = (sheet: Route['sheet']) => async () => replace({ ...route.peek(), sheet });
  const show = (page: string) => async () => replace({ ...route.peek(), sheet: undefined, page });
  const end = (command: 'stop' | 'restart') => () => client.call(command, { session: id, launch }).then(closeSheet);
  const owns = ownsWorktree(session, client.overview.value?.sessions ?? []);
  const inWorktree = session.worktree && !session.prepares;
  const push = pushOf(machine, client.overview.value);
  const muted = push.muted.includes(id);
  const mute = () => client.call('setPush', { mute: { session: id, muted: !muted } }).then(closeSheet);
  const archive = () => client.call('archive', { session: id, archived: !archived }).then(archived ? closeSheet : home);
  return (
    <Sheet title={session.title ?? session.name}>
      <Failure error={error} />
      <div class="tiles">
        {item('folder', 'Files', show('files'))}
        {item('commit', 'Commit', show('commit'))}
        {item('play', 'Tasks', open('tasks'))}
      </div>
      <div class="list">
        {inWorktree && item('merge', 'Merge worktree', open('merge'))}
        {hasChat(session, client.overview.value) && item('right', 'Continue with another agent', open('switch'))}
      </div>
      <div class="tiles">
        {item('edit', 'Rename', open('rename'))}
        {push.state === 'on' && item('bell', muted ? 'Unmute' : 'Mute', mute)}
        {item('restart', live ? 'Restart' : 'Resume', end('restart'))}
        {live && item('stop', 'Stop', end('stop'))}
      </div>
      <div class="list">
        {item('archive', archived ? 'Unarchive' : 'Archive', archive, live ? 'Also stops it' : undefined)}
        {!owns && item('trash', 'Remove', open('remove'))}
        {inWorktree && item('trash', 'Discard worktree', open('discard'))}
      </div>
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
