import type { Answer } from '../../protocol/commands';
import type { Request } from '../../protocol/overview';
import { Changes } from '../changes';
import { dialogRequest, ifReadable } from '../dialog-card';
import { requestId } from '../request-id';
import { cardOf, type Asked, type Card } from './cards';
import type { RequestId, Rpc } from './rpc';
import type { FileChange } from './tools';

const CONFIRMED_WITHIN = 10_000;
/** The server's other requests are for a program, and Codex's own UI answers them at once. */
const FOR_THE_USER = /requestApproval|requestUserInput|elicitation/;

export interface StartedItem {
  id: string;
  changes?: { path: string; kind: { type: string; move_path?: string | null }; diff: string }[];
}

interface Open {
  thread: string;
  turn: Asked['turnId'];
  request: Request;
  card: Card | undefined;
}

/** What the server waits for. Every client gets each request, and the first answer counts. */
export class Requests {
  private readonly open = new Map<RequestId, Open>();
  private readonly edits = new Map<string, FileChange[]>();
  private readonly changes = new Changes();

  constructor(
    private readonly rpc: Rpc,
    private readonly cwd: string,
    private readonly changed: () => void,
    private readonly lost: (reason: string) => void,
  ) {}

  of(shown: (thread: string) => boolean): Request[] {
    return [...this.open.values()].flatMap(({ thread, request }) => (shown(thread) ? request : []));
  }

  itemStarted({ id, changes }: StartedItem): void {
    const edits = changes?.map(({ path, kind, diff }) => ({
      path,
      type: kind.type,
      text: diff,
      movedTo: kind.move_path,
    }));
    if (edits) this.edits.set(id, edits);
  }

  itemEnded(id: string): void {
    this.edits.delete(id);
  }

  add(id: RequestId, method: string, asked: Asked, bySubagent: boolean): void {
    // Joining a thread again repeats its open requests.
    if (this.open.has(id) || !FOR_THE_USER.test(method)) return;
    const card = ifReadable(() => cardOf(method, asked, this.cwd, this.edits.get(asked.itemId ?? '')));
    const unknown = asked.message ?? 'Codex asks something that only its terminal can show.';
    const shown = card?.shown ?? dialogRequest(unknown);
    const detail = bySubagent ? `A subagent asks. ${shown.detail ?? ''}`.trim() : shown.detail;
    const request: Request = {
      ...shown,
      detail,
      id: requestId(`${id} ${asked.itemId}`),
      at: Date.now(),
      state: card ? 'open' : 'terminal',
    };
    this.open.set(id, { thread: asked.threadId, turn: asked.turnId, request, card });
  }

  resolved(id: RequestId): void {
    this.open.delete(id);
    this.changes.notify();
  }

  async answer(request: string, answer: Answer): Promise<boolean> {
    const [id, open] = [...this.open].find(([, each]) => each.request.id === request) ?? [];
    if (id === undefined || !open?.card) return false;
    const mark = (state: Request['state']) => ((open.request = { ...open.request, state }), this.changed());
    mark('sending');
    const text = answer.option === 'deny' && answer.message?.trim();
    if (text) {
      // The reply has no place for a reason, so that joins the turn first.
      const steer = { threadId: open.thread, expectedTurnId: open.turn, input: [{ type: 'text', text }] };
      await this.rpc.call('turn/steer', steer).catch(() => this.lost(text));
    }
    if (!this.open.has(id)) return false;
    this.rpc.reply(id, open.card.reply(answer));
    const confirmed = await this.changes.until(() => !this.open.has(id), CONFIRMED_WITHIN);
    if (!confirmed) mark('open');
    return confirmed;
  }
}
