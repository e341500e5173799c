import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Calls } from '../../src/bridge/push/calls';
import { alertsEveryPush, checkEndpoint } from '../../src/bridge/push/subscribers';
import { wordsFor } from '../../src/bridge/push/wording';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const approval = { id: 'r', kind: 'approval', state: 'open', title: 'Run a command', command: 'npm test' };
const working = { id: 's', name: 'api', status: 'working', since: 1, unread: false, requests: [] };
const asking = { ...working, status: 'needs-you', since: 2, requests: [approval] };
const finished = { ...working, status: 'idle', since: 3, unread: true };
const failed = { ...finished, status: 'failed', reason: 'It ran out of memory.' };
const desk = { active: true, chats: [], terminals: [] };
const window = {};

/** Each step is a session's state, the desk's presence, or milliseconds. Gives the keys of the calls that fell due. */
function play(...steps) {
  const due = new Set();
  const calls = new Calls({ due: (_, { key }) => due.add(key), ended() {} });
  for (const step of steps) {
    if (typeof step === 'number') vi.advanceTimersByTime(step);
    else if (step?.id) calls.update([step]);
    else calls.setPresence(window, step);
  }
  return [...due];
}

test.each([
  ['a request', [working, asking, 1000], ['r']],
  ['a finished turn', [working, finished, 1000], ['3']],
  ['a failure', [working, failed, 1000], ['3']],
  ['not a turn that was seen', [working, { ...finished, unread: false }, 1000], []],
  ['not a turn that the next follows at once', [working, finished, 100, { ...working, unread: true }, 1000], []],
  ['not old news when the host starts', [failed, { ...failed, name: 'renamed' }, 1000], []],
  ['not old news on a resume', [{ ...working, status: 'starting', unread: true }, finished, 1000], []],
  ['nothing while the user is at the desk', [desk, working, asking, 50_000], []],
  ['nothing that they answer there', [desk, working, asking, 50_000, working, undefined, 90_000], []],
  ['a request that they walk away from', [desk, working, asking, 5000, undefined], ['r']],
  ['a request that they leave unanswered', [desk, working, asking, 61_000], ['r']],
  ['a turn that finished as they left', [desk, working, finished, 5000, undefined], ['3']],
  ['not a turn that finished long before', [desk, working, finished, 61_000, undefined], []],
])('pushes %s', (_, steps, due) => expect(play(...steps)).toEqual(due));

test.each([
  [{}, 'r'],
  [{ command: 'x'.repeat(200) }, undefined],
  [{ command: '\u200b'.repeat(30) }, undefined],
  [{ command: 'ls\n\n\n\nrm x' }, undefined],
  [{ diff: { path: 'a', patch: '+a' } }, undefined],
  [{ kind: 'question' }, undefined],
  [{ state: 'terminal' }, undefined],
])('a preview of %j can answer %s', (changes, request) => {
  expect(wordsFor({ ...asking, requests: [{ ...approval, ...changes }] }, true).request).toBe(request);
});

test('only a preview tells more than the name', () => {
  expect(wordsFor(asking, false)).toEqual({ title: 'api needs you', body: 'Tap to answer.' });
  expect(wordsFor(failed, false)).toEqual({ title: 'api failed', body: 'Tap to open.' });
  expect(wordsFor(failed, true).body).toBe(failed.reason);
  expect(wordsFor({ ...asking, requests: [{ ...approval, command: 'a\u202eb' }] }, true).body).toContain('a‹U+202E›b');
});

test('an endpoint is a known service on its usual port', () => {
  const known = [
    'fcm.googleapis.com',
    'web.push.apple.com',
    'updates.push.services.mozilla.com',
    'a.notify.windows.com',
  ];
  expect(known.map((host) => alertsEveryPush(checkEndpoint(`https://${host}/x`, [])))).toEqual([
    false,
    true,
    false,
    false,
  ]);
  for (const host of ['fcm.googleapis.com.test', 'fcm.googleapis.com:8443', 'fcm.googleapis.com@other.test', '']) {
    expect(() => checkEndpoint(`https://${host}/x`, [])).toThrow(/not plain HTTPS|not a push service/);
  }
});
