import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { timeOf } from '../../src/cli/prompts';
import { useAgent } from '../rig/agent';
import { watchSession } from '../rig/session';

const rig = useAgent('claude');
const baton = (...args) => rig.box.baton(...args);
const started = async (...args) => watchSession(rig.client, (await baton(...args, '--json')).id);

test('a conversation is started with choices, changed, found in the history, shown and resumed', async () => {
  const claude = await started('run', 'claude', '--model', 'sonnet', '--plan');
  fs.writeFileSync(path.join(rig.box.project, 'notes.txt'), 'notes');
  await baton('send', claude.id, '--file', 'notes.txt', 'a needle');
  await claude.said('notes.txt');
  expect(rig.box.model.requests[0].model).toContain('sonnet');
  expect(await baton('show', claude.id)).toMatch(/\(claude, idle, Plan\)/);
  await baton('set', claude.id, 'mode', 'acceptEdits');
  expect(await baton('set', claude.id)).toMatch(/mode +acceptEdits +default, /);

  const [, prompt] = /baton cancel \w+ (\w+)/.exec(await baton('send', claude.id, '--at', '2h', 'later'));
  expect(await baton('show', claude.id)).toMatch(new RegExp(`\\[${prompt} at .*\\] later`));
  await baton('cancel', claude.id, prompt);
  expect(await rig.box.exec(['cancel', claude.id, prompt])).toMatchObject({ code: 1 });
  await baton('remove', claude.id);

  const [past, ...others] = await baton('history', 'NEEDLE', '--cwd', '.', '--json');
  expect([past, others]).toMatchObject([{ agent: 'claude', cwd: rig.box.project }, []]);
  expect(await baton('history')).toContain(past.id);
  const shown = await baton('show', past.id, '--all', '--json');
  expect(shown.items.map(({ kind }) => kind)).toEqual(['user', 'assistant']);
  const resumed = await started('resume', past.id);
  await resumed.until(() => resumed.items.length);
  expect(resumed.items.map(({ id }) => id)).toEqual(shown.items.map(({ id }) => id));
  expect((await rig.box.exec(['show', 'no-such-conversation-anywhere'])).stderr).toContain('baton history');
});

test('install shows its command first, and fails as that does', async () => {
  const npm = (script) => fs.writeFileSync(path.join(rig.box.bin, 'npm'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  npm('echo "added $3"');
  expect(await rig.box.exec(['install', 'claude'])).toEqual({
    code: 0,
    stderr: 'Running: npm install -g @anthropic-ai/claude-code\n',
    stdout: 'added @anthropic-ai/claude-code\nInstalled Claude Code.\n',
  });
  npm('echo EACCES; exit 243');
  expect(await rig.box.exec(['install', 'claude'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('EACCES'),
  });
  expect((await rig.box.exec(['install', 'demo'])).stderr).toContain('knows no command');
});

test("hooks are installed for one project, in a file that is the user's alone", async () => {
  const file = path.join(rig.box.project, '.claude/settings.local.json');
  expect((await baton('hooks', 'install', '--project', '--json')).files).toContain(file);
  expect(fs.readFileSync(file, 'utf8')).toContain(rig.box.paths.launcher);
  await baton('hooks', 'uninstall', '--project');
  expect(JSON.parse(fs.readFileSync(file, 'utf8'))).toEqual({});
});

describe('a time to send at', () => {
  const now = new Date(2030, 0, 31, 12, 0).getTime();
  const at = (text) => new Date(timeOf(text, { halted: { resetsAt: now + 1 } }, now));
  test.each([
    ['Reset', new Date(now + 1)],
    ['90m', new Date(2030, 0, 31, 13, 30)],
    ['18:30', new Date(2030, 0, 31, 18, 30)],
    ['9:05', new Date(2030, 1, 1, 9, 5)],
    ['2030-02-03 04:05', new Date(2030, 1, 3, 4, 5)],
  ])('%s', (text, expected) => expect(at(text)).toEqual(expected));
  test.each(['01/02/2031', '25:00', '2020-01-01T00:00', '5'])('%s is refused', (text) => {
    expect(() => at(text)).toThrow('--at takes');
  });
});
