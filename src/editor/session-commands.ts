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
import { inert } from './inert';
import { confirm } from './notify';
import { changeSetting } from './options';
import type { Target } from './rows';
import { lookOf, OFFERS } from './status';
import type { Surfaces } from './surfaces';
import { discard, merge, openWorktree, switchAgent } from './worktrees';

/** The commands that act on one session: the one that a row or a link names, or else one that the user picks. */
export function sessionCommands(host: Host, surfaces: Surfaces, changes: ChangesView) {
  const { client } = host;

  async function choose(target: Target | undefined, fits: (session: Session) => boolean): Promise<Session | undefined> {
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
        label: `$(${lookOf(session).icon}) ${inert(oneLine(session.name))}`,
        description: inert(oneLine(session.title ?? session.cwd)),
      }));
    if (!choices.length) throw new Problem('There is no session that this command applies to.');
    const chosen = await pickOne(choices, {
      placeHolder: 'Choose a session',
      matchOnDescription: true,
    });
    return chosen && host.session(chosen.id);
  }

  const on =
    (act: (session: Session) => unknown, fits: (session: Session) => boolean = () => true) =>
    async (target?: Target) => {
      const session = await choose(target, fits);
      if (session) await act(session);
    };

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
      ({ id }) => client.call('archive', { session: id, archived }),
      (session) => session.archived !== archived,
    );

  return {
    open: on((session) => surfaces.open(session)),
    chat: on(
      ({ id }) => surfaces.chats.show(id),
      (session) => surfaces.hasChat(session),
    ),
    terminal: on(openTerminal, OFFERS.terminal),
    handBack: on(async ({ id, launch }) => {
      await client.call('handOver', { session: id, launch, to: 'chat' });
      surfaces.chats.show(id);
    }, OFFERS.handBack),
    configure: on(
      (session) => changeSetting(host, session),
      (session) => OFFERS.configure(session) && surfaces.hasChat(session),
    ),
    interrupt: on(({ id, turn }) => turn && client.call('interrupt', { session: id, turn }), OFFERS.interrupt),
    stop: on(({ id, launch }) => client.call('stop', { session: id, launch }), isLive),
    restart: on(async ({ id, launch }) => {
      await client.call('restart', { session: id, launch });
      await when(() => host.session(id)?.launch !== launch);
      void surfaces.attendLaunch(id);
    }, OFFERS.restart),
    switchAgent: on(
      async (session) => {
        const started = await switchAgent(host, session);
        if (started) surfaces.openStarted(started);
      },
      (session) => surfaces.hasChat(session),
    ),
    changes: (target?: Target & { step?: string }) =>
      on(({ id }) => changes.show({ session: id, scope: target?.step ? 'turn' : 'session', step: target?.step }))(
        target,
      ),
    undo: (target?: Target & { step?: string }) =>
      on(({ id }) => changes.undo({ session: id, step: target?.step }))(target),
    openWorktree: on((session) => openWorktree(host, session), OFFERS.worktree),
    merge: on((session) => merge(host, session), OFFERS.worktree),
    discard: on((session) => discard(host, session), OFFERS.worktree),
    rename: on(rename),
    archive: archive(true),
    unarchive: archive(false),
    remove: on(remove),
  };
}
