import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Driver, Outgoing } from '../adapter';

/** Claude Code puts a hook's longer text into a file, and shows the model only its start. */
const MAX_CONTEXT = 10_000;

export const AFTER_CALL = ['PostToolUse', 'PostToolUseFailure'];

/** While this file exists, the hook after each call asks the host. Else it starts no Node. */
export const flagIn = (scratch: string): string => join(scratch, 'message-waits');

/**
 * Hands another agent's message to a running turn, with the result of its next call. Typing it could press Enter in a
 * dialog that opens at that moment.
 */
export class Interjections {
  private offer: ((send: Driver['send']) => void) | undefined;

  constructor(private readonly flag: string) {}

  opening({ text }: Pick<Outgoing, 'text'>, signal: AbortSignal): Promise<Driver['send']> {
    return new Promise((resolve) => {
      if (text.length > MAX_CONTEXT) return;
      writeFileSync(this.flag, '');
      this.offer = resolve;
      signal.addEventListener('abort', () => {
        this.offer = undefined;
        rmSync(this.flag, { force: true });
      });
    });
  }

  /** The output of the hook after a call. */
  async take(hookEventName: string): Promise<string> {
    let additionalContext: string | undefined;
    this.offer?.(async ({ text }) => ((additionalContext = text), 'delivered'));
    this.offer = undefined;
    await nextTurn();
    return additionalContext ? JSON.stringify({ hookSpecificOutput: { hookEventName, additionalContext } }) : '';
  }
}
