import { lstatSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { ChangedFile } from '../../protocol/changes';
import type { Item } from '../../protocol/timeline';
import type { SessionTimeline } from '../timeline';

export const UNNAMED = "none of the agent's calls names it";

/** Calls that write nothing. */
const READS = /^(read|view|grep|glob|search|list)/i;
/** How long after its start a call may be reported. */
const REPORTED_WITHIN = 10_000;

const running = new Set<Witness>();

export const noteSaved = (path: string): void => running.forEach(({ saved }) => saved.add(path));

/** Follows one turn, to tell the agent's changes from those that someone else may have made meanwhile. */
export class Witness {
  /** The files that the user saved in an editor. */
  readonly saved = new Set<string>();
  /** What each call names, and when it ran. */
  readonly calls = new Map<string, { text: string; began: number; ended: number }>();
  private readonly others = new Set<Pick<Witness, 'calls' | 'cwd' | 'name'>>();
  private readonly unsubscribe: () => void;

  constructor(
    readonly name: string,
    readonly cwd: string,
    { topic }: SessionTimeline,
  ) {
    for (const other of running) {
      other.others.add({ name, cwd, calls: this.calls });
      this.others.add({ name: other.name, cwd: other.cwd, calls: other.calls });
    }
    running.add(this);
    const earlier = new Set(topic.state.items.flatMap(({ id, tool }) => (tool?.state === 'running' ? [] : id)));
    const take = ({ id, text, tool }: Item) => {
      if (!tool || earlier.has(id) || READS.test(tool.name)) return;
      const began = this.calls.get(id)?.began ?? Date.now() - REPORTED_WITHIN;
      const ended = tool.state === 'running' ? Infinity : Math.min(Date.now(), this.calls.get(id)?.ended ?? Infinity);
      const names = [text, tool.input, tool.diff?.path].join('\n').replace(/\\+/g, '/');
      this.calls.set(id, { text: tool.state === 'denied' ? '' : names, began, ended });
    };
    this.unsubscribe = topic.subscribe((message) => {
      if (message.t !== 'actions') return topic.state.items.forEach(take);
      for (const { item } of message.actions as { item?: Item }[]) if (item) take(item);
    });
  }

  close(): void {
    running.delete(this);
    this.unsubscribe();
  }

  /** Why this change may not be the agent's alone, or nothing. */
  doubt(root: string, { path, oldPath = path, status }: ChangedFile): string {
    const file = join(root, path);
    const naming = ({ calls, cwd }: Pick<Witness, 'calls' | 'cwd'>) => {
      const files = [...new Set([file, join(root, oldPath)])];
      const forms = files.flatMap((each) => [each, relative(cwd, each)]).map((form) => form.replaceAll('\\', '/'));
      return [...calls.values()].filter(({ text }) => forms.some((form) => mentions(text, form)));
    };
    if (this.saved.has(file)) return 'you saved it during the turn';
    const other = [...this.others].find((each) => naming(each).length);
    if (other) return `the session ${other.name} worked on it too`;
    const own = naming(this);
    if (!own.length) return UNNAMED;
    const found = status !== 'deleted' && lstatSync(file, { throwIfNoEntry: false });
    if (!found) return '';
    // A file that was moved or copied may keep an old time of writing.
    const during = own.some(({ began, ended }) => began <= found.ctimeMs && Math.floor(found.mtimeMs) <= ended);
    return during ? '' : "it changed while none of the agent's calls on it ran";
  }
}

/** Whether `path` stands in `text` whole, and not as the end or the start of another. */
function mentions(text: string, path: string): boolean {
  for (let at = text.indexOf(path); at >= 0; at = text.indexOf(path, at + 1)) {
    const before = text.slice(Math.max(0, at - 3), at).replace(/\.\/$/, '');
    if (!/[\w./-]$/.test(before) && !/^[\w./-]/.test(text.charAt(at + path.length))) return true;
  }
  return false;
}
