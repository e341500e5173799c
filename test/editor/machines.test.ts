import fs from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { makeSandbox } from '../rig/sandbox';
import { badge, button, chatIn, composer, enter, openDesk, rowAction, send } from './desk';

test("another machine's sessions show in the tree, with chat, terminal and approvals", async () => {
  const [desk, far] = await Promise.all([openDesk({ agents: false }), makeSandbox()]);
  onTestFinished(() => Promise.all([desk.close(), far.close()]));
  await desk.box.baton('run', 'shell', '--name', 'near');
  await far.baton('run', 'claude', '--name', 'build');
  const window = await desk.vscode.open(desk.box.project);
  const pair = async (text) => {
    await window.command('Baton: Pair with another machine');
    await enter(window, 'paste its link', text);
  };
  await pair((await desk.box.baton('pair', '--json')).url);
  await window.toasts('That link is for this machine').waitFor();
  await window.clearToasts();
  await pair(` ${(await far.baton('pair', '--json')).url} `);
  await window.rows(/build.*Idle/).waitFor();
  const file = path.join(desk.box.paths.home, 'machines.json');
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);

  await window.rows(/build/).click();
  let chat = await chatIn(window);
  await rowAction(window, 'build', 'Open terminal');
  await send(chat, 'mock:bash touch approved');
  await chat.locator('.card').waitFor();
  await expect.poll(() => badge(window).textContent()).toBe('1');
  await expect.poll(() => window.terminalText()).toContain('Do you want to proceed?');
  await window
    .toasts(/build on .*touch approved/)
    .getByRole('link', { name: 'Allow' })
    .click();
  await expect.poll(() => fs.existsSync(path.join(far.project, 'approved'))).toBe(true);
  await window.rows(/build.*(Idle|Finished)/).waitFor();
  await window.typeInTerminal('typed far away');
  await expect.poll(() => far.baton('show', 'build', '--screen')).toContain('typed far away');

  await far.baton('run', 'shell', '--name', 'doomed');
  await far.baton('send', 'doomed', 'kill -9 $$');
  await window.toasts(/doomed on .* failed/).waitFor();

  // A reload while that machine is off keeps its tab, and what was written in it.
  await composer(chat).fill('a draft');
  await far.baton('stop');
  await window.rows(/Offline since/).waitFor();
  await window.reload();
  await window.rows(/Offline since/).waitFor();
  await window.rows(/near/).waitFor();
  await far.baton('resume', 'build');
  await window.rows(/build/).waitFor();
  chat = await chatIn(window);
  await expect.poll(() => composer(chat).inputValue()).toBe('a draft');

  await window.command('Baton: Unpair from a machine');
  await window.choice(hostname()).click();
  await button(window.page, 'Unpair').click();
  await window.rows(/build/).waitFor({ state: 'hidden' });
  await expect.poll(() => far.baton('devices', '--json')).toEqual([]);
  expect(JSON.parse(fs.readFileSync(file, 'utf8')).machines).toEqual([]);

  await pair((await far.baton('pair', '--json')).url);
  await window.rows(/build/).waitFor();
  await far.baton('revoke', '--all');
  await button(window.toasts('no longer knows this editor'), 'Pair again').waitFor();
  await window.rows(/build/).waitFor({ state: 'hidden' });
});
