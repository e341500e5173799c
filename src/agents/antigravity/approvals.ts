import { basename } from 'node:path';
import { randomId } from '../../protocol/ids';
import type { Request } from '../../protocol/overview';
import { oneLine, squeeze } from '../../protocol/text';
import type { Item } from '../../protocol/timeline';
import type { Approval } from './screen';

/** The card for the approval dialog on the screen. */
export class ApprovalCard {
  requests: Request[] = [];
  private shown: Approval | undefined;

  /** Follows the screen. `calls` are those that have no result yet. */
  show(approval: Approval | undefined, calls: Item[]): void {
    const [old] = this.requests;
    // A new size wraps the same dialog differently.
    const same = old && approval && squeeze(approval.text) === squeeze(this.shown?.text ?? '');
    this.shown = approval;
    if (!approval) return void (this.requests = []);
    // The screen names a file without its folder, and wraps a command anywhere. In doubt, its own words are shown.
    const [first, ...others] = calls.filter((each) => isAbout(approval, each));
    const call = others.every(({ tool }) => tool?.input === first?.tool?.input) ? first : undefined;
    if (same && (old.item || !call)) return;
    const { heading, text, command } = approval;
    const diff = call?.tool?.diff;
    this.requests = [
      {
        ...(same ? { id: old.id, at: old.at, state: old.state } : { id: randomId(4), at: Date.now(), state: 'open' }),
        kind: 'approval',
        title: command === undefined ? oneLine(heading) || 'Use a tool' : 'Run a command',
        item: call?.id,
        // The transcript has the command without the screen's line breaks.
        ...(diff ? { diff } : { command: command === undefined ? text : (call?.tool?.input ?? command) }),
        options: approval.options.map(({ key: _, ...option }) => option),
      },
    ];
  }

  /** The key that gives this answer, if the request is still the one on the screen and has had none. */
  keyFor(request: string, option: string): string | undefined {
    const open = this.requests.some(({ id, state }) => id === request && state === 'open');
    return open ? this.shown?.options.find(({ id }) => id === option)?.key : undefined;
  }

  mark(request: string, state: Request['state']): void {
    this.requests = this.requests.map((each) => (each.id === request ? { ...each, state } : each));
  }
}

function isAbout({ command, text }: Approval, { tool }: Item): boolean {
  if (command !== undefined) return squeeze(command) === squeeze(tool?.input ?? '');
  return !!tool?.diff?.path && text.split(/[\s\\/]+/).includes(basename(tool.diff.path));
}
