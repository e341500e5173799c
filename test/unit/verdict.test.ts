import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { patchOf } from '../../src/agents/diff';
import { Calls } from '../../src/bridge/push/calls';
import { wordsFor } from '../../src/bridge/push/wording';
import { sidesOf } from '../../src/editor/desk/proposal';
import { fenced, verdictText } from '../../src/protocol/verdict';
import { newErrors } from '../../src/sessions/desk/errors';
import { readVerdicts } from '../../src/sessions/desk/verdicts';
import { Journal } from '../../src/sessions/journal';
import { fileIn } from '../../webview/ui/file-names';

const fault = (line, text, message = 'Wrong') => ({ path: 'a', line, text, message, source: 'ts' });
const seen = (...faults) => ({ looked: ['a'], faults });
const unseen = { looked: [], faults: [] };

test.each([
  ['an old error that moved and was indented', seen(fault(1, 'x')), [fault(9, '  x')], ['x'], []],
  ['one whose message names a line', seen(fault(2, 'x', 'See line 1')), [fault(3, 'x', 'See line 2')], ['x'], []],
  ['a second error like an old one', seen(fault(1, 'x')), [fault(1, 'x'), fault(2, 'x')], ['x'], ['2']],
  ['an error on a line that the turn wrote', undefined, [fault(1, 'y')], ['x'], ['1']],
  ['that, though the editor saw it before the turn began', seen(fault(1, 'y')), [fault(1, 'y')], ['x'], ['1']],
  ['an old line of a file that was clean', seen(), [fault(1, 'x')], ['x'], ['1']],
  ['an old line of a file that nothing had checked', unseen, [fault(1, 'x'), fault(2, 'y')], ['x'], ['2', '1?']],
  ['an unchanged file that was clean', seen(), [fault(1, 'x')], undefined, ['1']],
  ['an unchanged file, with the editor opened since', undefined, [fault(1, 'x')], undefined, ['1?']],
])('judges %s', (_, before, faults, lines, expected) => {
  const errors = newErrors(before, seen(...faults), new Map(lines ? [['a', new Set(lines)]] : []));
  expect(errors.map(({ line, unsure }) => `${line}${unsure ? '?' : ''}`)).toEqual(expected);
});

const verdict = { turn: 't', after: 't', files: 2, checked: 0, unchecked: 2, fresh: 0, unsure: 0, errors: [] };

test.each([
  [{}, 'not checked'],
  [{ unchecked: 0 }, 'not checked'],
  [{ checked: 2, unchecked: 0 }, 'no new errors'],
  [{ checked: 1, unchecked: 1 }, 'no new errors in 1 file, 1 file not checked'],
  [{ checked: 2, unchecked: 0, unsure: 1 }, '1 error that may be older'],
  [{ fresh: 2, test: { state: 'failed' } }, '2 new errors, 2 files not checked · tests failed'],
])('%j reads "%s"', (values, text) => expect(verdictText({ ...verdict, ...values })).toBe(`2 files changed · ${text}`));

test('the journal gives the last state of each verdict, and none that an earlier host left under way', () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-verdicts-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const journal = new Journal(folder, expect.unreachable);
  journal.verdicts.append({ revision: 1, verdict: { ...verdict, checking: true } });
  journal.verdicts.append({ revision: 2, verdict: { ...verdict, fresh: 1, test: { state: 'running' } } });
  fs.appendFileSync(path.join(folder, 'verdicts.jsonl'), '\r\n\r\n{"revision":3,"verd');
  journal.verdicts.append({ revision: 4, verdict: { ...verdict, turn: 'u', checking: true } });
  const read = (since, started) => readVerdicts(journal, since, started).map((each) => verdictText(each).slice(18));
  expect(read(0, 0)).toEqual(['1 new error, 2 files not checked · tests running…', 'checking…']);
  expect(read(2, 0)).toEqual(['checking…']);
  expect(read(0, 4)).toEqual(['1 new error, 2 files not checked · tests not run', 'not checked']);
});

test('a push waits for the verdict, but not for long, and comes again if it turns bad', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const bodies = [];
  const calls = new Calls({ due: (session) => bodies.push(wordsFor(session, true).body), ended() {} });
  const at = (since, status, verdict, ms) => {
    calls.update([{ id: 's', since, status, unread: true, requests: [], activity: 'Done.', verdict }]);
    vi.advanceTimersByTime(ms);
    return bodies.splice(0);
  };
  at(1, 'working', { text: '', pending: true }, 1000);
  expect(at(2, 'idle', { text: 'checking', pending: true }, 5000)).toEqual([]);
  expect(at(2, 'idle', { text: 'fine' }, 500)).toEqual(['fine — Done.']);
  at(3, 'working', { text: '', pending: true }, 1000);
  expect(at(4, 'idle', { text: 'running', pending: true }, 100_000)).toEqual(['running — Done.']);
  expect(at(4, 'idle', { text: 'failed', bad: true }, 500)).toEqual(['failed — Done.']);
  expect(wordsFor({ requests: [], verdict: { text: 'failed' } }, false).body).toBe('Tap to open.');
});

test.each([
  ['a part of a line', 'say hello\nend\n', ['hello', '$& bye'], 'say $& bye\nend\n'],
  ['a file with CRLF and a BOM', '\ufeffa\r\nb\r\nc\r\n', ['a\nb', 'a\nß'], 'a\nß\nc\n'],
  ['a line that goes', 'a\nb\nc\n', ['b\n', ''], 'a\nc\n'],
  ['a new file', undefined, ['', 'a\n'], 'a\n'],
  ['a file that is replaced', 'old\n', ['', 'a\n'], 'a\n'],
])('a pending edit shows whole: %s', (_, file, [old, fresh], after) => {
  expect(sidesOf(patchOf(old, fresh), file)).toMatchObject({ after, whole: true });
});

test.each(['a\na\n', 'other\n', undefined])('an edit with no one place in %j shows as an excerpt', (file) => {
  expect(sidesOf('-a\n+b', file)).toEqual({ before: 'a', after: 'b', whole: false });
});

test('file names are told from other code', () => {
  const names = ['src/a.ts:12:3', 'a.py#L7-L9', '/my app/x.zig', 'C:\\x\\a.cs:4', 'größe.ts'];
  expect(names.map(fileIn).map(({ path, line }) => `${path} ${line ?? ''}`.trim())).toEqual([
    'src/a.ts 12',
    'a.py 7',
    '/my app/x.zig',
    'C:\\x\\a.cs 4',
    'größe.ts',
  ]);
  expect(['console.log', '1.2.3', 'node a.js', 'command:a.js', 'https://x.test/a.js', '*.ts'].filter(fileIn)).toEqual(
    [],
  );
});

test('quoted text cannot close its fence', () => expect(fenced('```\nx', 'md')).toBe('````md\n```\nx\n````'));
