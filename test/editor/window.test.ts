// One window, taken through its commands in order. It has no agent installed.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser, openPhone } from '../rig/browser';
import type { Workbench } from '../rig/vscode';
import { activeTab, badge, button, chatIn, composer, openDesk, pairPhone, rowAction, send, statusBar } from './desk';

let desk: Awaited<ReturnType<typeof openDesk>>;
let window: Workbench;
const violations: string[] = [];

beforeAll(async () => {
  desk = await openDesk({ agents: false });
  window = await desk.vscode.open(desk.box.project);
  window.page.on('console', (line) => /Content Security Policy/.test(line.text()) && violations.push(line.text()));
});
afterAll(() => desk?.close());

const statusOf = async (name: string) => (await desk.sessions()).find((each) => each.name === name)?.status;
const run = (...args: string[]) => desk.box.baton('run', ...args, '--detach');

test('nothing is started or stored until Baton is used', async () => {
  await window.command('View: Show Baton');
  await window.page.getByText("Baton's host is not running").waitFor();
  await expect.poll(desk.vscode.activationTimes).toHaveLength(1);
  expect(fs.existsSync(desk.box.paths.home)).toBe(false);
});

test('an open window notices a host that the command line starts, and makes its folder a project', async () => {
  await desk.box.baton('start');
  await window.page.getByText("Baton's host is not running").waitFor({ state: 'hidden' });
  const client = desk.box.connect();
  await expect.poll(() => client.overview.value?.projects.map(({ path }) => path)).toEqual([desk.box.project]);
  client.close();
});

test('the walkthrough opens at the first try, and the palette has no command that needs a session', async () => {
  await window.command('Baton: Get started');
  await window.page.getByRole('heading', { name: 'Get started with Baton', level: 2 }).waitFor();
  await window.command('View: Close All Editors');
  await window.page.keyboard.press('F1');
  await window.page.locator('.quick-input-box input').fill('>Baton: Restart');
  const listed = window.page.locator('.quick-input-list .label-name', { hasText: 'Baton: Restart' });
  await expect.poll(() => listed.allTextContents()).toEqual(['Baton: Restart host']);
  await window.page.keyboard.press('Escape');
});

test('the terminal profile starts a session, which outlives its terminal', async () => {
  await window.command('Create New Terminal (With Profile)');
  await window.choice('Baton agent session').click();
  await window.choice('Shell').click();
  await expect.poll(() => window.terminalText()).toContain('READY>');
  await window.typeInTerminal('echo $((6 * 7))\n');
  await expect.poll(() => window.terminalText()).toMatch(/^42$/m);
  await window.command('Terminal: Kill the Active Terminal Instance');
  await expect.poll(() => window.terminalText()).toBe('');
  await rowAction(window, 'shell', 'Open terminal');
  await expect.poll(() => window.terminalText()).toMatch(/^42$/m);
});

test('the terminal is drawn at the size of the client that last typed, and takes it back with a key', async () => {
  const [{ id }] = await desk.sessions();
  const client = desk.box.connect();
  await expect.poll(() => client.link.value.state).toBe('online');
  // tmux tells a program of a new size at most four times a second.
  const sizeOnce = (holds) => `until stty size | grep ${holds}; do :; done`;
  const small = client.terminal(id, { resize() {}, write: (_, parsed) => parsed() }, { cols: 40, rows: 8 });
  small.input(`${sizeOnce('40')}\r`);
  await expect.poll(() => window.terminalText()).toMatch(/^8 40$/m);
  const rows = async () => (await window.terminalText()).split('\n').length;
  const fillsPanel = async () => new RegExp(`^${await rows()} \\d{3}$`, 'm').test(await window.terminalText());
  await expect.poll(rows).toBe(8);
  await window.typeInTerminal(`${sizeOnce('-v 40$')}\n`);
  await expect.poll(rows).toBeGreaterThan(8);
  await expect.poll(fillsPanel).toBe(true);

  // A screen that is larger than the panel shows as its text, however the program moves the cursor.
  const large = client.terminal(id, { resize() {}, write: (_, parsed) => parsed() }, { cols: 200, rows: 60 });
  large.input(`clear; printf '\\e[50Hlower\\e[40Hupper\\e[55H'\r`);
  await expect.poll(() => window.terminalText()).toMatch(/^upper\n\nlower\n\nREADY>/m);
  await window.typeInTerminal(`clear; ${sizeOnce('-v 200$')}\n`);
  await expect.poll(fillsPanel).toBe(true);
  client.close();
});

