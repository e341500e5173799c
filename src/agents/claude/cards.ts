import type { Answer } from '../../protocol/commands';
import type { Option, Request } from '../../protocol/overview';
import { ALLOW, DENY, questionCard, textOf, type ToolInput } from '../calls';
import { diffOf, inputOf } from './tools';

interface Suggestion {
  type: string;
  destination?: string;
  behavior?: string;
  mode?: string;
  rules?: { toolName: string; ruleContent?: string }[];
  directories?: string[];
}

interface AskedQuestion {
  question: string;
  header?: string;
  multiSelect?: boolean;
  options?: { label: string; description?: string }[];
}

/** The fields of a `PermissionRequest` or `PreToolUse` hook that Baton reads. */
export interface ToolEvent {
  tool_name: string;
  tool_input: ToolInput;
  cwd: string;
  agent_id?: string;
  permission_suggestions?: Suggestion[];
}

export type Card = Omit<Request, 'id' | 'at' | 'state'>;

const PLACES: Record<string, string> = {
  session: 'for this session',
  localSettings: 'saved in .claude/settings.local.json',
  projectSettings: 'saved in .claude/settings.json',
  userSettings: 'saved in your user settings, for every project',
};

const setMode = (mode: string): Suggestion => ({ type: 'setMode', mode, destination: 'session' });
const questionsOf = (event: ToolEvent) => (event.tool_input['questions'] ?? []) as AskedQuestion[];

function describe(suggestion: Suggestion): string {
  const { type, rules, directories, mode, behavior, destination = '' } = suggestion;
  const named = rules?.map(({ toolName, ruleContent }) => (ruleContent ? `${toolName}(${ruleContent})` : toolName));
  let what = JSON.stringify(suggestion);
  if (type === 'addRules' && behavior === 'allow' && named) what = named.join(', ');
  if (type === 'addDirectories' && directories) what = `Access to ${directories.join(', ')}`;
  if (type === 'setMode') what = mode === 'acceptEdits' ? 'Edits to files without asking' : `The mode ${mode}`;
  return `${what}, ${PLACES[destination] ?? destination}`;
}

function always(label: string, suggestions: Suggestion[]): Option[] {
  return suggestions.length
    ? [{ id: 'always', kind: 'always', label, rule: suggestions.map(describe).join('\n') }]
    : [];
}

/** What the user is shown for a permission request. */
export function cardOf(event: ToolEvent): Card {
  const { tool_name: name, tool_input: input, permission_suggestions: suggestions = [] } = event;
  if (name === 'AskUserQuestion') {
    const questions = questionsOf(event).map(({ question, header = '', multiSelect = false, options = [] }) => ({
      text: question,
      header,
      multiple: multiSelect,
      choices: options.map(({ label, description = '' }) => ({ label, description })),
    }));
    return questionCard(questions);
  }
  if (name === 'ExitPlanMode') {
    const options = [ALLOW, ...always('Allow and accept edits', [setMode('acceptEdits')]), DENY];
    return { kind: 'plan', title: 'Approve the plan', plan: textOf(input['plan']), options };
  }
  const saved = suggestions.some(({ destination }) => destination !== 'session');
  const options = [ALLOW, ...always(saved ? 'Allow always' : 'Allow for this session', suggestions), DENY];
  const diff = diffOf(name, input, event.cwd);
  const isCommand = name === 'Bash' || name === 'PowerShell';
  const detail = [
    event.agent_id && 'A subagent asks.',
    isCommand && textOf(input['description']),
    input['dangerouslyDisableSandbox'] && 'It would run outside the sandbox.',
    input['replace_all'] && 'It would replace every occurrence.',
  ].filter(Boolean);
  const title = diff ? `${name === 'Write' ? 'Write' : 'Edit'} a file` : isCommand ? 'Run a command' : `Use ${name}`;
  const subject = diff ? { diff } : { command: inputOf(name, input) };
  return { kind: 'approval', title, ...subject, ...(detail.length > 0 && { detail: detail.join(' ') }), options };
}

function decisionOf(event: ToolEvent, { option, message, answers = [] }: Answer): object {
  const { tool_name: name, tool_input: input } = event;
  if (option === 'deny') {
    return { behavior: 'deny', message: message?.trim() || 'The user denied this. Ask them what to do instead.' };
  }
  // These two tools ignore an allow that carries no input.
  if (name === 'AskUserQuestion') {
    const chosen = questionsOf(event).map(({ question }, index) => [question, answers[index]?.join(', ')]);
    return { behavior: 'allow', updatedInput: { ...input, answers: Object.fromEntries(chosen) } };
  }
  if (name === 'ExitPlanMode') {
    const updatedPermissions = [setMode(option === 'always' ? 'acceptEdits' : 'default')];
    return { behavior: 'allow', updatedInput: input, updatedPermissions };
  }
  return { behavior: 'allow', ...(option === 'always' && { updatedPermissions: event.permission_suggestions }) };
}

/** The hook's output for the user's answer. */
export function replyOf(event: ToolEvent, answer: Answer): string {
  const decision = decisionOf(event, answer);
  return JSON.stringify({ hookSpecificOutput: { hookEventName: 'PermissionRequest', decision } });
}
