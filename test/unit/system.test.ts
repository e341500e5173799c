import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { execFileSync } from 'node:child_process';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { watchFile } from '../../src/system/watch';
import { oneLine, reveal } from '../../src/protocol/text';
import { getSetting, readConfig, setSetting } from '../../src/system/config';
import { loginEnv } from '../../src/system/environment';
import { branchOf } from '../../src/workspace/branch';

const root = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-system-'));
const config = path.join(root, 'config.json');
afterAll(() => fs.rmSync(root, { recursive: true }));

test('a config with a BOM and CRLF reads as a clean one, and a bad one names its fault but no secret', () => {
  fs.writeFileSync(config, '\ufeff{\r\n "deviceExpiryDays": 7\r\n}\r\n');
  expect(readConfig(config).deviceExpiryDays).toBe(7);
  fs.writeFileSync(config, '{"DeviceExpiryDays": 7}');
  expect(() => readConfig(config)).toThrow('DeviceExpiryDays: There is no such setting');
  fs.writeFileSync(config, '{"version": "1"}');
  expect(() => readConfig(config)).toThrow('version: It must be a number.');
  fs.writeFileSync(config, '// Mine\n{}');
  expect(() => readConfig(config)).toThrow('no comments');
  fs.writeFileSync(config, '{"env": {"KEY": hunter2}}');
  expect(() => setSetting(config, 'deviceExpiryDays', 1)).toThrow(/^(?!.*hunter2).*not valid JSON/);
  expect(fs.readFileSync(config, 'utf8')).toContain('hunter2');
});

test('a setting is checked before it is stored, and null restores its default', () => {
  fs.writeFileSync(config, '');
  setSetting(config, 'agents.claude.args', ['--verbose']);
  setSetting(config, 'deviceExpiryDays', 3);
  for (const [key, value, complaint] of [
    ['deviceExpiryDays', 'soon', 'The setting was not changed: deviceExpiryDays: It must be a number.'],
    ['maxSessions', 0, 'at least 1.'],
    ['maxSessions', 1.5, 'a whole number.'],
    ['keepAwake', 'yes', 'one of shared, working, never.'],
    ['agentMessages', 'no', 'true or false.'],
    ['agents.claude.args', '--key=hunter2', /a list, such as \["one", "two"\]\.$/],
    ['agents.claude', 3, 'agents.claude: It must be an object.'],
    ['profiles.work.args', [], 'profiles.work.agent: It is missing.'],
  ]) {
    expect(() => setSetting(config, key, value)).toThrow(complaint);
  }
  setSetting(config, 'deviceExpiryDays', null);
  expect(getSetting(readConfig(config), 'deviceExpiryDays')).toBe(30);
  expect(getSetting(readConfig(config), 'agents.claude.args')).toEqual(['--verbose']);
});

test('a profile that hangs is given up, with where Baton looked', async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('HOME', root).stubEnv('SHELL', '/bin/bash');
  fs.writeFileSync(path.join(root, '.profile'), "echo banner; export TWO='a=b\nc'; sleep 2 &\n");
  expect((await loginEnv()).TWO).toBe('a=b\nc');
  fs.writeFileSync(path.join(root, '.profile'), 'exec sleep 100\n');
  await expect(loginEnv(200)).rejects.toThrow('/bin/bash did not finish its profile');
  // The shell ends, and a daemon in a group of its own holds the pipe.
  const daemon = "child_process.spawn('sleep', ['2'], { detached: true, stdio: 'inherit' }).unref()";
  fs.writeFileSync(path.join(root, '.profile'), `exec '${process.execPath}' -e "${daemon}"\n`);
  await expect(loginEnv(1000)).rejects.toThrow('/bin/bash did not finish its profile');
});

test('a file is watched before its folders exist', async () => {
  const file = path.join(root, 'a/b/c.jsonl');
  let seen = '';
  onTestFinished(watchFile(file, () => (seen = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '')));
  fs.mkdirSync(path.dirname(file), { recursive: true });
  for (const text of ['one', 'two']) {
    fs.writeFileSync(file, text);
    await expect.poll(() => seen).toBe(text);
  }
});

test('the branch is found from a subfolder and in a worktree', () => {
  const repo = path.join(root, 'repo');
  const git = (...args) =>
    execFileSync('git', ['-C', repo, '-c', 'user.name=T', '-c', 'user.email=t@t', ...args], { stdio: 'ignore' });
  fs.mkdirSync(path.join(repo, 'sub'), { recursive: true });
  git('init', '-b', 'feature/ü');
  git('commit', '--allow-empty', '-m', 'First');
  git('worktree', 'add', '../other');
  expect([path.join(repo, 'sub'), path.join(root, 'other')].map(branchOf)).toEqual(['feature/ü', 'other']);
});

test('hidden characters are spelled out for approval, and kept out of one-line texts', () => {
  expect(reveal('ls\u202e \u200b\r\x1b[2K\u00a0日本\n\tx')).toBe(
    'ls‹U+202E› ‹U+200B›‹U+000D›‹U+001B›[2K‹U+00A0›日本\n\tx',
  );
  expect(oneLine(' a\r\n\x1b\u202eb😀😀', 5)).toBe('a b…');
});