test('Ctrl+C ends a flood of output', async () => {
  await window.typeInTerminal('yes flood\n');
  await expect.poll(() => window.terminalText()).toMatch(/(flood\n){5}/);
  await window.page.keyboard.press('Control+C');
  await expect.poll(async () => (await window.terminalText()).trim()).toMatch(/READY>$/);
});

test("the tree's actions stop, restart, rename, archive and remove", async () => {
  await rowAction(window, 'shell', 'Stop session');
  await window.rows(/shell.*Ended/).waitFor();
  await rowAction(window, 'shell', 'Restart session');
  await window.rows(/shell.*Idle/).waitFor();
  await rowAction(window, 'shell', 'Rename session');
  await window.page.locator('.quick-input-box input').fill('build');
  await window.page.keyboard.press('Enter');
  await window.page.locator('.single-terminal-tab', { hasText: 'build' }).waitFor();
  await rowAction(window, 'build', 'Stop session');
  await rowAction(window, 'build', 'Archive session');
  await window.rows('Archived').click();
  await rowAction(window, 'build', 'Unarchive session');
  await window.rows('Archived').waitFor({ state: 'hidden' });
  await rowAction(window, 'build', 'Remove session');
  await button(window.page.getByRole('dialog'), 'Remove').click();
  await expect.poll(desk.sessions).toEqual([]);
  await window.page.locator('.single-terminal-tab', { hasText: 'build' }).waitFor({ state: 'hidden' });
});

test('the key goes round the sessions that wait, also from a terminal', async () => {
  for (const name of ['first', 'second']) {
    await run('demo', '--name', name);
    await desk.box.baton('send', name, 'go');
    await window.toasts(`${name} needs you`).waitFor();
  }
  await expect.poll(() => badge(window).textContent()).toBe('2');
  await expect.poll(() => statusBar(window).textContent()).toContain('2 sessions need you');
  // The tree is drawn a moment later, and a click on a row that is being replaced is lost.
  await window.rows(/second.*Needs you/).waitFor();
  await rowAction(window, 'second', 'Open terminal');
  await expect.poll(() => window.terminalText()).toContain('npm test');
  for (const name of ['first', 'second', 'first']) {
    await window.page.keyboard.press('ControlOrMeta+Alt+J');
    await expect.poll(() => activeTab(window).textContent()).toBe(name);
    await (await chatIn(window)).locator('.card').waitFor();
  }
});

test('a notification answers its own request, and goes when the request does', async () => {
  await window.toasts('first needs you').getByRole('link', { name: 'Deny' }).click();
  await (await chatIn(window)).getByText('You denied the command').waitFor();
  expect(await statusOf('second')).toBe('needs-you');
  await window.rows(/first.*(Idle|Finished)/).waitFor();
  await rowAction(window, 'second', 'Interrupt turn');
  await expect.poll(() => window.toasts('needs you').count()).toBe(0);
  await desk.box.baton('remove', 'second');
  await window.page.locator('.tab', { hasText: 'second' }).waitFor({ state: 'hidden' });
});

test('a name stays text in the tree, the tab, the status bar and notifications', async () => {
  const name = '$(bug) [a](command:baton.showLog) <b>';
  const seen = async (locator) => (await locator.textContent()).replaceAll('\u200b', '');
  await desk.box.connect().call('rename', { session: (await desk.sessions())[0].id, name });
  await send(await chatIn(window), 'again');
  const toast = window.toasts('needs you');
  expect(await seen(toast)).toContain(name);
  expect(await toast.getByRole('link').allTextContents()).toEqual(['Allow', 'Deny', 'Show']);
  await button(toast, 'Dismiss').waitFor();
  await expect.poll(() => seen(statusBar(window))).toContain('$(bug)');
  expect(await seen(activeTab(window))).toBe(name);
  await window.rows(name).waitFor();
  await toast.getByRole('link', { name: 'Allow' }).click();
  await toast.waitFor({ state: 'hidden' });
});

