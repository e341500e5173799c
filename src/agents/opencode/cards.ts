import type { Answer } from '../../protocol/commands';
import type { Option } from '../../protocol/overview';
import { oneLine } from '../../protocol/text';
import { ALLOW, DENY, questionCard, textOf, type Shown } from '../calls';
import type { Asked, Part } from './records';
import { diffFrom, inputText } from './tools';

const TITLES: Record<string, string> = {
  bash: 'Run a command',
  edit: 'Edit a file',
  read: 'Read a file',
  external_directory: 'Work outside the project',
  doom_loop: 'Repeat the same call again',
};

/** What the user is shown for a request. `call` is the tool call that waits for it. */
export function cardOf(asked: Asked, call: Part | undefined, cwd: string): Shown {
  const { permission = '', patterns = [], always = [], metadata = {} } = asked;
  if (asked.questions) {
    const questions = asked.questions.map(({ question, header = '', multiple = false, options = [] }) => ({
      text: question,
      header,
      multiple,
      choices: options.map(({ label, description = '' }) => ({ label, description })),
    }));
    return questionCard(questions);
  }
  const rule = always.map((pattern) => `${permission}: ${pattern}, until OpenCode restarts`).join('\n');
  const saving: Option[] = rule ? [{ id: 'always', kind: 'always', label: 'Allow for this session', rule }] : [];
  const unified = textOf(metadata['diff']);
  const input = call?.state?.status === 'running' ? inputText(call.tool ?? '', call.state.input) : '';
  const subject = unified
    ? { diff: diffFrom(unified, textOf(metadata['filepath']), cwd) }
    : { command: textOf(metadata['command']) || input || patterns.join('\n') };
  const folder = permission === 'bash' && textOf(call?.state?.input?.['workdir']);
  const detail = permission === 'external_directory' ? patterns.join(', ') : folder && `It would run in ${folder}.`;
  const title = TITLES[permission] ?? oneLine(`Use ${permission}`);
  return { kind: 'approval', title, ...subject, ...(detail && { detail }), options: [ALLOW, ...saving, DENY] };
}

/** The path and the body of the call that gives this answer. */
export function replyOf({ id, questions }: Asked, { option, message, answers }: Answer): [string, object] {
  // A reason cannot go as the answer: any answer but "No" approves a plan.
  if (questions) return option === 'deny' ? [`/question/${id}/reject`, {}] : [`/question/${id}/reply`, { answers }];
  // With a message the model carries on. Without one the turn ends.
  const refusal = { reply: 'reject', message: message?.trim() || undefined };
  return [`/permission/${id}/reply`, option === 'deny' ? refusal : { reply: option === 'always' ? 'always' : 'once' }];
}
