import { stripVTControlCharacters } from 'node:util';
import { unwrap } from '../../protocol/envelope';
import type { Item, Tool } from '../../protocol/timeline';
import { summaryOf, textOf, type ToolInput } from '../calls';
import { stopped, type Translator } from '../transcript';
import type { Todo } from './gauges';
import { diffOf, inputOf } from './tools';

type Content = string | Block[];
type Block =
  | { type: 'text'; text: string }
  | { type: 'thinking'; thinking: string }
  | { type: 'image' | 'document'; source?: { media_type?: string; data?: string } }
  | { type: 'tool_use'; id: string; name: string; input?: ToolInput }
  | { type: 'tool_result'; tool_use_id: string; content?: Content; is_error?: boolean };

/** The fields of a transcript record that Baton reads. */
interface ClaudeRecord {
  type?: string;
  subtype?: string;
  uuid?: string;
  parentUuid?: string | null;
  promptId?: string;
  cwd?: string;
  isSidechain?: boolean;
  isMeta?: boolean;
  isCompactSummary?: boolean;
  isApiErrorMessage?: boolean;
  origin?: { kind?: string };
  message?: { content?: Content; model?: string };
  content?: string;
  level?: string;
  url?: string;
  attachment?: { type?: string; prompt?: Content; content?: unknown; commandMode?: string; isMeta?: boolean };
  toolDenialKind?: string;
  toolUseResult?: { structuredPatch?: Hunk[]; status?: string };
  toolUseId?: string;
  call?: { id?: string };
  aiTitle?: string;
  customTitle?: string;
}

interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  lines: string[];
}

type Said = Pick<Item, 'kind' | 'text' | 'error' | 'images'>;

/** What became of a call: it was let through, it was refused, or it is over and the record does not say how. */
export type Outcome = 'allowed' | 'denied' | 'over';

const REJECTED = /^The user doesn't want to (proceed|take this action)/;
const INTERRUPTED = '[Request interrupted by user';
/** Context that Claude Code adds to a prompt, in blocks of its own. */
const INJECTED = /^\s*<(system-reminder|ide_\w+|local-command-caveat|user-prompt-submit-hook)>/;

const blocksOf = (content: Content = []): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

function joined(content: Content | undefined): string {
  const parts = blocksOf(content).flatMap((block) => {
    if (block.type === 'text') return INJECTED.test(block.text) ? [] : [block.text];
    return block.type === 'document' ? ['[document]'] : [];
  });
  return parts.join('\n');
}

function imagesOf(content: Content | undefined): Pick<Item, 'images'> {
  const images = blocksOf(content).flatMap((block) =>
    block.type === 'image' && block.source?.data
      ? [{ mime: textOf(block.source.media_type), data: block.source.data }]
      : [],
  );
  return images.length ? { images } : {};
}

function tag(text: string, name: string): string {
  const start = text.indexOf(`<${name}>`);
  return start < 0 ? '' : text.slice(start + name.length + 2, text.lastIndexOf(`</${name}>`)).trim();
}

const notice = (text: string, error = false): Said => ({
  kind: 'notice',
  text: stripVTControlCharacters(text).trim(),
  ...(error && { error }),
});

