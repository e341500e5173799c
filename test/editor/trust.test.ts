import { expect, onTestFinished, test } from 'vitest';
import { activeTab, button, openDesk, startAgent } from './desk';

test('a session needs a folder that is open and trusted, and then opens what the setting says', async () => {
  const settings = { 'security.workspace.trust.startupPrompt': 'never', 'baton.openOnStart': 'terminal' };
  const desk = await openDesk({ agents: false, trusted: false, settings });
  onTestFinished(desk.close);

  const empty = await desk.vscode.open();
  await empty.command('Baton: Start agent session');
  await button(empty.toasts('An agent works in a folder'), 'Open folder').click();
  await empty.page.getByText('Open Folder', { exact: true }).first().waitFor();
  expect(await desk.running()).toBe(false);

  const window = await desk.vscode.open(desk.box.project);
  await window.command('Baton: Start host');
  await window.command('Baton: Show log');
  await window.page.locator('.output-view', { hasText: /started.as.process/ }).waitFor();
  await window.command('Baton: Start agent session');
  await button(window.toasts('Trust the folder'), 'Manage trust').click();
  const client = desk.box.connect();
  const projects = () => client.overview.value?.projects.map(({ path }) => path);
  await expect.poll(projects).toEqual([]);
  await button(window.page, 'Trust').click();
  await expect.poll(projects).toEqual([desk.box.project]);

  await window.command('View: Close All Editors');
  await startAgent(window, 'Demo (scripted)');
  await expect.poll(() => window.terminalText()).toContain('scripted demo');
  expect(await activeTab(window).count()).toBe(0);
});
