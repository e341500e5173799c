import type { Answer } from '../../protocol/commands';
import { Problem } from '../../protocol/errors';
import type { Request } from '../../protocol/overview';
import { dialogRequest, ifReadable } from '../dialog-card';
import { hasStatus, type Api } from './api';
import { cardOf, replyOf } from './cards';
import type { Asked, Part } from './records';

interface Context {
  cwd: string;
  /** The user's `--auto`. */
  auto: boolean;
  /** Whether this session is one whose requests are shown. */
  shows(session: string): boolean;
  /** The tool call that asks, and a word on who makes it. */
  origin(asked: Asked): { call?: Part; who?: string };
  changed(): void;
}

/** The approvals and questions that OpenCode waits for. */
export class Requests {
  private readonly open = new Map<string, { asked: Asked; request: Request }>();

  constructor(
    private readonly api: Api,
    private readonly context: Context,
  ) {}

  get all(): Request[] {
    return [...this.open.values()].map(({ request }) => request);
  }

  async resync(): Promise<void> {
    const lists = await Promise.all(['/permission', '/question'].map((path) => this.api.get<Asked[]>(path)));
    const pending = lists.flat();
    for (const id of this.open.keys()) if (!pending.some((asked) => asked.id === id)) this.remove(id);
    for (const asked of pending) this.add(asked);
  }

  add(asked: Asked): void {
    const { context } = this;
    if (this.open.has(asked.id) || !context.shows(asked.sessionID)) return;
    const show = () => {
      const { call, who } = context.origin(asked);
      const card =
        ifReadable(() => ({ ...cardOf(asked, call, context.cwd), state: 'open' as const })) ??
        dialogRequest('OpenCode asks something that only its terminal can show.');
      const detail = [who, card.detail].filter(Boolean).join(' ') || undefined;
      const request: Request = { ...card, id: asked.id, at: Date.now(), item: call?.id, detail };
      this.open.set(asked.id, { asked, request });
      context.changed();
    };
    if (context.auto && !asked.questions) this.reply(asked, { option: 'allow' }).catch(show);
    else show();
  }

  /** A request can come before the event of its call. */
  link(call: Part): void {
    for (const entry of this.open.values()) {
      if (entry.request.item || !call.callID || entry.asked.tool?.callID !== call.callID) continue;
      entry.request = { ...entry.request, item: call.id };
      this.context.changed();
    }
  }

  remove(id: string): void {
    if (this.open.delete(id)) this.context.changed();
  }

  async answer(id: string, answer: Answer): Promise<boolean> {
    const entry = this.open.get(id);
    if (!entry) return false;
    const mark = (state: Request['state']) => ((entry.request = { ...entry.request, state }), this.context.changed());
    mark('sending');
    try {
      const counted = await this.reply(entry.asked, answer);
      this.remove(id);
      return counted;
    } catch {
      mark('open');
      throw new Problem('OpenCode did not take the answer. Try again, or answer in its terminal.');
    }
  }

  /** An interrupt leaves its turn's requests listed, and their dialogs up. */
  async dismiss(isOver: (session: string) => boolean): Promise<void> {
    const left = [...this.open.values()].filter(({ asked }) => isOver(asked.sessionID));
    await Promise.allSettled(left.map(({ asked }) => this.answer(asked.id, { option: 'deny' })));
  }

  private async reply(asked: Asked, answer: Answer): Promise<boolean> {
    try {
      await this.api.post(...replyOf(asked, answer));
      return true;
    } catch (error) {
      // Another answer came first.
      if (hasStatus(error, 404)) return false;
      throw error;
    }
  }
}