/** Tells the user's own words from what Claude Code stores under their name. */
export function classify(text: string, origin = 'human'): Said {
  const kind = /^\s*<([\w-]+)>/.exec(text)?.[1];
  const command = `${tag(text, 'command-name')} ${tag(text, 'command-args')}`.trim();
  if (text.startsWith(INTERRUPTED)) return notice('Interrupted');
  // A command that expands to a prompt leads with its message, and one that Claude Code runs itself with its name.
  if (kind === 'command-message' && command) return { kind: 'user', text: command };
  if (kind === 'command-name') return notice(command);
  if (kind === 'local-command-stdout' || kind === 'local-command-stderr') return notice(tag(text, kind));
  if (kind === 'bash-input') return notice(`! ${tag(text, kind)}`);
  if (kind === 'bash-stdout') return notice(`${tag(text, 'bash-stdout')}\n${tag(text, 'bash-stderr')}`);
  if (kind === 'task-notification') return notice(tag(text, 'summary') || 'A background task ended.');
  if (origin !== 'human') return notice(text);
  return {
    kind: 'user',
    text: text.replace(/\n*<\/?pasted_content id="\w+">\n*/g, '\n').replace(/^(\[Image #\d+\] ?)+|^\n|\s+$/g, ''),
  };
}

/** Claude Code's transcript as timeline items. */
export class ClaudeTranslator implements Translator {
  title: string | undefined;
  todos: Todo[] | undefined;
  link: string | undefined;
  onOutcome: ((call: string, outcome: Outcome) => void) | undefined;
  private named = false;
  private turn = '';
  private readonly running = new Map<string, Item>();
  /** The running calls whose subagents work on after their turn. */
  private readonly background = new Set<string>();
  /** For subagents whose records stand in this file: the call behind each prompt, and behind each record. */
  private readonly parents = new Map<string, string>();

  /** With `parent`, the file is that call's subagent's. */
  constructor(private readonly parent?: string) {}

  read(json: unknown, cursor: string): Item[] {
    const record = (json ?? {}) as ClaudeRecord;
    const parent = this.parent ?? (record.isSidechain ? this.parentOf(record) : undefined);
    const make = (said: Said, index = 0): Item[] => {
      const id = `${record.uuid ?? cursor}${index ? `-${index}` : ''}`;
      return said.text.trim() || said.images
        ? [{ id, ...said, turn: this.turn, cursor, ...(parent && { parent }) }]
        : [];
    };
    switch (record.type) {
      case 'user':
        return this.readUser(record, make);
      case 'assistant':
        return blocksOf(record.message?.content).flatMap((block, index) => {
          if (block.type === 'tool_use') return [this.begin(block, record.cwd ?? '', cursor, parent)];
          if (block.type === 'thinking') return make({ kind: 'thinking', text: block.thinking }, index);
          if (block.type !== 'text') return [];
          if (record.isApiErrorMessage) return make(notice(block.text, true), index);
          return record.message?.model === '<synthetic>' ? [] : make({ kind: 'assistant', text: block.text }, index);
        });
      case 'attachment': {
        // A prompt that joined a running turn has no other record.
        const { type, prompt, isMeta, content } = record.attachment ?? {};
        const context = type === 'hook_additional_context' && Array.isArray(content) ? content.map(textOf) : [];
        const message = context.find(unwrap);
        if (message) return make({ kind: 'user', text: message });
        if (type !== 'queued_command') return [];
        const said = { ...classify(joined(prompt), record.origin?.kind), ...imagesOf(prompt) };
        return [...this.notified(joined(prompt)), ...(isMeta ? [] : make(said))];
      }
      case 'system':
        if (record.subtype === 'bridge_status' && record.url?.startsWith('https://')) this.link = record.url;
        if (record.subtype === 'local_command') return make(notice(classify(textOf(record.content)).text));
        if (record.subtype !== 'compact_boundary' && record.subtype !== 'informational') return [];
        return make(notice(textOf(record.content), record.level === 'error'));
      case 'call-started':
        this.onOutcome?.(textOf(record.toolUseId), 'allowed');
        return [];
      case 'declined-call':
        this.onOutcome?.(textOf(record.call?.id), 'denied');
        return [];
      case 'custom-title':
      case 'ai-title':
        if (record.customTitle || !this.named) this.title = textOf(record.customTitle ?? record.aiTitle);
        this.named ||= Boolean(record.customTitle);
        return [];
      default:
        return [];
    }
  }

  /** Gives up on the calls that have no result, with `all` even on those that run in the background. */
  stopCalls(all = false): Item[] {
    const items = [...this.running.values()].filter(({ id }) => all || !this.background.has(id));
    for (const { id } of items) this.running.delete(id);
    return items.map(stopped);
  }

  /** A background subagent's call ends with the notification of its end. */
  private notified(text: string): Item[] {
    const item = text.startsWith('<task-notification>') && this.running.get(tag(text, 'tool-use-id'));
    if (!item || !item.tool) return [];
    this.running.delete(item.id);
    this.background.delete(item.id);
    const state = ({ completed: 'done', failed: 'failed' } as const)[tag(text, 'status')] ?? 'stopped';
    return [{ ...item, tool: { ...item.tool, state, output: tag(text, 'result') || tag(text, 'summary') } }];
  }

  private readUser(record: ClaudeRecord, make: (said: Said) => Item[]): Item[] {
    const results = blocksOf(record.message?.content).filter((block) => block.type === 'tool_result');
    if (results.length) return results.flatMap((block) => this.finish(block, record));
    if (record.isMeta || record.isCompactSummary || record.isSidechain) return [];
    const text = joined(record.message?.content);
    const said = { ...classify(text, record.origin?.kind), ...imagesOf(record.message?.content) };
    const ended = said.kind === 'user' ? this.stopCalls() : this.notified(text);
    this.turn = record.promptId ?? (said.kind === 'user' ? (record.uuid ?? '') : this.turn);
    return [...ended, ...make(said)];
  }

  private begin(call: Extract<Block, { type: 'tool_use' }>, cwd: string, cursor: string, parent?: string): Item {
    const { id, name, input = {} } = call;
    const diff = diffOf(name, input, cwd);
    const tool: Tool = { name, state: 'running', ...(diff ? { diff } : { input: inputOf(name, input) }) };
    const text = summaryOf(name, input, cwd);
    const item: Item = { id, kind: 'tool', text, turn: this.turn, cursor, tool, ...(parent && { parent }) };
    this.running.set(id, item);
    if (name === 'TodoWrite' && !parent && Array.isArray(input['todos'])) this.todos = input['todos'];
    if (name === 'Task') this.parents.set(textOf(input['prompt']), id);
    return item;
  }

  private finish(result: Extract<Block, { type: 'tool_result' }>, record: ClaudeRecord): Item[] {
    const output = stripVTControlCharacters(joined(result.content)).replace(/<\/?tool_use_error>/g, '');
    let state: Tool['state'] = result.is_error ? 'failed' : 'done';
    if (result.is_error && output.includes(INTERRUPTED)) state = 'stopped';
    else if (result.is_error && (record.toolDenialKind || REJECTED.test(output))) state = 'denied';
    this.onOutcome?.(result.tool_use_id, state === 'done' ? 'allowed' : state === 'denied' ? 'denied' : 'over');
    const item = this.running.get(result.tool_use_id);
    if (item && record.toolUseResult?.status === 'async_launched') return (this.background.add(item.id), []);
    this.running.delete(result.tool_use_id);
    if (!item?.tool) return [];
    const tool: Tool = { ...item.tool, state, output };
    const hunks = record.toolUseResult?.structuredPatch;
    if (tool.diff && hunks?.length) tool.diff = { path: tool.diff.path, patch: hunks.map(hunkText).join('\n') };
    return [{ ...item, tool, ...imagesOf(result.content) }];
  }

  private parentOf({ uuid, parentUuid, message }: ClaudeRecord): string {
    const parent = this.parents.get(parentUuid ?? joined(message?.content)) ?? 'subagent';
    if (uuid) this.parents.set(uuid, parent);
    return parent;
  }
}

const hunkText = ({ oldStart, oldLines, newStart, newLines, lines }: Hunk) =>
  [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, ...lines.filter((line) => line[0] !== '\\')].join('\n');