test('the pairing tab shares a route, stops sharing, and revokes a phone', async () => {
  await window.command('Baton: Continue on phone');
  let panel = await window.webview('.pairing');
  const own = panel.getByRole('group', { name: 'My own HTTPS address' });
  for (const [address, outcome] of [
    ['http://baton.test', 'must use HTTPS'],
    ['baton.test', 'Shared at https://baton.test'],
  ]) {
    await own.getByRole('textbox').fill(address);
    await button(own, 'Use this route').click();
    await panel.getByText(outcome).waitFor();
  }
  const code = () => panel.getByLabel('Pairing code').textContent();
  const first = await code();
  await window.command('Baton: Continue on phone');
  await expect.poll(code).not.toBe(first);
  await button(panel, 'Stop sharing').click();
  await own.waitFor();
  expect(await panel.getByRole('img', { name: 'QR code' }).count()).toBe(0);

  const browser = await launchBrowser();
  try {
    const phone = await openPhone(browser);
    panel = await pairPhone(window, phone);
    await panel.getByText('is paired').waitFor();
    await button(window.toasts('is now paired'), 'Revoke').click();
    await phone
      .getByText(/revoked/i)
      .first()
      .waitFor();
    await panel.getByText('This code has been used').waitFor();
    expect(await desk.box.baton('devices', '--json')).toEqual([]);
  } finally {
    await browser.close();
  }
  await window.command('View: Close Editor');
});

test('a host that dies is reported and stays down, and a prompt waits through a reload to be sent once', async () => {
  process.kill((await desk.box.baton('status', '--json')).pid, 'SIGKILL');
  await button(window.toasts('ended unexpectedly'), 'Start host').waitFor();
  let chat = await chatIn(window);
  await chat.getByText('Offline since').waitFor();
  await window.page.locator('.sidebar .message', { hasText: /Start it again to resume them\.$/ }).waitFor();
  await window.clearToasts();
  await send(chat, 'written while offline');
  await chat.getByText('written while offline').waitFor();
  await window.reload();
  chat = await chatIn(window);
  await chat.getByText('written while offline').waitFor();
  expect(await desk.running()).toBe(false);

  await button(chat, 'Start host').click();
  await window.toasts('Resume all').waitFor();
  await window.clearToasts();
  await button(chat, 'Resume').click();
  await chat.locator('.card').waitFor();
  expect(await chat.getByText('written while offline').count()).toBe(1);
  expect(await composer(chat).inputValue()).toBe('');
});

test('a host that hangs is reported until it answers again', async () => {
  const { pid } = await desk.box.baton('status', '--json');
  const message = window.page.locator('.sidebar .message', { hasText: 'does not answer' });
  process.kill(pid, 'SIGSTOP');
  try {
    // A new connection waits five seconds for its greeting. One that is up would first wait twenty for its next ping.
    await window.reload();
    await message.waitFor();
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await message.waitFor({ state: 'hidden' });
  await expect.poll(() => window.rows('Needs you').count()).toBe(1);
});

test("the log has this window's lines and the host's", async () => {
  await window.command('Baton: Show log');
  const log = async () => (await window.page.locator('.output-view .view-lines').innerText()).replaceAll('\u00a0', ' ');
  await expect.poll(log).toContain('started as process');
  fs.appendFileSync(desk.box.paths.log, 'A later line.\n');
  await expect.poll(log).toContain('A later line.');
});

test('the shell command leaves a foreign file alone, and says when its folder is not on the PATH', async () => {
  const file = path.join(desk.box.home, '.local/bin/baton');
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, 'mine');
  await window.command('Baton: Install shell command');
  await window.toasts('left alone').waitFor();
  expect(fs.readFileSync(file, 'utf8')).toBe('mine');

  fs.rmSync(file);
  await window.command('Baton: Install shell command');
  await window.toasts('not on your PATH').waitFor();
  const { HOME, PATH } = desk.box.desktopEnv;
  expect(JSON.parse(execFileSync(file, ['status', '--json'], { env: { HOME, PATH }, encoding: 'utf8' })).running).toBe(
    true,
  );
});

test('a stored file that cannot be read is reported, and no page broke its security policy', async () => {
  await desk.box.baton('stop');
  await window.page.getByText("Baton's host is not running").waitFor();
  expect(await desk.running()).toBe(false);
  fs.writeFileSync(desk.box.paths.state, '{');
  await window.command('Baton: Start host');
  await window.toasts(/Could not read.*state\.json/).waitFor();
  await window.page.locator('.sidebar .message', { hasText: 'state.json' }).waitFor();
  expect(violations).toEqual([]);
});
