// Snapshots and undo on real repositories, with a shell script in place of an agent's turn.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { randomId } from '../../src/protocol/ids';
import { Checkpoints } from '../../src/sessions/changes/checkpoints';
import { listChanges } from '../../src/sessions/changes/lists';
import { undo } from '../../src/sessions/changes/undo';
import { SessionTimeline } from '../../src/sessions/timeline';
import { pathsIn } from '../../src/system/paths';
import { contentOf, hunksOf } from '../../src/workspace/snapshots/compare';
import { Swap } from '../../src/workspace/snapshots/swap';

const COMMIT = 'git add -A; git commit -qm next';
/** Every name, type, mode, link and byte. */
const TREE = String.raw`find . -name .git -prune -o -printf '%p %y %m %l\n' -type f -exec cksum {} \; | sort`;

function repository(setUp, init = '') {
  const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-test-')));
  onTestFinished(() => (vi.restoreAllMocks(), vi.unstubAllEnvs(), fs.rmSync(top, { recursive: true })));
  const root = path.join(top, 'a: project');
  fs.mkdirSync(root);
  const settings = '[user]\nname=T\nemail=t@example.com\n[protocol "file"]\nallow=always\n[diff]\nsuppressBlankEmpty\n';
  fs.writeFileSync(path.join(top, 'gitconfig'), settings);
  vi.stubEnv('GIT_CONFIG_GLOBAL', path.join(top, 'gitconfig'));
  const sh = (script, cwd = root) => execFileSync('sh', ['-ec', script], { cwd, encoding: 'latin1', stdio: 'pipe' });
  sh(`git init -qb main ${init}; ${setUp}`);
  const paths = pathsIn(path.join(top, 'home'));

  function session(name = 'one', cwd = root) {
    const record = { folder: path.join(paths.sessions, name), value: { name, cwd } };
    const timeline = new SessionTimeline(name, async () => undefined);
    const all = new Checkpoints({ record, summary: {}, queue: {}, turns: {} }, timeline, {
      paths,
      problem: expect.fail,
      changed() {},
    });
    const begin = () => (all.begin(false), all.settled());
    function run(input, name = 'Bash') {
      sh(input, cwd);
      timeline.apply({ type: 'put', item: { id: randomId(), kind: 'tool', tool: { name, state: 'done', input } } });
    }
    return Object.assign(all, {
      run,
      turn: async (script) => (await begin(), run(script), (await all.end()).files),
      list: (scope) => listChanges(all, { scope }),
      undo: (more = {}) => undo(all, { id: randomId(), confirmed: true, ...more }),
    });
  }
  return { top, root, paths, sh, session, agent: session(), tree: () => sh(TREE) };
}

const brief = (files) => files.map(({ status, kind, path }) => `${status} ${kind} ${path}`);

test.each(['sha1', 'sha256'])('every kind of change is listed, undone and redone exactly (%s)', async (format) => {
  const { sh, agent, tree } = repository(
    String.raw`seq 30 > old; echo a > run; printf '\0a' > bin; ln -s old link; echo f > file; mkdir dir; echo d > dir/x
    echo s > secret; chmod 600 secret; echo l > "$(printf 'caf\351')"; echo first > log; ${COMMIT}`,
    `--object-format=${format}`,
  );
  const [before, own] = [tree(), sh('find .git -type f -exec cksum {} + | sort')];
  const files = await agent.turn(String.raw`mv old new; chmod +x run; printf '\0b' > bin; ln -sfn new link
    rm -r file dir; mkdir file; echo in > file/y; echo was > dir; echo t > secret; echo m > "$(printf 'caf\351')"
    mv log log.1; echo second > log; mkdir -p deep/er; echo o > "deep/er/$(printf -- '-:(é) "*\n\tx')"`);
  const after = tree();
  expect(brief(files)).toEqual([
    'modified binary bin',
    'modified text caf\\xe9',
    'added text deep/er/-:(é) "*\n\tx',
    'added text dir',
    'deleted text dir/x',
    'deleted text file',
    'added text file/y',
    'modified link link',
    'modified text log',
    'added text log.1',
    'renamed text new',
    'modified text run',
    'modified text secret',
  ]);
  expect(files.slice(-3, -1)).toMatchObject([{ oldPath: 'old' }, { mode: { before: '100644', after: '100755' } }]);
  expect(brief((await agent.list('branch')).files)).toEqual(brief(files));

  const { step } = await agent.undo();
  expect(tree()).toBe(before);
  await expect(agent.undo()).rejects.toThrow('No turn that changed files is left');
  await agent.undo({ step });
  expect(tree()).toBe(after);
  await agent.undo({ path: 'caf\\xe9' });
  expect(sh('cat caf*')).toBe('l\n');
  expect(sh('find .git -type f -exec cksum {} + | sort')).toBe(own);
});

