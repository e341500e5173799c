import { join } from 'node:path';
import type { Details, Item, TimelineAction } from '../../protocol/timeline';
import { leaveNote } from '../../system/files';
import type { Launch } from '../adapter';
import { todosOf } from '../details';
import { hasStatus, type Api } from './api';
import { askCommands, askOffer, chosenIn, contextLeft, settingsOf, usageOf } from './choices';
import type { Chosen, Offer } from './choices';
import { Mirror } from './mirror';
import { readPage, settle } from './page';
import { COMPACT, NEW } from './prompts';
import { ABORTED, isTitled } from './records';
import type { Asked, Event, Message, MessageInfo, SessionInfo, Status, Todo } from './records';
import { Requests } from './requests';
import { storePath } from './store';
import { ownText } from './translate';
import { Turn } from './turn';

interface Listener {
  changed(): void;
  interrupt(): void;
  /** The turn was interrupted, from whichever side. */
  aborted(): void;
  /** A prompt's item, before it is shown. */
  prompt(item: Item): Item;
}

/** Follows one conversation on a server, and reports it to the session. */
export class Follower {
  readonly turn: Turn;
  readonly requests: Requests;
  mirror: Mirror;
  offer: Offer = { models: [], modes: [], model: undefined };
  commands: Details['commands'] = [];
  chosen: Chosen = {};
  attended = false;
  synced = false;
  /** The prompt that started the newest turn. */
  private opening: string | undefined;
  private undone: string | undefined;

  constructor(
    private readonly api: Api,
    private readonly launch: Launch,
    session: string,
    /** The user's choices for this launch. They hold over what the conversation last ran with. */
    private readonly given: Chosen,
    private readonly listener: Listener,
  ) {
    this.mirror = new Mirror(session);
    this.turn = new Turn(launch.report, listener);
    this.requests = new Requests(api, {
      cwd: launch.cwd,
      auto: given['auto'] === 'on',
      // On Baton's own server, a conversation that the user has left may still be working.
      shows: (id) => !launch.join || this.mirror.translator.owns(id),
      origin: (asked) => this.origin(asked),
      changed: () => listener.changed(),
    });
  }

  async handle({ type, properties }: Event): Promise<void> {
    const { mirror } = this;
    const own = properties.sessionID === mirror.root;
    switch (type) {
      case 'message.updated':
        return this.message(properties.info);
      case 'message.part.updated':
        this.show(mirror.part(properties.part));
        return this.requests.link(properties.part);
      case 'message.part.delta':
        if (properties.field !== 'text') return;
        return this.show(mirror.delta(properties.messageID, properties.partID, properties.delta));
      case 'message.removed':
        return this.show(mirror.remove(properties.messageID));
      case 'permission.asked':
      case 'question.asked':
        return this.requests.add(properties);
      case 'permission.replied':
      case 'question.replied':
      case 'question.rejected':
        return this.requests.remove(properties.requestID);
    }
    if (!own) return;
    switch (type) {
      case 'session.updated':
        return properties.info.revert?.messageID === this.undone ? this.describe(properties.info) : this.open();
      case 'session.status':
        return this.turn.status(properties.status);
      case 'session.error': {
        const last = mirror.last(() => true);
        return (
          properties.error && this.turn.error(properties.error, last?.role === 'assistant' && !last.time.completed)
        );
      }
      case 'todo.updated':
        return this.launch.report.details({ todos: todosOf(properties.todos) });
      case 'command.executed':
        return this.label(this.opening, `/${properties.name} ${properties.arguments}`.trim());
    }
  }

  /** Events are never replayed, so each connection starts with this. */
  async resync(): Promise<void> {
    const { api, launch } = this;
    const [offer, commands] = await Promise.all([askOffer(api), askCommands(api)]);
    this.offer = offer;
    // A new conversation would move the user's own terminals too, on a server of theirs.
    this.commands = [...commands, COMPACT, ...(launch.join ? [] : [NEW])];
    launch.report.details({ commands: this.commands });
    await this.open();
  }

