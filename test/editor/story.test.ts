// The main job from end to end: the packaged extension in a real VS Code, the real Claude Code and a phone.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser, openPhone } from '../rig/browser';
import { activeTab, badge, button, chatIn, composer, openDesk, pairPhone, send, startAgent, statusBar } from './desk';

/** Steps 1 to 4, which hold wherever the host runs. */
async function playToApproval(settings: object) {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const desk = await openDesk({ settings });
  onTestFinished(desk.close);
  const { box } = desk;
  const file = (name: string) => path.join(box.project, name);
  const window = await desk.vscode.open(box.project);

  // 1. One pick opens the row, the terminal and the chat.
  await startAgent(window, 'Claude Code');
  let chat = await chatIn(window);
  await expect.poll(() => window.terminalText()).toContain('Claude Code');
  await window.command('View: Show Baton');
  await window.rows(/claude.*Idle/).waitFor();
  expect(await window.rows().locator('.label-name').allTextContents()).toEqual(['project', 'claude']);

  // 2. A prompt in either shows in both.
  await send(chat, 'mock:say This is **bold** text');
  await chat.locator('strong', { hasText: 'bold' }).waitFor();
  await expect.poll(() => window.terminalText()).toContain('This is bold text');
  await window.rows(/claude.*(Idle|Finished)/).waitFor();
  await window.typeInTerminal('mock:think');
  await expect.poll(() => window.terminalText()).toContain('mock:think');
  await window.page.keyboard.press('Enter');
  await chat.getByText('mock:think', { exact: true }).waitFor();
  await chat.getByText('Thought it over.').waitFor();
  expect(await chat.locator('.thinking > button').getAttribute('aria-expanded')).toBe('false');
  fs.writeFileSync(file('hello.txt'), 'hello\n');
  await send(chat, 'mock:edit hello.txt');
  await chat.locator('.card .added', { hasText: 'goodbye' }).waitFor();
  await button(chat, 'Allow').click();
  await expect.poll(() => fs.readFileSync(file('hello.txt'), 'utf8')).toBe('goodbye\n');

  // 3. The phone scans the QR code and lands in that session.
  const phone = await openPhone(browser);
  await pairPhone(window, phone);
  await phone.getByText('Thought it over.').waitFor();
  await window.toasts('is now paired').getByRole('button', { name: 'Revoke' }).waitFor();
  await window.clearToasts();
  await window.command('View: Close Editor');
  chat = await chatIn(window);

  // 4. A request shows everywhere, and an answer from anywhere closes it everywhere.
  const ask = async (prompt: string) => {
    await send(phone, prompt);
    await Promise.all([chat, phone].map((surface) => surface.locator('.card').waitFor()));
  };
  const closedEverywhere = async () => {
    const signs = [chat.locator('.card'), phone.locator('.card'), window.toasts('needs you'), badge(window)];
    await Promise.all(signs.map((sign) => sign.waitFor({ state: 'hidden' })));
    await window.rows(/claude.*(Idle|Finished)/).waitFor();
    expect(await statusBar(window).textContent()).not.toContain('needs you');
    await expect.poll(() => window.terminalText()).not.toContain('Do you want to proceed?');
  };
  const command = 'echo approved > proof.txt';
  await ask(`mock:bash ${command}`);
  await expect.poll(() => window.terminalText()).toContain('Do you want to proceed?');
  for (const surface of [chat, phone]) expect(await surface.locator('.card').textContent()).toContain(command);
  await window.toasts(command).waitFor();
  await expect.poll(() => badge(window).textContent()).toBe('1');
  await expect.poll(() => statusBar(window).textContent()).toContain('claude needs you');
  expect(fs.existsSync(file('proof.txt'))).toBe(false);
  await button(phone, 'Allow').click();
  await closedEverywhere();
  expect(fs.readFileSync(file('proof.txt'), 'utf8')).toBe('approved\n');
  // The chat still follows the conversation, though another tab hid it for a while.
  await button(chat, 'Go to the latest').waitFor({ state: 'hidden' });
  return { desk, window, chat, phone, file, ask, closedEverywhere };
}