test('bytes pass no filter or conversion, while the branch is compared as git would commit it', async () => {
  const { sh, agent, tree } = repository(String.raw`git config core.autocrlf true
    git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
    printf '*.rot filter=rot\n*.txt text=auto ident\n' > .gitattributes
    echo abc > a.rot; printf '\357\273\277a\r\n\nb $Id: x $\r\nc' > b.txt; printf 'same\r\n' > c.txt; ${COMMIT}`);
  const before = tree();
  const [rot, text] = await agent.turn(String.raw`echo xyz > a.rot; printf '\r\nd\n' >> b.txt`);
  const store = await agent.use((it) => it);
  expect(await contentOf(store, rot.before)).toEqual({ size: 4, text: 'abc\n' });
  expect((await hunksOf(store, text.before, text.after)).hunks).toEqual([
    { oldStart: 1, newStart: 1, lines: [' \ufeffa\r', ' ', ' b $Id: x $\r', '-c', '\\', '+c\r', '+d'] },
  ]);
  expect((await hunksOf(store, null, rot.after)).hunks).toEqual([{ oldStart: 1, newStart: 1, lines: ['+xyz'] }]);
  expect(brief((await agent.list('branch')).files)).toEqual(['modified text a.rot', 'modified text b.txt']);
  sh('rm -rf .git/objects/??');
  await agent.undo();
  expect(tree()).toBe(before);
});

test('an edit of the same size in the same second counts, also before the first commit', async () => {
  const { agent } = repository('echo 0 > a');
  for (const digit of [1, 2, 3]) expect(await agent.turn(`echo ${digit} > a`)).toMatchObject([{ added: 1 }]);
  expect(await agent.list('branch')).toMatchObject({ base: 'HEAD', files: [{ status: 'added' }] });
});

test('submodules and nested repositories count, and worktrees share a store until their last session goes', async () => {
  const { top, paths, sh, agent, session, tree } = repository(`git init -q ../lib
    (cd ../lib; echo l > l; echo out > .gitignore; ${COMMIT}); git submodule -q add ../lib; ${COMMIT}
    git init -q nested; echo n > nested/n; git worktree add -q inner; git worktree add -qb side ../side`);
  const before = tree();
  const files = await agent.turn('echo x | tee lib/l lib/out nested/n inner/new');
  expect(brief(files)).toEqual(['modified text lib/l', 'modified text nested/n']);
  sh('rm lib/out inner/new');

  const other = session('two', path.join(top, 'side'));
  await other.turn(`echo s > s; ${COMMIT}`);
  expect(await other.list('branch')).toMatchObject({ files: [{ path: 's' }] });
  const remove = async (each) => (fs.rmSync(each.session.record.folder, { recursive: true }), each.sweep());
  const objects = () => sh('find snapshots/*/objects/?? -type f -exec touch -d 2000-01-01 {} + -print', paths.home);
  const stored = objects();
  await remove(other);
  expect(objects().length).toBeLessThan(stored.length);
  await agent.undo();
  expect(tree()).toBe(before);
  await remove(agent);
  expect(sh('ls snapshots', paths.home)).toBe('');
});

