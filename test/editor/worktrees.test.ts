import { expect, onTestFinished, test } from 'vitest';
import { checkout, makeRepository } from '../rig/repository';
import { button, chatIn, enter, openDesk, startAgent } from './desk';

test('a second agent is offered a worktree, which the editor opens, merges and discards', async () => {
  const desk = await openDesk();
  onTestFinished(desk.close);
  const main = makeRepository(desk.box.project, { 'a.txt': 'a\n' });
  await desk.box.baton('run', 'demo', '--name', 'first');
  await desk.box.baton('worktree-setup', 'echo Installing; read answer');
  const window = await desk.vscode.open(main.folder);
  const dialog = window.page.locator('.monaco-dialog-box');
  async function on(name, command) {
    await window.command(`Baton: ${command}`);
    await window.choice(name).click();
  }
  await startAgent(window, 'Demo (scripted)');
  await window.choice('A new worktree').click();
  await expect.poll(() => window.terminalText()).toContain('Installing');
  await window.typeInTerminal('\n');
  await expect.poll(async () => (await desk.sessions()).length).toBe(2);
  const tree = checkout((await desk.sessions())[1].cwd);

  tree.write({ 'a.txt': 'merged\n' });
  await on('demo', 'Merge worktree');
  await enter(window, 'The commit message for a.txt', 'Change a');
  await window.toasts('Merged into main').waitFor();
  expect(main.read('a.txt')).toBe('merged\n');

  main.commit({ 'a.txt': 'mine\n' });
  tree.commit({ 'a.txt': 'theirs\n' }, 'Their change');
  await on('demo', 'Merge worktree');
  await button(dialog, 'Merge').click();
  await button(dialog, 'Hand to agent').click();
  await (await chatIn(window)).getByText('Your work conflicts with main').first().waitFor();

  await on('demo', 'Continue with another agent');
  await window.choice('Claude Code').click();
  await expect.poll(async () => (await desk.sessions())[2]).toMatchObject({ agent: 'claude', cwd: tree.folder });
  await expect.poll(() => desk.box.model.prompts.join()).toContain('User: Your work conflicts with main');
  await (await chatIn(window)).getByText('You said: Continue').waitFor();

  const [opened] = await Promise.all([
    window.page.context().waitForEvent('page'),
    on('demo', 'Open worktree in new window'),
  ]);
  await expect.poll(() => decodeURIComponent(opened.url())).toContain(tree.folder);
  await opened.close();

  await on('demo', 'Discard worktree');
  await dialog.getByText('Their change').waitFor();
  await button(dialog, 'Discard').click();
  await expect.poll(async () => (await desk.sessions()).map(({ name }) => name)).toEqual(['first']);
  expect(tree.has('')).toBe(false);
});
