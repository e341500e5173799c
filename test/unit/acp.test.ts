import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { permission } from '../../src/agents/acp/cards';
import { causeOf } from '../../src/agents/acp/errors';
import { geminiIsResuming } from '../../src/agents/acp/gemini';
import { failureOf } from '../../src/agents/acp/processes';
import { unknownEnd } from '../../src/agents/acp/replay';
import { Wire } from '../../src/agents/acp/wire';
import { ItemLog, readItemLog } from '../../src/agents/item-log';

/** Prompts are in small letters, answers in capitals, and `!` is an error. */
const items = (words) =>
  words.split(' ').map((text, id) => ({
    id: `${id}`,
    text,
    kind: text === '!' ? 'notice' : /[a-z]/.test(text) ? 'user' : 'assistant',
  }));

test.each([
  ['nothing new', 'a A', 'a A', ''],
  ['the same prompt again', 'a A', 'a A a B', 'a B'],
  ['a failed turn that the agent forgot, tried again', 'a A b !', 'a A b B', 'b B'],
  ['a failed turn that the agent kept', 'a A b !', 'a A b c C', 'c C'],
  ['a command that the agent does not store', 'a A /help H', 'a A b B', 'b B'],
  ['a compacted start', 'a A b B', 'summary S b B c C', 'c C'],
])('after a hand-over: %s', (_, known, replay, added) => {
  expect(
    unknownEnd(items(replay), items(known))
      .map(({ text }) => text)
      .join(' '),
  ).toBe(added);
});

test('allow and deny always exist, and neither saves a rule unannounced', () => {
  const options = ['allow_always', 'reject_always'].map((kind) => ({ kind, optionId: kind, name: 'Forever' }));
  const { card, reply } = permission({ options }, { toolCallId: 'c' }, 'item');
  expect(card.options.map(({ id, label }) => [id, label])).toEqual([
    ['allow', 'Allow always'],
    ['deny', 'Deny'],
    ['never', 'Deny: Forever'],
  ]);
  expect(reply({ option: 'deny' }).outcome).toEqual({ outcome: 'cancelled' });
});

test.each([
  ['{"error":{"code":400,"message":"No such model"}}', undefined],
  ['Internal error', { message: 'No such model' }],
  ['No such model', { code: 'provider.api_error' }],
])('the words in the error %s', (message, data) => {
  expect(causeOf(Object.assign(new Error(message), { data }))).toBe('No such model');
});

test('a handshake that never comes is given up', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const wire = new Wire({ input: new PassThrough(), output: new PassThrough() }, { label: 'Mute', args: [] });
  const greeted = wire.greet().catch(({ message }) => message);
  await vi.runAllTimersAsync();
  expect(await greeted).toContain('Mute did not answer "initialize" in 60 seconds');
});

test('the item log gives each item once, in its last state, across pages and past a torn line', () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-log-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const file = path.join(folder, 'items.jsonl');
  const log = new ItemLog(file, { timeline() {} });
  const call = log.put({ id: 'call', kind: 'tool', text: 'Run', tool: { name: 'Bash', state: 'running' } });
  fs.appendFileSync(file, '\n{"id":"to');
  const said = Array.from({ length: 100 }, (_, at) => log.put({ id: `${at}`, kind: 'user', text: '日本' }));
  const done = log.put({ ...call, tool: { name: 'Bash', state: 'done' } });
  const newest = readItemLog(file).page().items;
  const older = readItemLog(file).page(newest[0].cursor).items;
  expect([...older, ...newest]).toEqual([done, expect.objectContaining({ error: true }), ...said]);
});

test.each([
  ['', true],
  ['> Type your message', true],
  [`Gemini CLI v1${'\n'.repeat(20)}> Type your message`, true],
  ['Gemini CLI v1\n⠋ Resuming session...', true],
  ['Gemini CLI v1\n╭ Do you trust this folder?', false],
  ['Gemini CLI v1\n✦ Hello\n> Type your message', false],
  [`${'the end of a long answer\n'.repeat(30)}> Type your message`, false],
])("keys wait for Gemini's UI on screen %#", (screen, waits) => {
  expect(geminiIsResuming(screen)).toBe(waits);
});

test.each([
  ['beside a diff', { rawInput: { command: 'rm -r src' }, diff: { path: 'a', patch: '+a' } }],
  ['with its arguments apart', { rawInput: { command: 'rm', args: ['-r', 'src'] } }],
])('a card shows the whole of a command %s', (_, call) => {
  const { card } = permission({ options: [] }, { toolCallId: 'c', kind: 'execute', ...call }, 'item');
  expect(card.command).toMatch(/rm.*-r.*src/s);
});

test('a crash of a Node program is told by its cause, and not by its stack', () => {
  const { stderr } = spawnSync(process.execPath, ['-e', 'fs.readFileSync("no-such-file")'], { encoding: 'utf8' });
  expect(failureOf('It', { code: 1 }, stderr)).toMatch(/^It ended with code 1: "Error: ENOENT[^"]*no-such-file'"\./);
});
