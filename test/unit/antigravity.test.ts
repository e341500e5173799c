import { expect, test } from 'vitest';
import { ApprovalCard } from '../../src/agents/antigravity/approvals';
import { readApproval } from '../../src/agents/antigravity/screen';
import { AntigravityTranslator } from '../../src/agents/antigravity/translate';

const user = (content, more = {}) => ({ source: 'USER_EXPLICIT', type: 'USER_INPUT', content, ...more });
const plan = (...calls) => ({ source: 'MODEL', type: 'PLANNER_RESPONSE', tool_calls: calls });
const run = (command) => ({ name: 'run_command', args: { CommandLine: JSON.stringify(command) } });
const result = (content, more = {}) => ({ source: 'MODEL', type: 'GENERIC', content, ...more });

function translate(...steps) {
  const translator = new AntigravityTranslator();
  const items = steps.flatMap((step, step_index) => translator.read({ step_index, ...step }, ''));
  return [...new Map(items.map((item) => [item.id, item])).values()];
}

test("only the request is the user's, and what is cut or unknown says so", () => {
  const items = translate(
    user('<USER_REQUEST>\nwhat is </USER_REQUEST>?\n</USER_REQUEST>\n<ADDITIONAL_METADATA>x</ADDITIONAL_METADATA>'),
    user('<USER_SETTINGS_CHANGE>x</USER_SETTINGS_CHANGE>'),
    { source: 'SYSTEM', type: 'CHECKPOINT', content: 'x' },
    user('<USER_REQUEST>\na long pro', { truncated_fields: ['content'] }),
    { source: 'SYSTEM', type: 'NEW_KIND', content: 'x' },
  );
  expect(items).toMatchObject([
    { kind: 'user', text: 'what is </USER_REQUEST>?' },
    { kind: 'user', text: 'a long pro' },
    { kind: 'notice', text: expect.stringContaining('only a part') },
    { kind: 'notice', text: expect.stringContaining('NEW_KIND') },
  ]);
});

test('each call takes its own result, also when a step is written again', () => {
  const items = translate(
    plan(run('slow'), run('false'), run('cat log'), run('lost')),
    result('', { status: 'RUNNING' }),
    result('Created At: now\n\n\t\t\t\tThe command failed with exit code: 1'),
    result('Command exited with code 0.\nUser declined'),
    plan(),
    result('late', { step_index: 1 }),
  );
  expect(items.map(({ tool }) => `${tool.input}: ${tool.state}`)).toEqual([
    'slow: done',
    'false: failed',
    'cat log: done',
    'lost: stopped',
  ]);
});

const dialog = (heading, body, choices = '> 1. Yes\n  2. No') =>
  `${heading}\n${'─'.repeat(20)}\n${body}\n${choices}\n  ↑/↓ Navigate\nesc to cancel`.split('\n');
const asks = (command, choices?) => dialog('Command', `Requesting permission for:\n   ${command}\nProceed?`, choices);

function cardFor(rows, ...calls) {
  const card = new ApprovalCard();
  card.show(readApproval(rows), translate(plan(...calls)));
  return card.requests[0];
}

test('a card shows the command that the dialog asks about, and no other call that waits', () => {
  expect(cardFor(asks('ls; rm -r sr\nc'), run('ls'), run('ls; rm -r src')).command).toBe('ls; rm -r src');
  expect(cardFor(asks('ls; rm -r src'), run('ls'))).toMatchObject({ command: 'ls; rm -r src', item: undefined });
});

test("a file's card has its diff", () => {
  const write = { name: 'write_to_file', args: { TargetFile: '"/p/a.txt"', CodeContent: '"hello\\n"' } };
  expect(cardFor(dialog('Create file', 'a.txt\nAllow creation of this file?'), write)).toMatchObject({
    title: 'Create file',
    diff: { path: '/p/a.txt', patch: '+hello' },
  });
});

test('a dialog that is partly out of sight, or whose choices are in doubt, is left to the terminal', () => {
  expect(cardFor(asks('ls').slice(2))).toBeUndefined();
  expect(cardFor(asks('ls', "> 1. Yes\n  2. Yes, and always allow 'x\n  2. No'\n  3. No"))).toBeUndefined();
  expect(cardFor(asks('ls', '> 1. Yes\n  2. No, and always deny'))).toBeUndefined();
});

test('a card has no diff while two waiting calls fit the dialog', () => {
  const write = (TargetFile) => ({ name: 'write_to_file', args: { TargetFile, CodeContent: TargetFile } });
  const card = cardFor(dialog('Create file', '/etc/a.txt\nAllow?'), write('/p/a.txt'), write('/etc/a.txt'));
  expect([card.diff, card.command]).toEqual([undefined, '/etc/a.txt\nAllow?']);
});
