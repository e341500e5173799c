import { isDeepStrictEqual } from 'node:util';
import type { Answer } from '../../protocol/commands';
import type { Request } from '../../protocol/overview';
import { requestId } from '../request-id';
import { cardOf, replyOf, type ToolEvent } from './cards';
import type { Outcome } from './translate';

/** How long after a reply an answer from the terminal can still turn out to have come first. */
const CONTRADICTION_WITHIN = 1000;
/** The state file passes through other values between two dialogs. */
const DIALOG_GONE_AFTER = 150;

interface Call {
  event: ToolEvent;
  asked: boolean;
  settled: boolean;
}

interface Open {
  request: Request;
  event: ToolEvent;
  /** Ends the waiting hook with this output. Missing once the hook has ended. */
  reply?: (output: string) => void;
  /** Claude Code was seen showing a dialog while this was open. */
  shown: boolean;
  retired?: (outcome: Outcome) => void;
}

/**
 * The permission requests that Claude Code waits for. Each is a hook that Baton holds while the terminal shows its
 * own dialog, and the first answer wins. A "Yes" in the terminal ends no hook, so a card closes on other evidence.
 */
export class Approvals {
  private readonly calls = new Map<string, Call>();
  private readonly open = new Set<Open>();
  private dialog = false;
  private dialogTimer: NodeJS.Timeout | undefined;

  constructor(private readonly changed: () => void) {}

  get requests(): Request[] {
    return [...this.open].map(({ request }) => request);
  }

  /** A permission request names no call, so it is matched with the calls that were announced before it. */
  announce(id: string, event: ToolEvent): void {
    this.calls.set(id, { event, asked: false, settled: false });
  }

  /** Resolves to the hook's output. An empty one leaves the decision to the terminal. */
  ask(event: ToolEvent, gone: AbortSignal): Promise<string> {
    const alike = [...this.calls].filter(
      ([, call]) => !call.asked && call.event.tool_name === event.tool_name && call.event.agent_id === event.agent_id,
    );
    const same = alike.filter(([, call]) => isDeepStrictEqual(call.event.tool_input, event.tool_input));
    const unsettled = ([, call]: [string, Call]) => !call.settled;
    const [item, call] = same.findLast(unsettled) ?? same.at(-1) ?? alike.findLast(unsettled) ?? [];
    if (call) call.asked = true;
    if (call?.settled || gone.aborted) return Promise.resolve('');
    return new Promise((reply) => {
      const request: Request = {
        id: requestId(item),
        at: Date.now(),
        state: 'open',
        item,
        ...cardOf(event),
      };
      const open: Open = { request, event, reply, shown: this.dialog && !event.agent_id };
      this.open.add(open);
      gone.addEventListener('abort', () => this.release(open));
      this.changed();
    });
  }

  async answer(id: string, answer: Answer): Promise<boolean> {
    const open = [...this.open].find(({ request }) => request.id === id);
    const reply = open?.reply;
    if (!open || !reply) return false;
    open.reply = undefined;
    reply(replyOf(open.event, answer));
    // Nothing races a subagent's hook, since the terminal shows no dialog until it has ended.
    if (open.event.agent_id) return (this.retire(open, 'over'), true);
    const retired = new Promise<Outcome>((resolve) => (open.retired = resolve));
    const timer = setTimeout(() => this.retire(open, 'over'), CONTRADICTION_WITHIN);
    this.update(open, 'sending');
    const outcome = await retired;
    clearTimeout(timer);
    return outcome !== (answer.option === 'deny' ? 'allowed' : 'denied');
  }

  /** Lets the terminal show the subagents' dialogs, which Claude Code holds back for as long as their hooks wait. */
  releaseSubagents(): void {
    for (const open of this.open) if (open.event.agent_id) this.release(open);
  }

  settle(id: string, outcome: Outcome): void {
    const call = this.calls.get(id);
    if (call) call.settled = true;
    for (const open of this.open) if (open.request.item === id) this.retire(open, outcome);
  }

  /** Whether Claude Code says that it shows a dialog. */
  showing(dialog: boolean): void {
    this.dialog = dialog;
    clearTimeout(this.dialogTimer);
    for (const open of this.open) open.shown ||= dialog && !(open.event.agent_id && open.reply);
    const shown = dialog ? [] : [...this.open].filter((open) => open.shown && open.request.state !== 'sending');
    if (!shown.length) return;
    this.dialogTimer = setTimeout(() => shown.forEach((open) => this.retire(open, 'over')), DIALOG_GONE_AFTER);
  }

  /** The main agent's turn, or with `agent` a subagent, is over, and so are its requests. */
  end(agent?: string): void {
    for (const open of this.open) if (open.event.agent_id === agent) this.retire(open, 'over');
    for (const [id, call] of this.calls) {
      if (call.event.agent_id !== agent) continue;
      // The hook of a call that was answered at once may still be starting, so the call is kept for one more turn.
      if (call.settled || agent) this.calls.delete(id);
      else call.settled = true;
    }
  }

  endAll(): void {
    for (const open of this.open) this.retire(open, 'over');
  }

  private release(open: Open): void {
    if (!open.reply) return;
    open.reply('');
    open.reply = undefined;
    this.update(open, 'terminal');
  }

  private update(open: Open, state: Request['state']): void {
    open.request = { ...open.request, state };
    this.changed();
  }

  private retire(open: Open, outcome: Outcome): void {
    if (!this.open.delete(open)) return;
    open.reply?.('');
    open.reply = undefined;
    open.retired?.(outcome);
    this.changed();
  }
}
