// Changes and undo with a real agent, real git and the built host.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useAgent } from '../rig/agent';
import { runSession } from '../rig/session';

const rig = useAgent('claude');

/** Claude Code in `sub` of a new repository, allowed to run commands. */
async function start(files, sub = '.') {
  const root = fs.mkdtempSync(path.join(rig.box.root, 'r-'));
  const file = (name) => path.join(root, name);
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(file(name)), { recursive: true });
    fs.writeFileSync(file(name), content as string);
  }
  const sh = (script) => execFileSync('sh', ['-ec', script], { cwd: root, env: rig.box.env }).toString();
  sh('git init -qb main; git config user.name T; git config user.email t@example.com; git add .; git commit -qm one');
  rig.box.trust(root);
  const agent = await runSession(rig.box, rig.client, 'claude', { cwd: file(sub), args: ['--allowedTools', 'Bash'] });
  await agent.status('idle');
  const answered = async (begin) => {
    const before = agent.texts('user').length;
    await begin();
    const replied = () => agent.texts('user').length > before && agent.items.at(-1).kind === 'assistant';
    await agent.until(() => replied() && agent.state.status === 'idle');
  };
  const list = (scope, more = {}) => rig.client.call('changes', { session: agent.id, scope, ...more });
  return Object.assign(agent, {
    file,
    sh,
    list,
    answered,
    read: (name) => fs.readFileSync(file(name), 'utf8'),
    turn: (command) => answered(() => agent.send(`mock:bash ${command}`)),
    paths: async (scope) => (await list(scope)).files.map((each) => each.path),
  });
}

const lines = (first, last) => `${first}\r\n2\r\n3\r\n4\r\n${last}`;

test('four scopes, marks, and an undo that keeps a later edit, tells the agent and can be undone', async () => {
  const agent = await start({ 'src/a.txt': lines('one', 'five'), 'top.txt': 'top\n' }, 'src');
  const { id: session } = agent;
  agent.sh('git checkout -qb work; echo mine > before.txt');
  await agent.turn('echo new > b.txt');
  await rig.client.call('markSeen', { session, snapshot: (await agent.list('unseen')).snapshot });
  await agent.turn('sed -i s/one/ONE/ a.txt');
  agent.sh('sed -i s/five/FIVE/ src/a.txt; echo later >> top.txt');

  expect(await agent.paths('turn')).toEqual(['src/a.txt']);
  expect(await agent.paths('unseen')).toEqual(['src/a.txt', 'top.txt']);
  expect(await agent.list('branch')).toMatchObject({ base: 'main', files: { length: 4 } });
  const listed = await rig.box.baton('changes', session, '--json');
  expect(listed.map((each) => each.path)).toEqual(['before.txt', 'src/a.txt', 'src/b.txt', 'top.txt']);
  expect(await rig.box.baton('changes', session, '--scope', 'turn', '-p')).toBe(
    'modified  src/a.txt  (+1 -1)\n@@ -1,4 +1,4 @@\n-one\n+ONE\n 2\n 3\n 4\n',
  );

  const viewed = async () => (await agent.list('session')).files.filter((each) => each.viewed).map((each) => each.path);
  for (const file of listed.slice(1, 3)) await rig.client.call('markViewed', { session, ...file, viewed: true });
  expect(await viewed()).toEqual(['src/a.txt', 'src/b.txt']);

  const done = await rig.box.baton('undo', session, '--json');
  expect(done).toMatchObject({ restored: ['src/a.txt'], message: expect.stringContaining('ignores are not covered') });
  expect(agent.read('src/a.txt')).toBe(lines('one', 'FIVE'));
  expect(await viewed()).toEqual(['src/b.txt']);
  expect(await rig.client.call('undo', { id: done.step, session })).toEqual(done);
  expect(agent.read('src/b.txt')).toBe('new\n');

  for (const text of ['next', 'and next']) await agent.answered(() => agent.send(text));
  expect(rig.box.model.prompts.slice(-2)).toEqual([
    expect.stringMatching(/undid .*"src\/a.txt".*\n\nnext$/),
    'and next',
  ]);
  expect(agent.texts('user').slice(-2)).toEqual(['next', 'and next']);

  await rig.box.baton('undo', session, '--step', done.step);
  expect(agent.read('src/a.txt')).toBe(lines('ONE', 'FIVE'));
  agent.sh('sed -i s/ONE/mine/ src/a.txt');
  expect(await rig.box.exec(['undo', session])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('src/a.txt: later edits overlap'),
  });
  await rig.box.exec(['undo', session, 'b.txt'], { cwd: agent.file('src') });
  expect(agent.sh('git status --porcelain --ignored')).toBe(' M src/a.txt\n M top.txt\n?? before.txt\n');

  await rig.box.baton('remove', session);
  expect(fs.readdirSync(path.join(rig.box.paths.home, 'snapshots'))).toEqual([]);
});