  /** Reads all about a conversation, and shows it. */
  async open(id = this.mirror.root): Promise<void> {
    const { api, launch } = this;
    const read = (session: string, limit: number) =>
      api.get<Message[]>(`/session/${session}/message?limit=${limit}`).catch((error: unknown) => {
        if (hasStatus(error, 404)) return [];
        throw error;
      });
    const [{ messages, older }, info, todos, statuses] = await Promise.all([
      readPage(read, id),
      api.get<SessionInfo>(`/session/${id}`),
      api.get<Todo[]>(`/session/${id}/todo`),
      api.get<Record<string, Status>>('/session/status'),
    ]);
    this.undone = info.revert?.messageID;
    const end = messages.findIndex((message) => message.info.id === this.undone);
    const before = this.mirror;
    const mirror = (this.mirror = new Mirror(id, end < 0 ? messages : messages.slice(0, end), before));
    leaveNote(join(launch.scratch, 'server.json'), { ...api.address, session: id });
    const items = settle(mirror.items, !statuses[id]);
    launch.report.conversation({ id, path: storePath(launch.env) }, { items, older });
    // A prompt may have arrived while no events did.
    const missed = items.findLast((item) => item.kind === 'user' && !before.get(item.id));
    if (missed) this.show([{ type: 'put', item: missed }]);
    const reply = mirror.last(({ tokens }) => tokens?.output);
    launch.report.details({ todos: todosOf(todos), usage: { contextLeft: reply && contextLeft(this.offer, reply) } });
    this.describe(info);
    const prompt = mirror.last(({ role }) => role === 'user');
    this.choose(this.synced ? {} : { ...(prompt && chosenIn(prompt)), ...this.given });
    this.synced = true;
    this.turn.status(statuses[id] ?? { type: 'idle' });
    await this.requests.resync();
    this.listener.changed();
  }

  choose(values: Chosen): void {
    this.chosen = { ...this.chosen, ...values };
    const settings = settingsOf(this.offer, { ...this.chosen, mode: this.chosen['mode'] ?? this.offer.modes[0] });
    this.launch.report.details({ settings });
  }

  /** OpenCode stores a command's template as if the user had written it. This notes beside it what they typed. */
  async label(message: string | undefined, typed: string): Promise<void> {
    const [part] = ownText(this.mirror.get(message ?? '')?.parts ?? []);
    if (!part || part.metadata?.typed) return;
    const path = `/session/${this.mirror.root}/message/${part.messageID}/part/${part.id}`;
    await this.api.call('PATCH', path, { ...part, metadata: { ...part.metadata, typed } });
  }

  private async message(info: MessageInfo): Promise<void> {
    const known = this.mirror.get(info.id)?.info;
    // An old prompt comes again when its summary of changes is made.
    const isPrompt = info.role === 'user' && !known && !info.summary;
    if (isPrompt && (await this.movesTo(info.sessionID))) await this.open(info.sessionID);
    this.show(this.mirror.message(info));
    if (info.sessionID !== this.mirror.root) return;
    if (isPrompt) {
      if (!this.turn.id || !this.mirror.get(this.opening ?? '')) this.opening = info.id;
      this.turn.prompted();
      this.choose(chosenIn(info));
    }
    const left = contextLeft(this.offer, info);
    if (left !== undefined) this.launch.report.details({ usage: { contextLeft: left } });
    if (info.error?.name === ABORTED && !known?.error) this.listener.aborted();
  }

  /** The terminal UI tells nobody what it shows, so a prompt in another conversation is the sign that it has moved. */
  private async movesTo(session: string): Promise<boolean> {
    if (this.mirror.translator.owns(session) || (this.launch.join && !this.attended)) return false;
    return !(await this.api.get<SessionInfo>(`/session/${session}`)).parentID;
  }

  private describe(info: SessionInfo): void {
    if (isTitled(info.title)) this.launch.report.title(info.title);
    this.launch.report.details({ usage: usageOf(info) });
  }

  private origin({ sessionID, tool }: Asked) {
    const { mirror } = this;
    const call = tool && mirror.get(tool.messageID)?.parts.find(({ callID }) => callID === tool.callID);
    const other = mirror.translator.owns(sessionID) ? 'A subagent asks.' : 'Another conversation asks.';
    return { call, who: sessionID === mirror.root ? undefined : other };
  }

  private show(actions: TimelineAction[]): void {
    for (const action of actions) {
      const isPrompt = action.type === 'put' && action.item.kind === 'user';
      this.launch.report.timeline(isPrompt ? { ...action, item: this.listener.prompt(action.item) } : action);
    }
    if (actions[0]?.type === 'put') this.listener.changed();
  }
}
