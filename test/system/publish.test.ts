import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { check } from '../rig/axe';
import { usePhoneRig } from '../rig/phone';
import { startInRepository } from '../rig/review';
import { standIn } from '../rig/stand-in';

const rig = usePhoneRig({ agents: false });

/** A session on a new branch that began at the remote's `main`, and so tracks that. */
async function startWithRemote() {
  const repo = await startInRepository(rig, 'demo', { 'a.txt': 'a\n', 'b.txt': 'b\n', 'gone.txt': 'gone\n' });
  const remote = `${repo.cwd}.git`;
  repo.git('clone', '-q', '--bare', '.', remote);
  repo.git('remote', 'add', 'origin', remote);
  repo.git('fetch', '-q');
  repo.git('switch', '-qc', 'work', 'origin/main');
  const failure = async (command, ...args) => (await rig.box.exec([command, repo.id, ...args])).stderr;
  return { ...repo, remote, failure, published: (ref) => repo.git('-C', remote, 'rev-parse', ref) };
}

test('a commit runs the hooks, takes only its files, and loses nothing that was staged', async () => {
  const { id, cwd, git, write, failure } = await startWithRemote();
  const odd = ['*.txt', '-n', 'dir/naïve "x"\n.md'];
  write({ 'a.txt': 'staged\n', 'b.txt': 'staged\n' });
  git('add', '.');
  write({ 'a.txt': 'on disk\n', 'other.txt': '', ...Object.fromEntries(odd.map((name) => [name, 'new\n'])) });
  fs.rmSync(path.join(cwd, 'gone.txt'));
  const state = () => [git('status', '--porcelain'), git('ls-files', '--stage'), git('rev-parse', 'HEAD')];
  const before = state();

  expect(await failure('commit', '-m', 'All')).toMatch(/a\.txt is staged in another version.*--replace-staged/);
  expect(await failure('commit', '-m', 'None', 'nope')).toContain('nope has no uncommitted change');
  expect(await failure('commit', '-m', ' ', 'b.txt')).toContain('needs a message');
  const hook = path.join(cwd, '.git/hooks/pre-commit');
  fs.writeFileSync(hook, '#!/bin/sh\nread answer </dev/tty\necho "The linter says no"; exit 1', { mode: 0o755 });
  expect(await failure('commit', '-m', 'All', '--replace-staged')).toContain('The linter says no');
  expect(state()).toEqual(before);

  fs.rmSync(hook);
  const message = '--amend $(date)\n\n#1 is fixed';
  const made = await rig.box.baton('commit', id, '--json', '-m', message, '--', ...odd, 'gone.txt');
  expect(git('log', '-1', '--format=%h %B')).toBe(`${made.commit} ${message}`);
  expect(git('status', '--porcelain').split('\n')).toEqual(['MM a.txt', 'M  b.txt', '?? other.txt']);
  await rig.box.baton('commit', id, '-m', 'Staged', '--staged');
  expect([git('show', 'HEAD:a.txt'), git('status', '--porcelain')]).toEqual(['staged', ' M a.txt\n?? other.txt']);
  await rig.box.baton('commit', id, '-m', 'The rest');
  expect(await failure('commit', '-m', 'Again')).toContain('nothing to commit');
});

