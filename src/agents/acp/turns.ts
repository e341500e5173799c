import type { ContentBlock, PromptResponse } from '@agentclientprotocol/sdk';
import { randomId } from '../../protocol/ids';
import { squeeze } from '../../protocol/text';
import type { Usage } from '../../protocol/timeline';
import type { Report } from '../adapter';
import { undelivered } from '../transcript';
import type { Asks } from './asks';
import { explain, isLimit } from './errors';
import type { AcpRow } from './row';
import type { Translator } from './translate';
import type { Wire } from './wire';

type Tokens = Pick<Usage, 'inputTokens' | 'outputTokens'>;
type Result = PromptResponse & { usage?: Tokens; _meta?: { usage?: Tokens } };

const STOPS: Record<string, string> = {
  max_tokens: 'The answer reached its length limit.',
  max_turn_requests: 'The turn reached its limit of model requests.',
  refusal: 'The model declined to go on.',
};

export interface TurnContext {
  row: AcpRow;
  wire: Wire;
  sessionId: string;
  translator: Translator;
  asks: Asks;
  report: Report;
  changed(turn: string | null): void;
}

/** Starts, interrupts and ends the turns of one conversation. */
export class Turns {
  private running = false;
  /** The text of the prompt whose result is awaited. A turn from the agent's own UI has none. */
  private sent: string | undefined;
  /** What the user said with an answer, which ACP can only carry as the next prompt. */
  private unsaid: string[] = [];
  private interrupted = false;
  private cancelSent = false;
  private readonly tokens = { inputTokens: 0, outputTokens: 0 };

  constructor(private readonly context: TurnContext) {}

  /** Whether the agent is being told to stop, and so is to be refused whatever it asks. */
  get cancelling(): boolean {
    return this.cancelSent;
  }

  prompt(text: string, by?: string, images: { mime: string; data: string }[] = []): void {
    this.begin();
    this.context.translator.add({ kind: 'user', text, by, ...(images.length > 0 && { images }) });
    void this.send(
      text,
      images.map(({ mime, data }) => ({ type: 'image', mimeType: mime, data })),
    );
  }

  /** A prompt that was typed in the agent's own UI, or the echo of Baton's. */
  heard(text: string): void {
    if (!text.trim() || this.sent?.includes(squeeze(text))) return;
    this.begin();
    this.context.translator.add({ kind: 'user', text });
  }

  /** The agent says that a turn is over. For Baton's own, the prompt's result counts instead. */
  completed(reason?: string, error?: string): void {
    if (!this.running || this.sent !== undefined) return;
    if (reason === 'error') this.failed(error ?? 'The turn failed.');
    this.end(reason);
  }

  /** Stops the agent before it acts without these words, and then sends them. */
  follow(text: string): void {
    if (!this.running) return this.prompt(text);
    this.unsaid.push(text);
    // The answer itself goes out first.
    setImmediate(() => this.unsaid.length > 0 && this.cancel());
  }

  interrupt(): void {
    if (!this.running) return;
    this.interrupted = true;
    this.cancel();
  }

  /** The agent's process has ended. */
  close(): void {
    this.context.translator.endTurn();
    for (const text of this.unsaid.splice(0)) this.context.translator.add(undelivered(text));
  }

  private begin(): void {
    if (this.running) return;
    this.running = true;
    this.context.translator.endTurn();
    this.context.changed((this.context.translator.turn = randomId(4)));
  }

  private cancel(): void {
    const { wire, sessionId, asks } = this.context;
    if (this.cancelling) return;
    wire.cancel(sessionId);
    asks.cancel();
    this.cancelSent = true;
  }

  private async send(text: string, images: ContentBlock[] = []): Promise<void> {
    const { wire, sessionId, translator, row } = this.context;
    this.sent = squeeze(text);
    let result: Result | null = null;
    try {
      const prompt = [...(text ? [{ type: 'text', text }] : []), ...images];
      result = await wire.request<Result | null>('session/prompt', { sessionId, prompt });
      const error = row.inlineNotices && translator.splitRemark();
      if (error) this.halt(error);
      this.count(result?.usage ?? result?.['_meta']?.usage);
    } catch (error) {
      if (wire.signal.aborted) return;
      // Some agents report the abort of their request as an error.
      if (!this.cancelling) this.failed(error);
    }
    this.sent = undefined;
    this.end(result?.stopReason);
  }

  private failed(error: unknown): void {
    this.context.translator.notice(explain(error, this.context.row), true);
    this.halt(error);
  }

  private halt(error: unknown): void {
    if (isLimit(error)) this.context.report.halted({ cause: 'limit', resetsAt: null });
  }

  private count(usage: Tokens | undefined): void {
    if (!usage?.inputTokens) return;
    for (const key of ['inputTokens', 'outputTokens'] as const) {
      this.tokens[key] = (this.context.row.tokensPerTurn ? this.tokens[key] : 0) + (Number(usage[key]) || 0);
    }
    this.context.report.details({ usage: { ...this.tokens } });
  }

  private end(reason = ''): void {
    const { translator, asks, report, changed } = this.context;
    const unsaid = this.unsaid.splice(0).join('\n\n');
    this.cancelSent = false;
    asks.cancel();
    translator.endTurn();
    if (Object.hasOwn(STOPS, reason)) translator.notice(STOPS[reason] ?? '', true);
    if (this.interrupted || (reason === 'cancelled' && !unsaid)) {
      translator.notice('Interrupted');
      // Unless Baton asked for it, the user has stopped the agent in its own UI or by a denial.
      if (!this.interrupted) report.interrupted();
    }
    this.interrupted = this.running = false;
    if (unsaid) this.prompt(unsaid);
    else changed(null);
  }
}
