import type { Request } from '../../protocol/overview';
import type { Tool } from '../../protocol/timeline';

export const GREETING = 'This is a scripted demo. It uses no model, runs no command and changes no file.';
export const HINT = 'Type anything, here or in the chat, to play it.';

export const THINKING = 'The greeting ignores its argument. I will fix that, and then run the tests.';
export const OPENING = 'Whatever you ask, this demo plays the same scene: it fixes a small bug in `greet.ts`.';

export const EDIT: Tool = {
  name: 'Edit',
  state: 'done',
  diff: {
    path: 'greet.ts',
    patch: [
      ' export function greet(name: string) {',
      "-  return 'Hello, world';",
      '+  return `Hello, ${name}`;',
      ' }',
    ].join('\n'),
  },
};

export const COMMAND = 'npm test';
export const OUTPUT = '✓ greets by name\n1 passed (scripted: nothing ran)';

export const APPROVAL: Omit<Request, 'id' | 'at'> = {
  kind: 'approval',
  title: 'Run a command',
  command: COMMAND,
  detail: 'Demo: nothing will really run.',
  state: 'open',
  options: [
    { id: 'allow', kind: 'allow', label: 'Allow' },
    { id: 'deny', kind: 'deny', label: 'Deny' },
  ],
};

export const ALLOWED = [
  '**Done.** That was a whole turn:',
  '',
  '- it showed in the terminal, the chat and on any paired phone',
  '- the first of them to answer the request decided it',
  '',
  'Start a session with a real agent to do this with your own code.',
].join('\n');

export const DENIED = 'You denied the command, so a real agent would now change course. Send anything to play again.';
