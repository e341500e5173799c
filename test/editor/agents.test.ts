// One window with no real agent: the Agents view, the pick, and the API for other extensions.
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Workbench } from '../rig/vscode';
import { button, enter, openDesk, rowAction, startAgent, toggleView } from './desk';

let desk: Awaited<ReturnType<typeof openDesk>>;
let window: Workbench;

beforeAll(async () => {
  desk = await openDesk({ agents: false, extensions: [path.join(import.meta.dirname, 'guest')] });
  window = await desk.vscode.open(desk.box.project);
});
afterAll(() => desk?.close());

const rows = (text: string | RegExp) => window.rows(text, 'Agents');
const dialog = () => window.page.locator('.monaco-dialog-box');
const program = (file: string, script: string) => fs.writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
const agentsInConfig = () => JSON.parse(fs.readFileSync(desk.box.paths.config, 'utf8')).agents;
const labels = () => window.page.locator('.quick-input-list .label-name').allTextContents();

const CLAUDE = `echo "$*" >> "$HOME/runs"
case "$*" in
  --version) echo 9.8.7 ;;
  doctor) echo 'Search: fine'; echo 'Updates: off' ;;
  'auth status') [ -e "$HOME/in" ] && echo '{"loggedIn": true}' || echo '{"loggedIn": false}' ;;
  'auth login') echo 'Paste the code'; read code; touch "$HOME/in" ;;
esac`;

async function callApi(method: string, argument: unknown) {
  await window.clearToasts();
  await window.command('Guest: Call Baton');
  await enter(window, 'The call', JSON.stringify([method, argument]));
  return window.toasts('Guest:').locator('.notification-list-item-message').textContent();
}

test('opening the view starts no host, and its button does', async () => {
  await window.command('View: Show Baton');
  for (const view of ['Agents', 'Sessions', 'History']) await toggleView(window, view);
  const check = window.page.locator('.welcome-view-content').getByText('Check agents');
  await check.waitFor();
  expect(fs.existsSync(desk.box.paths.home)).toBe(false);
  await check.click();
  await rows(/Claude Code.*Not installed/).waitFor();
});

test('a missing agent comes last in the pick, and leads to its installer, which is shown first', async () => {
  const { home, bin } = desk.box;
  program(`${home}/package`, CLAUDE);
  program(`${bin}/npm`, `cp "${home}/package" "${bin}/claude"; echo "added $3"`);
  await window.command('Baton: Start agent session');
  await window.choice('Claude Code').getByText('Not installed').waitFor();
  expect((await labels()).slice(0, 3)).toEqual(['Demo (scripted)', 'Shell', 'Claude Code']);
  await window.choice('Claude Code').click();
  await dialog().getByText('npm install -g @anthropic-ai/claude-code').waitFor();
  await button(dialog(), 'Cancel').click();
  expect(await desk.sessions()).toEqual([]);

  await rowAction(window, 'Claude Code', 'Install', 'Agents');
  await button(dialog(), 'Install').click();
  await expect.poll(() => window.terminalText()).toContain('added @anthropic-ai/claude-code');
  await window.toasts('Claude Code is installed').waitFor();
  await rows(/Claude Code.*Signed out.*9\.8\.7/).waitFor();
});

test("sign-in runs in a terminal, and the view then has the agent's path and its own check", async () => {
  await rowAction(window, 'Claude Code', 'Sign in', 'Agents');
  await dialog().getByText('claude auth login').waitFor();
  await button(dialog(), 'Sign in').click();
  await expect.poll(() => window.terminalText()).toContain('Paste the code');
  await window.typeInTerminal('1234\n');
  await rows(/Claude Code.*Ready.*9\.8\.7/).click();
  await rows(`${desk.box.bin}/claude`).waitFor();
  await rows('Search: fine').click();
  await dialog().getByText('Updates: off').waitFor();
  await window.page.keyboard.press('Escape');
});

test('a view that comes back with its window runs no agent until it is asked to', async () => {
  const runs = `${desk.box.home}/runs`;
  fs.rmSync(runs);
  await window.reload();
  await rows(/Claude Code.*Installed$/).waitFor();
  await window.command('Baton: Start agent session');
  await window.choice('Claude Code').waitFor();
  await window.page.keyboard.press('Escape');
  expect(fs.existsSync(runs)).toBe(false);

  program(`${desk.box.bin}/claude`, 'echo "libfoo is missing" >&2; exit 1');
  await window.command('Baton: Check agents');
  await rows(/Claude Code.*Does not start/).waitFor();
  await rows('libfoo is missing').waitFor();
});

test('an agent that is off is enabled only once its notice is accepted', async () => {
  const client = desk.box.connect();
  const agent = () => client.overview.value?.agents.find(({ id }) => id === 'antigravity');
  await rowAction(window, 'Antigravity', 'Enable', 'Agents');
  expect(await dialog().textContent()).toContain(agent().notice);
  await button(dialog(), 'Cancel').click();
  await rowAction(window, 'Antigravity', 'Enable', 'Agents');
  expect(agent().enabled).toBe(false);
  await button(dialog(), 'Accept and enable').click();
  await rows(/Antigravity.*Not installed/).waitFor();
  expect(agent().enabled).toBe(true);
});

test('another extension adds an agent, cannot replace one, and removes its own', async () => {
  const args = ['-c', 'echo "$GREETING"; cat'];
  const echo = { id: 'echo', label: 'Echo', kind: 'terminal', command: 'sh', args, env: { GREETING: 'Hello, guest' } };
  await desk.box.baton('config', 'agents.mine', '{"kind":"terminal","command":"top"}');
  const before = agentsInConfig();
  for (const [change, error] of [
    [{ id: 'claude' }, 'built in'],
    [{ id: 'mine' }, "the user's own"],
    [{ id: 'claude.env' }, 'small letters'],
    [{ kind: 'other' }, 'kind'],
  ]) {
    expect(await callApi('registerAgent', { ...echo, ...change })).toContain(error);
  }
  await callApi('unregisterAgent', 'mine');
  expect(agentsInConfig()).toEqual(before);

  expect(await callApi('registerAgent', echo)).toBe('Guest: done');
  await startAgent(window, 'Echo');
  await expect.poll(() => window.terminalText()).toContain('Hello, guest');

  await desk.box.baton('config', 'agents.echo.env.KEY', 'secret');
  await desk.box.baton('stop');
  expect(await callApi('registerAgent', echo)).toBe('Guest: done');
  expect(await desk.running()).toBe(false);
  await callApi('registerAgent', { ...echo, label: 'Echo 2' });
  expect(agentsInConfig().echo).toMatchObject({ label: 'Echo 2', env: { KEY: 'secret' } });
  await callApi('unregisterAgent', 'echo');
  expect(agentsInConfig()).toEqual(before);
});
