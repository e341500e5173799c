import { signal } from '@preact/signals-core';
import * as vscode from 'vscode';
import { when } from '../client/when';
import { randomId } from '../protocol/ids';
import type { PastConversation, Session } from '../protocol/overview';
import { Chats } from './chats';
import type { Host } from './host';
import { observe, setContext } from './observe';
import { agentOf, holderOf, offersOf, waiting } from './status';
import { Terminals } from './terminals';

/** Where this window shows sessions: it picks the right surface, and tells the host what the user sees. */
export class Surfaces implements vscode.Disposable {
  readonly chats: Chats;
  readonly terminals: Terminals;
  private readonly subscriptions: vscode.Disposable;
  private visited: string | undefined;

  constructor(
    private readonly host: Host,
    memory: vscode.Memento,
  ) {
    const chats = (this.chats = new Chats(host, memory));
    const terminals = (this.terminals = new Terminals(host, memory));
    const inUse = ({ focused, active }: vscode.WindowState) => focused && active;
    const active = signal(inUse(vscode.window.state));
    this.subscriptions = vscode.Disposable.from(
      chats,
      terminals,
      vscode.window.onDidChangeWindowState((state) => (active.value = inUse(state))),
      setContext('tab', () => {
        const session = host.session(chats.active.value ?? '');
        return session ? offersOf(session).join(' ') : '';
      }),
      observe(
        () => chats.active.value,
        (session) => session && terminals.leave(),
      ),
      observe(
        () => {
          const attended = terminals.attended.value;
          return {
            machines: host.machines.all.value.map(({ pairing }) => pairing.device),
            active: active.value,
            chats: chats.visible.value,
            terminals: active.value && attended ? [attended] : [],
          };
        },
        ({ machines: _machines, ...presence }) =>
          [host, ...host.machines.all.value].forEach(({ client }) => client.setPresence(presence)),
      ),
    );
  }

  /** The session that the user is most likely looking at. */
  get current(): string | undefined {
    const { chats, terminals } = this;
    return terminals.attended.peek() ?? chats.active.peek() ?? chats.visible.peek()[0] ?? terminals.active;
  }

  hasChat(session: Session): boolean {
    return agentOf(this.host.machineOf(session.id).overview.peek(), session)?.chat ?? false;
  }

  /** Shows the chat, unless the session has none or waits for something that only its terminal can answer. */
  open(session: Session): void {
    const [request] = session.requests;
    const terminalOnly = request?.kind === 'dialog' || request?.state === 'terminal';
    if (session.can.terminal && (terminalOnly || !this.hasChat(session))) this.terminals.show(session.id);
    else this.chats.show(session.id);
  }

  openStarted(session: Session): void {
    const wanted = vscode.workspace.getConfiguration('baton').get<string>('openOnStart');
    void this.attendLaunch(session.id);
    if (wanted === 'none') return;
    const { terminal } = session.can;
    const chat = (wanted !== 'terminal' || !terminal) && this.hasChat(session);
    if (terminal && (wanted !== 'chat' || !chat)) this.terminals.show(session.id, chat);
    const setUp = this.host.sessions.peek().find(({ prepares }) => prepares === session.id);
    if (setUp) this.terminals.show(setUp.id, chat);
    if (chat) this.chats.show(session.id);
  }

  /** Opens the session's terminal if its agent asks for trust or a sign-in before it has started. */
  async attendLaunch(id: string): Promise<void> {
    await when(() => this.host.session(id)?.status !== 'starting');
    const session = this.host.session(id);
    if (session?.can.terminal && session.requests[0]?.kind === 'dialog') this.terminals.show(id);
  }

  openConversation(past: PastConversation): void {
    const holder = holderOf(this.host.ownSessions.peek(), past.id);
    if (holder) this.open(holder);
    else this.chats.show(past.id, past);
  }

  /** Resumes a conversation, or takes up one that runs outside Baton. */
  async continue(conversation: string, shown = conversation): Promise<void> {
    const { id } = await this.host.client.call('continue', { id: randomId(), conversation });
    const session = await when(() => this.host.session(id));
    this.chats.continued(shown, id);
    this.openStarted(session);
  }

  /** Goes round the sessions that wait, or else those that finished unseen. */
  openNext(): void {
    const sessions = this.host.sessions.peek();
    const needy = waiting(sessions);
    const round = needy.length ? needy : sessions.filter(({ unread, archived }) => unread && !archived);
    const next = round[(round.findIndex(({ id }) => id === this.visited) + 1) % round.length];
    this.visited = next?.id;
    if (next) this.open(next);
    else vscode.window.setStatusBarMessage('$(check) No session needs you.', 3000);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