test('undo harms no file that was ignored or is too large to keep', async () => {
  const { sh, agent } = repository(`printf '.env\\nforced\\n' > .gitignore; echo key > .env; echo f > forced
    echo l > log; truncate -s 60M huge; git add -f forced`);
  const files = await agent.turn('echo log > .gitignore; echo g > forced; echo x >> huge');
  expect(brief(files)).toEqual([
    'added text .env',
    'modified text .gitignore',
    'modified text forced',
    'modified large huge',
  ]);
  await agent.turn('true');
  expect(brief((await agent.list('session')).files)).toEqual(brief(files));
  expect(await agent.undo()).toMatchObject({ files: [{ path: '.env' }, { path: 'huge' }] });
  expect(sh('cat .env forced log; tail -c2 huge')).toBe('key\nf\nl\nx\n');
});

test('a later edit follows a rename back, and nothing is written through a link or over an ignored file', async () => {
  const { sh, agent, tree } = repository('mkdir d ../outside; echo x > d/x; echo y > y; seq 30 > old; echo a > a');
  await agent.turn('rm -r d y; mv old new; echo b > a');
  sh('ln -s ../outside d; echo y > .git/info/exclude; echo mine > y; echo 31 >> new');
  const before = tree();
  expect(await agent.undo()).toMatchObject({ outcome: 'conflict', files: [{ path: 'd/x' }, { path: 'y' }] });
  expect([tree(), sh('ls ../outside')]).toEqual([before, '']);
  sh('rm d y');
  await agent.undo();
  expect(sh('ls; tail -n1 old')).toBe('a\nd\nold\ny\n31\n');
});

test('an undo that fails or crashes half way leaves everything as it was', async () => {
  const { agent, session, tree } = repository('echo a > a; echo b > b; mkdir d; echo c > d/c');
  await agent.turn('echo A > a; rm -r b d; echo D > d; mkdir b; echo n > b/n');
  const before = tree();
  const { move } = Swap.prototype;
  // There are seven renames.
  for (let fails = 0; fails < 7; fails++) {
    let moves = 0;
    vi.spyOn(Swap.prototype, 'move').mockImplementation(function (...names) {
      if (moves++ === fails) throw new Error('no space');
      move.apply(this, names);
    });
    const crash = fails % 2 && vi.spyOn(Swap.prototype, 'rollBack').mockImplementationOnce(() => {});
    await expect(session().undo()).rejects.toThrow('Nothing was undone: no space');
    if (crash) await session().start();
    expect(tree()).toBe(before);
  }
});

test("undo asks about the user's edit of a file that the agent only read", async () => {
  const { agent, sh } = repository('echo 0 | tee read shown own');
  agent.begin(false);
  await agent.settled();
  sh('echo mine | tee read shown');
  agent.run('cat read', 'Read');
  agent.run('echo 1 > own');
  await expect.poll(() => agent.witness.calls.size).toBe(1);
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  agent.run('cat shown');
  await agent.end();
  expect(await agent.undo({ confirmed: false })).toMatchObject({ files: [{ path: 'read' }, { path: 'shown' }] });
});

test('undo restores more than one batch of content', async () => {
  const { agent, tree } = repository('for n in 1 2 3; do echo $n > $n; truncate -s 9M $n; done; : > 4');
  const before = tree();
  await agent.turn('rm 1 2 3 4');
  await agent.undo();
  expect(tree()).toBe(before);
});

test('a folder that its repository ignores says so', async () => {
  const { root, session } = repository(`mkdir in out; echo x > in/x; echo '*' > .gitignore; git add -f in`);
  expect((await session('two', path.join(root, 'out')).list('session')).unavailable).toContain('ignores this folder');
  expect((await session('three', path.join(root, 'in')).list('session')).unavailable).toBeUndefined();
});

test('undo asks about a file that another session worked on during the turn', async () => {
  const { agent, session } = repository('echo 0 | tee a shared');
  agent.begin(false);
  await agent.settled();
  await session('two').turn('echo 1 > shared');
  agent.run('echo 2 >> ./shared; echo 2 > a');
  await agent.end();
  expect(await agent.undo({ confirmed: false })).toMatchObject({
    outcome: 'confirm',
    files: [{ path: 'shared', reason: 'the session two worked on it too' }],
  });
});
