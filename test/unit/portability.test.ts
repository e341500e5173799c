// What Baton does for other systems, as far as any system can check it.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { windowsStatusLine } from '../../src/agents/claude/hooks';
import { batchLine } from '../../src/runtime/batch';
import { batchPath } from '../../src/system/batch-path';
import { mergeEnv } from '../../src/system/environment';
import { watchFile } from '../../src/system/watch';
import { NEEDS, obstacleTo } from '../rig/needs';

test('a batch file gets its arguments quoted, with no variable left to expand', () => {
  expect(batchLine('C:\\My Tools\\claude.cmd', ['a & b', 'say "hi"', '%PATH%', 'dir\\', ''], 'C:\\')).toBe(
    '/d /e:on /v:off /s /c ""C:\\My Tools\\claude.cmd" "a & b" "say ""hi""" "%%cd:~,%PATH%%cd:~,%" "dir\\\\" """',
  );
});

test('a batch file is refused what cmd.exe would cut off, and a folder that it would leave', () => {
  expect(() => batchLine('x.cmd', ['one\ntwo'], 'C:\\')).toThrow('line break');
  expect(() => batchLine('x.cmd', ['x'.repeat(9000)], 'C:\\')).toThrow('too long');
  expect(() => batchLine('x.cmd', [], '\\\\server\\share')).toThrow('network folder');
});

test("a path in a batch file does not spell the user's name", () => {
  const paths = ['c:\\Users\\Zoë\\100%\\baton.cmd', 'C:\\Users\\Zoë2\\x', 'D:\\%x%'];
  expect(paths.map((each) => batchPath(each, 'C:\\Users\\Zoë'))).toEqual([
    '%USERPROFILE%\\100%%\\baton.cmd',
    'C:\\Users\\Zoë2\\x',
    'D:\\%%x%%',
  ]);
});

test('the status line on Windows has nothing that Git Bash and PowerShell read differently', () => {
  expect(windowsStatusLine('C:\\Users\\a\\.baton\\bin\\baton.cmd')).toBe('C:/Users/a/.baton/bin/baton.cmd hook');
  const script = windowsStatusLine("C:\\O'Neil $x\\baton.cmd").split(' ').at(-1);
  expect(Buffer.from(script, 'base64').toString('utf16le')).toBe("& 'C:\\O''Neil $x\\baton.cmd' hook");
});

test("the config's PATH replaces Path on Windows only", () => {
  const envs = [{ Path: 'old', A: '1' }, undefined, { PATH: 'new' }];
  expect(mergeEnv(envs, 'win32')).toEqual({ PATH: 'new', A: '1' });
  expect(mergeEnv(envs, 'linux')).toEqual({ Path: 'old', PATH: 'new', A: '1' });
});

test('on macOS a file is watched itself, for the writes that its folder does not hear of', async () => {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-watch-'));
  const [file, link] = [path.join(root, 'folder/file'), path.join(root, 'link')];
  fs.mkdirSync(path.dirname(file));
  fs.writeFileSync(file, '');
  fs.linkSync(file, link);
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  const changed = vi.fn();
  const stop = watchFile(file, changed);
  platform.mockRestore();
  onTestFinished(() => (stop(), fs.rmSync(root, { recursive: true })));
  await expect.poll(() => (fs.appendFileSync(link, 'more'), changed.mock.calls.length)).toBeGreaterThan(0);
});

test('the list of what a system cannot run names tests that exist, and leaves none out of a run on Linux', () => {
  for (const entry of NEEDS.flatMap(({ tests, but = [] }) => [...tests, ...but])) {
    const [file, title = ''] = entry.split(' > ');
    if (file.endsWith('/')) continue;
    expect(fs.readFileSync(path.join(import.meta.dirname, `../${file}.test.ts`), 'utf8'), entry).toContain(title);
  }
  expect(NEEDS.filter(({ lacking }) => lacking('linux', { BATON_ISOLATED: '1' }))).toEqual([]);
  const names = ['system/uploads > a', 'system/uploads-more > a', 'unit/system > a config'];
  expect(names.map((name) => Boolean(obstacleTo(name, 'win32', {})))).toEqual([false, true, false]);
});
