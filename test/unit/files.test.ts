import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findFiles } from '../../src/workspace/files';
import { listFolders } from '../../src/workspace/folders';

function project(...files) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'baton-files-'));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  for (const file of files) {
    fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    fs.writeFileSync(path.join(root, file), '');
  }
  return { root, git: (...args) => execFileSync('git', args, { cwd: root, stdio: 'ignore' }) };
}

test('without git, names come before paths and loose matches, and the bulk is left out', async () => {
  const ranked = ['src/deep/er/Link.ts', 'src/unlink.ts', 'links/a.ts', 'lib/ink.ts'];
  const { root } = project(...ranked, 'node_modules/link/link.js', '.cache/link', 'other.ts', 'link\nx');
  fs.symlinkSync(root, path.join(root, 'self'));
  expect(await findFiles(root, 'link')).toEqual(['links/', ...ranked]);
  expect(await findFiles(root, 'src/')).toEqual(['src/', 'src/deep/', 'src/unlink.ts', 'src/deep/er/', ranked[0]]);
  expect((await findFiles(root, '')).slice(0, 5).sort()).toEqual(['lib/', 'links/', 'other.ts', 'self', 'src/']);
  expect(await findFiles(root, '.*[(')).toEqual([]);
});

test('with git, new files count and ignored or deleted ones do not', async () => {
  const { root, git } = project('a/kept.ts', 'a/gone.ts', 'a/ignored.ts');
  fs.writeFileSync(path.join(root, '.gitignore'), 'ignored.ts');
  git('init');
  git('add', '.');
  git('config', 'core.fsmonitor', 'touch ran');
  fs.renameSync(path.join(root, 'a/gone.ts'), path.join(root, 'a/日本 語.ts'));
  expect(await findFiles(root, '.ts')).toEqual(['a/kept.ts', 'a/日本 語.ts']);
  expect(await findFiles(path.join(root, 'a'), 'kept')).toEqual(['kept.ts']);
  expect(fs.existsSync(path.join(root, 'ran'))).toBe(false);
});

test('a search gives 30 matches at most', async () => {
  const { root } = project(...Array.from({ length: 50 }, (_, n) => `f${n}`));
  expect(await findFiles(root, 'f')).toHaveLength(30);
});

test('folders start at the home folder, and mark repositories', async () => {
  const { root } = project('b10/x', 'b9/.git/HEAD', '.hidden/x', 'file');
  fs.symlinkSync(path.join(root, 'b10'), path.join(root, 'A'));
  fs.symlinkSync(path.join(root, 'nowhere'), path.join(root, 'broken'));
  vi.stubEnv('HOME', root);
  onTestFinished(() => void vi.unstubAllEnvs());
  const folders = ['A', 'b9', 'b10'].map((name) => ({ name, path: path.join(root, name), repository: name === 'b9' }));
  expect(await listFolders()).toEqual({ path: root, parent: path.dirname(root), folders, more: false });
  expect(await listFolders('~/b9')).toMatchObject({ parent: root, folders: [] });
  for (const bad of ['file', 'missing', 'a\0b']) await expect(listFolders(bad)).rejects.toThrow('There is no folder');
});
