import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inert } from '../../src/editor/inert';
import { requestMessage } from '../../src/editor/request-message';
import type { Request } from '../../src/protocol/overview';

/** Anything that VS Code could take for a link. */
const LINK = /\[([^\]]+)\]\(([^)\s]+)[^)]*\)/g;
const labels = (message: string) => Array.from(message.matchAll(LINK), ([, label]) => label);
const seen = (message: string) => message.replaceAll('\u200b', '');

const approval: Request = { id: 'r', kind: 'approval', title: 'Run a command', at: 0, options: [], state: 'open' };
const message = (request: Partial<Request>, name = 'api') =>
  requestMessage({ id: 's', name }, { ...approval, ...request });

test.each(['npm test', 'echo $(reboot)', '[ -f a ] && ls', 'echo [x](command:workbench.action.quit)'])(
  'a notification offers Allow beside the whole of `%s`',
  (command) => {
    expect(labels(message({ command }))).toEqual(['Allow', 'Deny', 'Show']);
    expect(seen(message({ command }))).toContain(`“${command}”`);
  },
);

test.each<[string, Partial<Request>]>([
  ['a second line', { command: 'ls\nrm -r src' }],
  ['spaces that would be folded', { command: 'rm "a  b"' }],
  ['a tab', { command: 'rm a\tb' }],
  ['a long command', { command: `echo ${'x'.repeat(300)}` }],
  ['an open bracket', { command: 'echo [Dismiss' }],
  ['a reason that does not fit', { command: 'ls', detail: 'x'.repeat(300) }],
  ['an edit', { diff: { path: 'a.txt', patch: '+a' } }],
  ['a plan', { kind: 'plan', plan: '# Plan' }],
  ['a request that only the terminal can answer', { command: 'ls', state: 'terminal' }],
])('a notification offers no Allow for %s', (_, request) => {
  expect(labels(message(request))).toEqual(['Review']);
});

test('a notification spells out hidden characters, and gives the warning that the card gives', () => {
  const text = message({ command: 'ls \u202egpj.sh', detail: 'It would run outside the sandbox.' });
  expect(text).toContain('“ls ‹U+202E›gpj.sh” (It would run outside the sandbox.)');
});

test('no text adds a link or an icon, or changes the label of an action', () => {
  const piece = fc.constantFrom('[', ']', '(', ')', '$', '$(x)', '\\', 'a', ' ', '\n', '](command:x)', '\u202e');
  const text = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(text, text, text, text, (name, title, command, detail) => {
      const shown = message({ title, command, detail }, name);
      expect(['Allow Deny Show', 'Review']).toContain(labels(shown).join(' '));
      expect(shown + inert(name)).not.toContain('$(');
    }),
    { seed: 1, numRuns: 2000 },
  );
});
