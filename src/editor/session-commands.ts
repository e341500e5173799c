import * as vscode from 'vscode';
import { ownsWorktree } from '../client/unmerged';
import { when } from '../client/when';
import { Problem } from '../protocol/errors';
import { MAX_NAME } from '../protocol/limits';
import { isLive, type Session } from '../protocol/overview';
import { oneLine } from '../protocol/text';
import { askText, pickOne } from './ask';
import type { ChangesView } from './changes/view';
import type { Host } from './host';
import { inertLine } from './inert';
import { confirm } from './notify';
import { setContext } from './observe';
import { changeSetting } from './options';
import { flagsOf, type Target } from './rows';
import { lookOf, OFFERS } from './status';
import type { Surfaces } from './surfaces';
import { discard, merge, openWorktree, switchAgent } from './worktrees';

type Stepped = Target & { step?: string };

interface SessionCommand {
  /** Ends "Choose a session to". */
  purpose: string;
  fits: (session: Session) => boolean;
  act(session: Session, target?: Stepped): unknown;
}

const on = (purpose: string, act: SessionCommand['act'], fits: SessionCommand['fits'] = () => true) => ({
  purpose,
  act,
  fits,
});

/** The commands that act on one session: the one that a row or a link names, or else one that the user picks. */
export function sessionCommands(host: Host, surfaces: Surfaces, changes: ChangesView) {
  const { client } = host;

  async function choose(target: Target | undefined, { purpose, fits }: SessionCommand): Promise<Session | undefined> {
    // A chat tab's buttons pass the tab's address.
    const named = target instanceof vscode.Uri ? surfaces.chats.active.peek() : target?.session;
    if (!host.machines.of(named)) await host.ensure();
    if (named) {
      const session = host.session(named);
      if (!session) throw new Problem('That session has been removed.');
      return session;
    }
    const { current } = surfaces;
    const choices = host.sessions.value
      .filter(fits)
      .sort((a, b) => Number(b.id === current) - Number(a.id === current))
      .map((session) => ({
        id: session.id,
        label: `$(${lookOf(session).icon}) ${inertLine(session.name)}`,
        description: inertLine(session.title ?? session.cwd),
      }));
    if (!choices.length) throw new Problem(`There is no session to ${purpose}.`);
    const chosen = await pickOne(choices, {
      placeHolder: `Choose a session to ${purpose}`,
      matchOnDescription: true,
    });
    return chosen && host.session(chosen.id);
  }

  async function rename({ id }: Session): Promise<void> {
    const value = host.machineOf(id).overview.value?.sessions.find((each) => each.id === id)?.name;
    const name = await askText({
      prompt: 'A short name for this session.',
      value,
      validateInput: (text) => (text.trim() && text.length <= MAX_NAME ? '' : `Use 1 to ${MAX_NAME} characters.`),
    });
    if (name !== undefined) await client.call('rename', { session: id, name });
  }

  async function remove(session: Session): Promise<void> {
    if (ownsWorktree(session, host.sessions.peek())) return discard(host, session);
    const detail = [
      isLive(session) ? 'This stops the agent.' : '',
      session.queued ? 'Its queued prompts are dropped.' : '',
      'Your files and the agent’s own history are kept.',
    ].join(' ');
    const confirmed = await confirm(`Remove the session ${oneLine(session.name)}?`, detail.trim(), 'Remove');
    if (confirmed) await client.call('remove', { session: session.id });
  }

  async function openTerminal({ id, name, launch, can }: Session): Promise<void> {
    if (!can.terminal) {
      if (!can.handover) throw new Problem(`${oneLine(name)} has no terminal in Baton. Open its chat.`);
      await client.call('handOver', { session: id, launch, to: 'terminal' });
      await when(() => {
        const now = host.session(id);
        return !now || now.can.terminal || (now.launch !== launch && !isLive(now));
      });
    }
    if (host.session(id)?.can.terminal) surfaces.terminals.show(id);
  }

  const archive = (archived: boolean) =>
    on(
      archived ? 'archive' : 'bring back',
      ({ id }) => client.call('archive', { session: id, archived }),
      (session) => session.archived !== archived,
    );

  const hasChat = (session: Session) => surfaces.hasChat(session);
  const all: Record<string, SessionCommand> = {
    open: on('open', (session) => surfaces.open(session)),
    chat: on('chat with', ({ id }) => surfaces.chats.show(id), hasChat),
    terminal: on('show in a terminal', openTerminal, OFFERS.terminal),
    handBack: on(
      'hand back to its chat',
      async ({ id, launch }) => {
        await client.call('handOver', { session: id, launch, to: 'chat' });
        surfaces.chats.show(id);
      },
      OFFERS.handBack,
    ),
    configure: on(
      'change the settings of',
      (session) => changeSetting(host, session),
      (session) => OFFERS.configure(session) && hasChat(session),
    ),
    interrupt: on(
      'interrupt',
      ({ id, turn }) => turn && client.call('interrupt', { session: id, turn }),
      OFFERS.interrupt,
    ),
    stop: on('stop', ({ id, launch }) => client.call('stop', { session: id, launch }), isLive),
    restart: on(
      'restart',
      async ({ id, launch }) => {
        await client.call('restart', { session: id, launch });
        await when(() => host.session(id)?.launch !== launch);
        void surfaces.attendLaunch(id);
      },
      OFFERS.restart,
    ),
    switchAgent: on(
      'continue with another agent',
      async (session) => {
        const started = await switchAgent(host, session);
        if (started) surfaces.openStarted(started);
      },
      hasChat,
    ),
    changes: on('show the changes of', ({ id }, { step } = {}) =>
      changes.show({ session: id, scope: step ? 'turn' : 'session', step }),
    ),
    undo: on('undo the last turn of', ({ id }, { step } = {}) => changes.undo({ session: id, step }), hasChat),
    openWorktree: on('open in a new window', (session) => openWorktree(host, session), OFFERS.worktree),
    merge: on('merge', (session) => merge(host, session), OFFERS.worktree),
    discard: on('discard', (session) => discard(host, session), OFFERS.worktree),
    rename: on('rename', rename),
    archive: archive(true),
    unarchive: archive(false),
    remove: on('remove', remove),
  };

  const run = (command: SessionCommand) => async (target?: Stepped) => {
    const session = await choose(target, command);
    if (session) await command.act(session, target);
  };
  // The palette lists a command only while its name is in this key.
  const applying = setContext('applies', () =>
    [
      ...Object.entries(all).flatMap(([name, { fits }]) => (host.sessions.value.some(fits) ? name : [])),
      ...flagsOf({
        resumeAll: !host.online.value || host.ownSessions.value.some(({ cutOff }) => cutOff),
        unpairMachine: host.machines.all.value.length,
      }),
    ].join(' '),
  );
  return {
    commands: Object.fromEntries(Object.entries(all).map(([name, command]) => [name, run(command)])),
    dispose: () => applying.dispose(),
  };
}