test('a turn from the terminal is recorded, and undo asks about what others may have written', async () => {
  const agent = await start({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
  agent.sh('echo before > b.txt');
  agent.keys('mock:bash echo A > a.txt; echo C > c.txt; until [ -e .git/go ]; do sleep .05; done');
  await expect.poll(agent.screen).toContain('done');
  // The next snapshot is slower than the agent, so Enter has to wait for it.
  const slowGit = '#!/bin/sh\ncase "$*" in *diff-files*) rm "$0"; sleep 1;; esac\nexec /usr/bin/git "$@"\n';
  fs.writeFileSync(path.join(rig.box.bin, 'git'), slowGit, { mode: 0o755 });
  await agent.answered(async () => {
    agent.keys('\r');
    await expect.poll(() => agent.read('c.txt')).toBe('C\n');
    await expect.poll(() => agent.paths('turn')).toEqual(['a.txt', 'c.txt']);
    expect((await rig.box.exec(['undo', agent.id])).stderr).toContain('The agent is at work');
    await rig.client.call('fileSaved', { path: agent.file('c.txt') });
    agent.sh('echo during > b.txt; touch .git/go');
  });
  expect(fs.readdirSync(rig.box.bin)).not.toContain('git');
  const asked = await rig.box.exec(['undo', agent.id]);
  expect(asked.stderr).toMatch(/changed 2 files .*\n  b.txt: none of .*\n  c.txt: you saved .*\nAdd --yes/);
  expect(agent.read('a.txt')).toBe('A\n');
  await rig.box.baton('undo', agent.id, '--yes');
  expect(agent.sh('cat *')).toBe('a\nbefore\n');

  agent.keys('typed');
  await expect.poll(agent.screen).toContain('typed');
  agent.keys('\r');
  await expect.poll(() => rig.box.model.prompts.at(-1)).toContain('The user undid');
});

test('a turn outlives the host, and the rewriting of history', async () => {
  const agent = await start({ 'a.txt': 'a\n' });
  await agent.answered(async () => {
    await agent.send('mock:bash echo A > a.txt; until [ -e .git/go ]; do sleep .05; done; echo B > b.txt');
    await expect.poll(() => agent.read('a.txt')).toBe('A\n');
    const { pid } = await rig.client.call('status', {});
    process.kill(pid, 'SIGKILL');
    agent.sh('git commit -qam two --amend; git reflog expire --expire=now --all; git gc -q --prune=now; touch .git/go');
    await expect.poll(async () => (await rig.box.baton('status', '--json')).pid ?? pid).not.toBe(pid);
  });
  await expect.poll(async () => (await agent.list('turn')).step).toBeDefined();
  await rig.box.baton('undo', agent.id, '--yes');
  expect(agent.sh('cat *')).toBe('a\n');
});

test('a folder without git says so', async () => {
  const { id } = await runSession(rig.box, rig.client, 'demo');
  for (const command of ['changes', 'undo']) {
    expect(await rig.box.exec([command, id])).toMatchObject({ code: 1, stderr: expect.stringContaining('git init') });
  }
});