test('a push goes to its own branch, never by force, and waits for no password', async () => {
  const { id, cwd, git, write, failure, published } = await startWithRemote();
  const main = published('main');
  git('commit', '--allow-empty', '-qm', 'One');
  expect(await rig.box.baton('push', id)).toBe('Pushed work to origin.\n');
  expect([published('work'), published('main')]).toEqual([git('rev-parse', 'HEAD'), main]);
  git('commit', '--allow-empty', '--amend', '-qm', 'Another');
  expect(await failure('push')).toContain('origin has commits that work lacks');

  const server = createServer((_, reply) => reply.writeHead(401, { 'WWW-Authenticate': 'Basic' }).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  write({ '.git/ask': '#!/bin/sh\nexec sleep 100' });
  fs.chmodSync(path.join(cwd, '.git/ask'), 0o755);
  git('config', 'core.askPass', path.join(cwd, '.git/ask'));
  git('remote', 'set-url', 'origin', `http://127.0.0.1:${server.address().port}/app.git`);
  expect(await failure('push')).toContain('cannot answer a sign-in prompt');
  git('remote', 'remove', 'origin');
  expect(await failure('push')).toContain('has no remote');
  git('switch', '-q', '--detach');
  expect(await failure('push')).toContain('No branch is checked out');
  fs.rmSync(path.join(cwd, '.git'), { recursive: true });
  expect(await failure('commit', '-m', 'x')).toContain('not in a git repository');
});

test('the phone commits, pushes and opens a pull request', async () => {
  const { id, git, write, failure, published } = await startWithRemote();
  const gh = standIn(rig.box.bin, 'gh');
  write({ 'b.txt': 'staged\n' });
  git('add', '.');
  write({ 'a.txt': 'changed\n', 'b.txt': 'on disk\n', 'src/new.ts': 'new\n' });
  const { page, button, sees } = await rig.pairedPhone(id, { reducedMotion: 'reduce' });
  await button('Session menu').tap();
  await button('Commit').tap();
  await page.getByRole('textbox', { name: 'Commit message' }).fill('Add the new part');
  await page.reload();
  await sees('staged in another version');
  await check(page, 'Commit');
  await button('Commit 2 files').tap();
  await sees('1 uncommitted file');
  expect(git('status', '--porcelain')).toBe('MM b.txt');
  await button('Push').tap();
  await sees('work is pushed');
  expect(published('work')).toBe(git('rev-parse', 'HEAD'));

  gh.set({ signedOut: true });
  await button('Pull request').tap();
  await page.getByRole('checkbox', { name: 'Open it as a draft' }).check();
  await button('Push and open').tap();
  await sees('gh auth login');
  await check(page, 'Pull request');
  gh.set({ signedOut: false });
  await button('Push and open').tap();
  const url = await page.getByRole('link', { name: 'View the pull request' }).getAttribute('href');
  expect(gh.calls().at(-1).args).toEqual(['pr', 'create', '--title=Add the new part', '--body=', '--draft']);
  expect(await rig.box.baton('pr', id, '--json')).toEqual({ url, existed: true });

  const main = published('main');
  git('switch', '-qC', 'main');
  expect(await failure('pr')).toContain('needs a branch other than main');
  expect(published('main')).toBe(main);
});

test("the phone reads the project's text, Markdown and images, and nothing outside it", async () => {
  const { id, cwd } = await startInRepository(rig, 'demo', {
    'docs/guide.md': '\ufeff# Guide\r\n\r\nOne\r\nline. See [the code](../src/a%20b.ts).\r\n\r\n![Logo](/logo.png)\r\n',
    'logo.png': fs.readFileSync('webview/phone/public/icon-192.png'),
    'src/a b.ts': 'const tag = "<img src=x>";\n',
    'data.bin': Buffer.from([1, 0, 2]),
    'long.txt': 'x'.repeat(2 * 1024 * 1024 - 1) + 'é',
  });
  const outside = `${cwd}-beside`;
  fs.mkdirSync(outside);
  fs.writeFileSync(path.join(outside, 'note'), 'private');
  for (const [name, to] of Object.entries({ out: outside, note: `${outside}/note`, in: 'src', '..dots': 'docs' })) {
    fs.symlinkSync(to, path.join(cwd, name));
  }
  execFileSync('mkfifo', [path.join(cwd, 'pipe')]);
  const browse = (path) => rig.desk.call('browse', { session: id, path });
  for (const way of ['..', 'src/../..', 'out', 'out/note', 'note', `${outside}/note`, `${outside}/none`]) {
    await expect(browse(way), way).rejects.toMatchObject({ code: 'outside' });
  }
  await expect(browse('pipe')).rejects.toThrow('neither a file nor a folder');
  await expect(browse('a\0b')).rejects.toMatchObject({ code: 'missing' });
  const named = (entries, kind) => entries.filter((each) => each.kind === kind).map(({ name }) => name);
  const { entries } = await browse('');
  expect(named(entries, 'folder')).toEqual(['..dots', 'docs', 'in', 'src']);
  expect(named(entries, 'closed')).toEqual(['note', 'out', 'pipe']);
  expect(await browse('..dots/guide.md')).toMatchObject({ kind: 'text' });
  expect(await browse('data.bin')).toEqual({ kind: 'binary', size: 3 });
  const long = await browse('long.txt');
  expect([long.more, long.text.at(-1)]).toEqual([true, 'x']);

  const { page, button, sees } = await rig.pairedPhone(id, { reducedMotion: 'reduce' });
  await button('Session menu').tap();
  await button('Files').tap();
  await sees('logo.png');
  await check(page, 'Folder');
  await button('docs').tap();
  await button('guide.md').tap();
  await page.getByRole('heading', { name: 'Guide', exact: true }).waitFor();
  await expect.poll(() => page.getByRole('img', { name: /Logo/ }).evaluate((img) => img.naturalWidth)).toBe(192);
  expect(await page.locator('.document br').count()).toBe(0);
  await check(page, 'Markdown');
  await page.getByRole('link', { name: 'the code' }).tap();
  await sees('const tag = "<img src=x>";');
  await check(page, 'Source');
  for (const title of ['guide.md', 'docs', 'Files']) {
    await button('Back').tap();
    await page.getByRole('heading', { name: title, exact: true }).waitFor();
  }
  await page.getByRole('textbox', { name: 'Find a file' }).fill('logo');
  await button('docs').waitFor({ state: 'detached' });
  await button('logo.png').tap();
  await page.getByRole('img', { name: 'logo.png' }).waitFor();

  // A shell would run a comment's code, so its files take none.
  const shell = await rig.box.baton('run', 'shell', '--cwd', cwd, '--json');
  await page.evaluate((id) => (location.hash = `session=${id}&page=files&path=src/a b.ts`), shell.id);
  await page.locator('.code-line').tap();
  expect(
    await page
      .getByRole('button', { name: /^Comment on/ })
      .or(page.getByRole('dialog'))
      .count(),
  ).toBe(0);
});
