import type { Diff } from '../../protocol/overview';
import { oneLine } from '../../protocol/text';
import type { Item, Tool } from '../../protocol/timeline';
import { patchOf } from '../diff';
import { stopped, type Translator } from '../transcript';

interface Step {
  step_index: number | string;
  source?: string;
  type: string;
  status?: string;
  content?: string;
  thinking?: string;
  tool_calls?: { name: string; args?: Record<string, unknown> }[];
  truncated_fields?: string[];
}

type Call = Item & { tool: Tool };
type Args = Record<string, unknown>;

/** Context that Antigravity gives the model by itself. */
const HIDDEN = new Set(['CHECKPOINT', 'SYSTEM_MESSAGE', 'EPHEMERAL_MESSAGE', 'CONVERSATION_HISTORY']);
/** The arguments that say most about a call, best first. */
const SUBJECTS = ['CommandLine', 'TargetFile', 'AbsolutePath', 'DirectoryPath', 'Query', 'Url', 'toolSummary'];
/** A prompt may itself hold the closing tag, so the last one counts. */
const REQUEST = /<USER_REQUEST>\n?(?:(.*)<\/USER_REQUEST>|(.*))/s;

export const isStep = (record: unknown): record is Step =>
  typeof record === 'object' && record !== null && 'step_index' in record && 'type' in record;

/** Argument values are often JSON inside a string. */
function unwrap(value: unknown): unknown {
  try {
    return typeof value === 'string' && /^["[{]/.test(value) ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

const textIn = (args: Args, name: string) => {
  const value = unwrap(args[name]);
  return typeof value === 'string' ? value : typeof args[name] === 'string' ? args[name] : '';
};

function diffOf(args: Args): Diff | undefined {
  const path = textIn(args, 'TargetFile');
  if ('CodeContent' in args) return { path, patch: patchOf('', textIn(args, 'CodeContent')) };
  if (!('ReplacementContent' in args)) return undefined;
  return { path, patch: patchOf(textIn(args, 'TargetContent'), textIn(args, 'ReplacementContent')) };
}

function callOf(name: string, args: Args): Pick<Call, 'text' | 'tool'> {
  const subject = SUBJECTS.map((key) => textIn(args, key)).find(Boolean) ?? '';
  const readable = Object.fromEntries(Object.entries(args).map(([key, value]) => [key, unwrap(value)]));
  const input = textIn(args, 'CommandLine') || JSON.stringify(readable, null, 2);
  const diff = diffOf(args);
  return { text: oneLine(`${name} ${subject}`, 200), tool: { name, state: 'running', input, ...(diff && { diff }) } };
}

function outcomeOf({ status, type }: Step, output: string): Tool['state'] {
  if (status === 'RUNNING') return 'running';
  // Only the first line is Antigravity's own. The rest is what the tool printed.
  const verdict = output.split('\n', 1).join();
  const failed = status === 'ERROR' || type === 'ERROR_MESSAGE';
  if (/\buser (declined|denied)/i.test(verdict)) return 'denied';
  return failed || /^(The )?command (failed with exit code|exited with code [1-9])/i.test(verdict) ? 'failed' : 'done';
}

/** Turns the steps of an Antigravity transcript into items. */
export class AntigravityTranslator implements Translator {
  /** The conversations of its subagents. */
  readonly subagents = new Set<string>();
  private turn = '';
  /** Calls have no ids: each takes the next result step. `step` is that one's index, while it says "running". */
  private open: { call: Call; step?: number }[] = [];

  get running(): Call[] {
    return this.open.map(({ call }) => call);
  }

  read(step: unknown, cursor: string): Item[] {
    if (!isStep(step) || HIDDEN.has(step.type)) return [];
    const id = `step-${step.step_index}`;
    const content = step.content?.trim() ?? '';
    const item = (kind: Item['kind'], text: string, suffix = ''): Item => {
      return { id: id + suffix, kind, text, turn: this.turn, cursor };
    };
    const cutShort = step.truncated_fields?.includes('content')
      ? [item('notice', 'Antigravity stored only a part of the message above.', '-cut')]
      : [];
    if (step.type === 'USER_INPUT') {
      const ended = this.stopCalls();
      const [, whole, cut] = REQUEST.exec(content) ?? [];
      const text = (whole ?? cut)?.trim();
      this.turn = id;
      return text ? [...ended, item('user', text), ...cutShort] : ended;
    }
    if (step.type === 'PLANNER_RESPONSE') {
      const thinking = step.thinking?.trim();
      const calls = (step.tool_calls ?? []).map(({ name, args = {} }, index) => ({
        ...item('tool', '', `-${index}`),
        ...callOf(name, args),
      }));
      const unanswered = this.open.filter((each) => each.step === undefined);
      this.open = [...this.open.filter((each) => each.step !== undefined), ...calls.map((call) => ({ call }))];
      return [
        ...unanswered.filter(({ call }) => !call.id.startsWith(`${id}-`)).map(({ call }) => stopped(call)),
        ...(thinking ? [item('thinking', thinking, '-thinking')] : []),
        ...(content ? [item('assistant', content), ...cutShort] : []),
        ...calls,
      ];
    }
    if (step.source === 'MODEL') return this.result(step, content);
    if (step.type === 'ERROR_MESSAGE') {
      return [...this.result(step, content), { ...item('notice', content || 'The model failed.'), error: true }];
    }
    return content ? [item('notice', `A step of a kind that Baton does not know (${oneLine(step.type, 40)}).`)] : [];
  }

  /** Gives the calls that will now never end, as stopped. */
  stopCalls(): Item[] {
    return this.open.splice(0).map(({ call }) => stopped(call));
  }

  private result(step: Step, content: string): Item[] {
    if (step.type === 'INVOKE_SUBAGENT' || step.type === 'GENERIC') {
      for (const [, id = ''] of content.matchAll(/"conversationId":\s*"([\w-]+)"/g)) this.subagents.add(id);
    }
    const index = Number(step.step_index);
    const waiting = this.open.find((each) => each.step === index) ?? this.open.find((each) => each.step === undefined);
    if (!waiting) return [];
    const output = content.replace(/^((Created|Completed) At: .*\n?)+\s*/, '').replace(/^\t{3,4}/gm, '');
    const state = outcomeOf(step, output);
    waiting.call = { ...waiting.call, tool: { ...waiting.call.tool, state, output } };
    waiting.step = index;
    if (state !== 'running') this.open = this.open.filter((each) => each !== waiting);
    return [waiting.call];
  }
}
