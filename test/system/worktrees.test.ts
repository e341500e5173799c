import fs from 'node:fs';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { usePhoneRig } from '../rig/phone';
import { checkout, makeRepository } from '../rig/repository';
import { watchSession } from '../rig/session';

const rig = usePhoneRig({ agents: ['claude', 'codex'] });
const sessions = () => rig.desk.overview.value.sessions;
let main;
beforeAll(() => void (main = makeRepository(rig.box.project, { 'shared.txt': 'start\n', '.gitignore': '*.log\n' })));
afterEach(async () => {
  for (const { id: session, worktree } of sessions()) {
    if (!rig.session(session)) continue;
    if (!worktree) await rig.desk.call('remove', { session });
    else await rig.desk.call('discard', { session, seen: (await rig.desk.call('unmerged', { session })).mark });
  }
});

async function run(agent, ...flags) {
  const { id, cwd } = await rig.box.baton('run', agent, '--json', ...flags);
  return Object.assign(watchSession(rig.desk, id), { tree: checkout(cwd) });
}

/** Claude Code takes a worktree's trust from its project. Codex asks for each. */
async function trust(codex) {
  expect((await codex.request('dialog')).detail).toContain('trust this folder');
  await codex.press('\r', /Trust this folder/);
}

test('two agents in worktrees leave the main checkout untouched until one is merged', async () => {
  const { baton, exec } = rig.box;
  const before = main.state();
  const [claude, codex] = await Promise.all(
    ['claude', 'codex'].map(async (name) => {
      const agent = await run(name, '--worktree');
      if (name === 'codex') await trust(agent);
      await agent.status('idle');
      await agent.send(`mock:bash echo ${name} > shared.txt`);
      await agent.answer(await agent.request(), 'allow');
      await agent.said('Tool finished');
      expect(agent.tree.read('shared.txt')).toBe(`${name}\n`);
      return agent;
    }),
  );
  expect(main.state()).toEqual(before);
  expect(rig.desk.overview.value.projects.map(({ path }) => path)).toEqual([main.folder]);

  const merge = { id: 'once', session: claude.id, message: 'From Claude' };
  const [first, second] = await Promise.all([rig.desk.call('merge', merge), rig.desk.call('merge', merge)]);
  expect([first.outcome, second]).toEqual(['merged', first]);
  expect([main.read('shared.txt'), main.git('log', '-1', '--format=%s')]).toEqual(['claude\n', 'From Claude']);

  const both = [main.state(), codex.tree.state()];
  expect(await exec(['merge', 'codex', '--hand-over'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('shared.txt'),
  });
  await codex.said('You said: Your work conflicts with main');
  expect([main.state(), codex.tree.state()]).toEqual(both);

  await baton('archive', 'codex');
  expect((await exec(['remove', 'codex'])).stderr).toContain('Not committed:\n  shared.txt');
  const [, mark] = /--confirm (\w+)/.exec((await exec(['discard', 'codex'])).stderr);
  codex.tree.write({ 'late.log': 'x' });
  expect((await exec(['discard', 'codex', '--confirm', mark])).stderr).toMatch(/has changed.*late\.log/s);
  await baton('discard', 'codex', '--confirm', (await baton('unmerged', 'codex', '--json')).mark);

  await baton('restart');
  await expect.poll(() => rig.desk.call('merge', merge).catch(String)).toEqual(first);
  await baton('remove', 'claude');
  expect([claude.tree.has(''), codex.tree.has(''), main.git('branch')]).toEqual([false, false, '* main']);
  const history = await baton('history', '--cwd', main.folder, '--json');
  expect(history.map(({ agent, cwd }) => [agent, cwd]).sort()).toEqual([
    ['claude', main.folder],
    ['codex', main.folder],
  ]);

  // A conversation brings its worktree back.
  main.write({ '.worktreeinclude': 'missing' });
  const past = history.find(({ agent }) => agent === 'claude');
  const again = watchSession(rig.desk, (await rig.desk.call('continue', { id: 'again', conversation: past.id })).id);
  await again.send('Back');
  await again.said('You said: Back');
  expect([again.state.cwd, claude.tree.read('shared.txt')]).toEqual([claude.tree.folder, 'claude\n']);
  expect(again.texts('user')).toHaveLength(2);
  expect(again.texts('notice')).toContainEqual(expect.stringContaining('no line of .worktreeinclude matches'));
  fs.rmSync(`${main.folder}/.worktreeinclude`);
});

test('the first prompt waits for the set-up command, which runs in a terminal of its own', async () => {
  const { baton, exec } = rig.box;
  await baton('config', 'alwaysWorktree', 'true');
  await baton('worktree-setup', 'echo Installing; read answer; test "$answer" = go');
  const agent = watchSession(rig.desk, await rig.start('demo', { prompt: 'hello' }));
  const setUp = watchSession(rig.desk, sessions().find(({ prepares }) => prepares === agent.id).id);
  await expect.poll(setUp.screen).toContain('Installing');
  expect((await exec(['merge', agent.id])).stderr).toContain('set-up is still working');
  setUp.keys('no\r');
  await setUp.status('failed');
  expect(setUp.state.reason).toContain('The set-up command ended with code 1');
  expect(agent.queue).toHaveLength(1);
  await baton('resume', 'set-up', '--detach');
  setUp.keys('go\r');
  await agent.until(() => !setUp.state && agent.texts('user').includes('hello'));

  await baton('worktree-setup', '--unset');
  expect((await run('demo', '--no-worktree')).state.worktree).toBeUndefined();
  expect((await run('demo', '--cwd', rig.box.home)).state.worktree).toBeUndefined();
  await baton('config', 'alwaysWorktree', '--unset');
  const kept = [main.git('branch'), fs.readdirSync(rig.box.paths.worktrees)];
  expect((await exec(['run', 'opencode', '--worktree'])).stderr).toContain('was not found');
  expect([main.git('branch'), fs.readdirSync(rig.box.paths.worktrees)]).toEqual(kept);
  await rig.desk.call('addProject', { path: main.folder });
  await rig.desk.call('removeProject', { path: rig.box.home });
});

test('a commit of everything leaves out what .worktreeinclude copied', async () => {
  main.write({ '.worktreeinclude': 'secret', secret: 'key' });
  const agent = await run('demo', '--worktree');
  for (const name of ['.worktreeinclude', 'secret']) fs.rmSync(`${main.folder}/${name}`);
  await agent.until(() => agent.texts('notice').includes('Copied 1 file into the worktree: secret'));
  agent.tree.write({ work: '' });
  await rig.box.baton('commit', agent.id, '-m', 'Work');
  expect(agent.tree.git('status', '-s')).toBe('?? secret');
});

test("an idle session's branch follows its checkout", async () => {
  const agent = watchSession(rig.desk, await rig.start('demo'));
  await agent.status('idle');
  for (const [flags, branch] of [
    [['-c'], 'side'],
    [[], 'main'],
  ]) {
    main.git('switch', ...flags, branch);
    await agent.until(() => agent.state.branch === branch);
  }
  main.git('branch', '-d', 'side');
});

test('a phone is offered a worktree beside another agent, merges it, hands a conflict over and discards', async () => {
  await rig.start('demo');
  const { page, button, sees } = await rig.pairedPhone();
  const menu = async (name) => (await button('Session menu').tap(), button(name).tap());
  await button('New session').tap();
  await page.getByRole('combobox', { name: 'Agent' }).selectOption('demo/');
  expect(await page.getByRole('combobox', { name: 'Works in' }).inputValue()).toBe('worktree');
  await button('Start').tap();
  await sees(/project · baton-demo/);
  const agent = watchSession(rig.desk, sessions().at(-1).id);
  const tree = checkout(agent.state.cwd);
  tree.write({ 'new.txt': 'new\n' });
  await menu('Merge worktree');
  await page.getByRole('textbox', { name: 'Commit message' }).fill('Add a file');
  await button('Merge into main').tap();
  await button('Done').tap();
  expect([main.read('new.txt'), main.git('log', '-1', '--format=%s')]).toEqual(['new\n', 'Add a file']);

  main.commit({ 'new.txt': 'mine\n' });
  tree.commit({ 'new.txt': 'theirs\n', 'run.log': '' }, 'Their change');
  await menu('Merge worktree');
  await button('Merge into main').tap();
  await button('Hand to agent').tap();
  await sees('Your work conflicts with main');

  await menu('Discard worktree');
  await Promise.all([sees('Their change'), sees('run.log')]);
  tree.write({ 'late.txt': '' });
  await button('Discard').tap();
  await sees('late.txt');
  await button('Discard').tap();
  await button('New session').waitFor();
  expect(tree.has('')).toBe(false);
});

test('at a usage limit another agent continues in the same worktree, with a digest', async () => {
  const claude = await run('claude', '--worktree');
  await claude.send('Rename the parser');
  await claude.said('You said');
  await claude.send('mock:limit');
  const { page, button } = await rig.pairedPhone(claude.id);
  await button('Continue with another agent').tap();
  await button('Codex').tap();
  await claude.status('exited');
  await trust(watchSession(rig.desk, sessions().at(-1).id));
  await page.getByRole('heading', { name: 'codex' }).waitFor();
  const digest = /User: Rename the parser\nAgent: You said: Rename the parser/;
  await expect.poll(() => rig.box.model.prompts.at(-1)).toMatch(digest);
  expect(sessions().at(-1)).toMatchObject({ agent: 'codex', cwd: claude.state.cwd });

  // The worktree stays for as long as a session is in it.
  const { id, cwd } = await rig.box.baton('switch', 'claude', 'demo', '--json');
  await rig.box.baton('remove', 'claude');
  expect([cwd, claude.tree.has('')]).toEqual([claude.tree.folder, true]);
  expect((await rig.box.exec(['switch', id, 'shell'])).stderr).toContain('cannot read a conversation');
});
