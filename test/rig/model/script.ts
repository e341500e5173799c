// What the scripted model replies, whatever the agent. The newest prompt picks the reply:
//   mock:say TEXT      TEXT, with \n for a newline     mock:think         thinking, then text
//   mock:gate NAME     a line, a wait for `release(NAME)`, and one more line
//   mock:hang          nothing until interrupted       mock:error STATUS  an API error
//   mock:limit SECS    a usage limit that resets in so many seconds, or in an hour
//   mock:bash A ;; B   a shell call for each command   mock:tool NAME {…} any tool call
//   mock:write FILE    writes hello and world          mock:edit FILE     reads, then changes hello to goodbye
//   mock:ask           two questions                   mock:plan          writes a plan, then asks to leave plan mode
//   mock:todo          a list of three to-dos          mock:agent PROMPT  a subagent with that prompt
//   anything else      "You said: " and the prompt, then " [images: N]" if it had any
// After tool calls it replies "Tool finished: " or "Tool failed: " and each result.
import { resolve } from 'node:path';
import type { Call, Message, ModelRequest, Reply, Result } from './api';
import { toolbox } from './tools';

export type Outcome = (Reply & { gate?: string }) | { status: number } | { limit: number } | 'hang';

export interface Turn {
  prompt: string;
  images: string[];
  results: Result[];
}

/** Text that agents add to the user's messages by themselves: whole parts, and elements within a part. */
const INJECTED_PART =
  /^\s*(<system-reminder>|<local-command|<command-|<user_info>|<\/?image\b|\[Request interrupted|\[Image: |# AGENTS\.md)/;
const INJECTED_ELEMENT =
  /\s*<(system[-_]reminder|reminder|current_datetime|(?:environment|session)_context|turn_aborted|subagent_notification)>.*?<\/\1>\s*/gs;
const WORKING_FOLDER =
  /working directory: (.+)|<cwd>(.+)<\/cwd>|Workspace Path: (.+)|working directory is `(.+?)`|Workspace Directories:\S*\s+- (.+)/i;

const ownWords = (text: string) =>
  INJECTED_PART.test(text) ? '' : text.replace(INJECTED_ELEMENT, '').replace(/^<user_query>\n|\n<\/user_query>$/g, '');

/** The newest prompt with its images, and the tool results that came after it. */
export function currentTurn(messages: Message[]): Turn {
  const turn: Turn = { prompt: '', images: [], results: [] };
  for (const { role, texts, images = [], results = [] } of messages.toReversed()) {
    if (role === 'assistant' && !turn.results.length) break;
    if (role !== 'user') continue;
    turn.images.unshift(...images);
    turn.prompt = texts.map(ownWords).findLast(Boolean) ?? '';
    if (turn.prompt) break;
    turn.results.unshift(...results);
  }
  return turn;
}

export function script(request: ModelRequest, turn: Turn): Outcome {
  const outcome = play(request, turn);
  // Gemini's subagents give their answer through a tool.
  const done = request.tools.find(({ name }) => name === 'complete_task');
  if (!done || typeof outcome !== 'object' || !('text' in outcome) || outcome.calls) return outcome;
  return { ...outcome, calls: [{ name: done.name, input: { result: { response: outcome.text } } }] };
}

function play({ tools, messages }: ModelRequest, { prompt, images, results }: Turn): Outcome {
  const [, keyword, arg = ''] = /^(?!<).*?mock:(\w+) *(.*)/s.exec(prompt.trim()) ?? [];
  const context = messages.flatMap(({ texts }) => texts).join('\n');
  const file = resolve(WORKING_FOLDER.exec(context)?.slice(1).find(Boolean) ?? '.', arg || 'hello.txt');
  const use = toolbox(tools, context);

  const report = () => {
    const lines = results.map(({ failed, text }) => `Tool ${failed ? 'failed' : 'finished'}: ${text}`.slice(0, 400));
    return { text: lines.join('\n\n') };
  };
  /** Makes the next round of calls, until all are made or one has failed. */
  const work = (rounds: Call[][], text?: string) => {
    const calls = rounds.find((_, index) => rounds.slice(0, index).flat().length === results.length);
    return calls && !results.some(({ failed }) => failed) ? { text, calls } : report();
  };
  const inTurn = (...calls: Call[]) => work(calls.map((call) => [call]));

  switch (keyword) {
    case 'bash':
      return work([arg.split(' ;; ').map(use.bash)], 'Running a command.');
    case 'tool':
      return inTurn(use.any(arg.split(' ', 1).join(), JSON.parse(/\{.*/s.exec(arg)?.[0] ?? '{}')));
    case 'write':
      return inTurn(use.write(file, 'hello\nworld\n'));
    case 'edit':
      return inTurn(...use.edit(file, 'hello', 'goodbye'));
    case 'ask':
      return inTurn(use.ask());
    case 'plan': {
      if (results.length > 1) return report();
      const planFile = context.match(/[^\s`]+[\\/]plans[\\/][\w-]+\.md/g)?.at(-1) ?? '';
      return inTurn(use.write(planFile, '# Plan\n\n1. Write it\n2. Test it\n'), use.leavePlan());
    }
    case 'todo':
      return work(use.todo());
    case 'agent':
      return inTurn(use.agent(arg));
  }
  if (results.length) return report();
  switch (keyword) {
    case 'say':
      return { text: arg.replaceAll('\\n', '\n') };
    case 'think':
      return { thinking: 'Weighing the options.', text: 'Thought it over.' };
    case 'gate':
      return { text: 'Before the gate.\nAfter the gate.', gate: arg };
    case 'hang':
      return 'hang';
    case 'error':
      return { status: Number(arg) || 400 };
    case 'limit':
      return { limit: Number(arg) || 3600 };
    default:
      return { text: `You said: ${prompt.slice(0, 200)}${images.length ? ` [images: ${images.length}]` : ''}` };
  }
}