test('a session goes from the desk to the phone and back', async () => {
  const { desk, window, chat, phone, file, ask, closedEverywhere } = await playToApproval({});
  const { box } = desk;

  // 4. The other places to answer, and the other kinds of answer.
  await ask('mock:bash touch from-terminal');
  await expect.poll(() => window.terminalText()).toContain('Do you want to proceed?');
  await window.typeInTerminal('');
  // The dialog ignores keys in its first moment.
  const pressYes = () => window.page.keyboard.press('Enter').then(() => fs.existsSync(file('from-terminal')));
  await expect.poll(pressYes, { interval: 500 }).toBe(true);
  await closedEverywhere();
  await ask('mock:bash touch from-notification');
  await window.toasts('touch from-notification').getByRole('link', { name: 'Allow' }).click();
  await closedEverywhere();
  expect(['from-terminal', 'from-notification'].map(file).map(fs.existsSync)).toEqual([true, true]);

  await ask('mock:bash touch denied');
  await button(chat, 'Deny with a reason').click();
  await chat.getByRole('textbox', { name: 'Reason' }).fill('Use make instead');
  await button(chat, 'Deny').click();
  await phone.getByText(/Tool failed:.*Use make instead/).waitFor();
  await closedEverywhere();
  expect(fs.existsSync(file('denied'))).toBe(false);

  await ask('mock:bash node -e 1');
  await button(phone, 'Allow always').click();
  await closedEverywhere();
  expect(fs.readFileSync(file('.claude/settings.local.json'), 'utf8')).toContain('Bash(node');

  await ask('mock:ask');
  for (const choice of ['Blue', 'Small', 'Large']) await phone.getByLabel(choice).check();
  await button(phone, 'Allow').click();
  await chat.getByText(/Tool finished:.*Blue.*Small, Large/).waitFor();
  await closedEverywhere();

  await window.typeInTerminal('');
  for (const mode of ['accept edits on', 'plan mode on']) {
    await window.page.keyboard.press('Shift+Tab');
    await expect.poll(() => window.terminalText()).toContain(mode);
  }
  await ask('mock:plan');
  await chat.locator('.card li', { hasText: 'Test it' }).waitFor();
  await button(chat, 'Allow').click();
  await closedEverywhere();

  // 5. The phone queues, interrupts and types.
  await send(phone, 'mock:gate never');
  await phone.getByText('Before the gate.').waitFor();
  await send(phone, 'sent while it works');
  await chat.locator('.pending', { hasText: 'sent while it works' }).waitFor();
  await button(phone, 'Interrupt').click();
  await phone.getByRole('button', { name: 'Resume queue' }).click();
  await chat.getByText('You said: sent while it works').waitFor();
  await phone.getByRole('tab', { name: 'Terminal' }).click();
  await phone.getByRole('region', { name: 'Terminal screen' }).getByText('You said: sent while').waitFor();
  await phone.getByRole('textbox', { name: 'Terminal input' }).fill('typed on the phone');
  await button(phone, 'Enter').click();
  await chat.getByText('You said: typed on the phone').waitFor();
  await window.page.getByText('claude (sized for another screen)').waitFor();

  // It starts, stops, restarts and removes another session.
  await button(phone, 'Back').click();
  await button(phone, 'New session').click();
  await phone.getByRole('combobox', { name: 'Agent' }).selectOption('Shell');
  await button(phone, 'Start').click();
  const menu = async (item: string) => {
    await button(phone, 'Session menu').click();
    await phone.getByRole('dialog').getByText(item, { exact: true }).click();
  };
  await window.rows(/shell.*Idle/).waitFor();
  await menu('Stop');
  await window.rows(/shell.*Ended/).waitFor();
  await menu('Resume');
  await window.rows(/shell.*Idle/).waitFor();
  await menu('Remove');
  await button(phone, 'Remove').click();
  await window.rows('shell').waitFor({ state: 'hidden' });
  await phone.getByText('claude', { exact: true }).click();

  // 6. A reload in the middle of a turn, which neither the agent nor the phone notices.
  let dials = 0;
  phone.on('websocket', () => dials++);
  const agents = () => fs.readdirSync(path.join(box.claudeHome, 'sessions')).filter((name) => name.endsWith('.json'));
  const [before, [session]] = [agents(), await desk.sessions()];
  expect(before).toHaveLength(1);
  await send(chat, 'mock:gate reload');
  await chat.getByText('Before the gate.').nth(1).waitFor();
  await composer(chat).fill('half a thought');
  await window.reload();
  box.model.release('reload');
  const restored = await chatIn(window);
  await restored.getByText('After the gate.').waitFor();
  await restored.getByText('Thought it over.').waitFor();
  expect(await composer(restored).inputValue()).toBe('half a thought');
  await expect.poll(() => window.terminalText()).toMatch(/Before the gate\.\s+After the gate\./);
  await phone.getByText('After the gate.').waitFor();

  // Two windows show the same sessions, and closing the first ends nothing.
  const second = await desk.vscode.open(box.home);
  await second.command('View: Show Baton');
  await second.rows('claude').click();
  await expect.poll(() => activeTab(second).textContent()).toMatch(/^claude · /);
  await window.page.close();
  await send(await chatIn(second), 'from the second window');
  await phone.getByText('You said: from the second window').waitFor();
  expect(agents()).toEqual(before);
  expect((await desk.sessions()).map(({ id }) => id)).toEqual([session.id]);
  expect(dials).toBe(0);
});

test('the same holds with the host inside the window, and a reload offers to resume', async () => {
  const { desk, window, phone } = await playToApproval({ 'baton.host.location': 'window' });
  expect((await desk.box.baton('status', '--json')).location).toBe('window');

  await window.reload();
  const chat = await chatIn(window);
  await chat.getByText('Thought it over.').waitFor();
  await button(chat, 'Resume').click();
  await send(phone, 'after the reload');
  await chat.getByText('You said: after the reload').waitFor();
  await expect.poll(() => window.terminalText()).toContain('You said: after the reload');

  await desk.box.baton('stop');
  await window.page.getByText("Baton's host is not running").waitFor();
  await window.reload();
  await (await chatIn(window)).getByText('not running').waitFor();
  expect(await desk.running()).toBe(false);
});
