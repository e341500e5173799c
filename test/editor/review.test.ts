// Judging an agent's work with what the editor knows: a real VS Code with its language servers, Claude Code and a phone.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { check } from '../rig/axe';
import { launchBrowser, openPhone } from '../rig/browser';
import { until } from '../rig/vscode';
import { activeTab, button, chatIn, enter, openDesk, send } from './desk';

const PRICE = '\ufeff// Größe\r\nexport const price: number = 12;\r\nexport const tax = 2;';
const CART = 'export const a = 1;\n\n\nexport const b = 2;\n';
const OLD = "export const old: number = 'old';\n";
const TASKS = [
  { label: 'test', type: 'shell', command: 'sh test.sh', group: { kind: 'test', isDefault: true } },
  { label: 'serve', type: 'shell', command: 'echo "up in ${workspaceFolderBasename}"; sleep 600' },
];
const FILES = {
  'price.ts': PRICE,
  'cart.ts': CART,
  'notes.ts': '// hello\nexport {};\n',
  'old.ts': OLD,
  'data.json': '{ "a": 1 }\n',
  'test.sh': `if grep -q twelve price.ts; then printf '\\033[31mno price\\033[0m\\n'; exit 3; fi\n`,
  'tsconfig.json': '{ "compilerOptions": { "lib": ["es5"], "types": [] } }\n',
  '.vscode/tasks.json': JSON.stringify({ version: '2.0.0', tasks: TASKS }),
};

let browser, desk, box, window, phone, client, session;
const file = (name) => path.join(box.project, name);
const read = (name) => fs.readFileSync(file(name), 'utf8');
const now = () => client.overview.value.sessions[0];
const card = (surface) => surface.getByRole('article', { name: 'Verdict' }).last();

async function openFile(name) {
  await window.command('Go to File...');
  await window.page.locator('.quick-input-box input').fill(name);
  await window.choice(name).click();
  await expect.poll(() => activeTab(window).textContent()).toBe(name);
}

async function showChat() {
  await window.command('Baton: Open chat');
  await window.choice('claude').click();
}

/** Has the agent run a command, and gives the verdict on that turn. */
async function turn(command) {
  const count = async () => (await client.call('verdicts', { session })).verdicts.length;
  const before = await count();
  await send(phone, `mock:bash ${command}`);
  await button(phone, 'Allow').click();
  await expect.poll(count).toBe(before + 1);
  await expect.poll(() => now().verdict.pending, { timeout: 60_000 }).toBe(false);
  return now().verdict.text;
}

beforeAll(async () => {
  [browser, desk] = await Promise.all([
    launchBrowser(),
    openDesk({
      bare: false,
      extensions: [path.join(import.meta.dirname, 'late-server')],
      settings: { 'baton.testAfterTurn': true, 'files.autoSave': 'off' },
    }),
  ]);
  ({ box } = desk);
  fs.mkdirSync(file('.vscode'));
  for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(file(name), text);
  execFileSync('git', ['init', '-q'], { cwd: box.project, env: box.env });
  // Through a link, as every folder under /tmp is on macOS.
  fs.symlinkSync(box.project, path.join(box.root, 'linked'));
  ({ id: session } = await box.baton('run', 'claude', '--detach', '--json'));
  window = await desk.vscode.open(path.join(box.root, 'linked'));
  client = box.connect();
  phone = await openPhone(browser);
  await phone.goto((await client.call('pair', { route: 'loopback', session })).url);
  await until(() => client.call('tasks', { session }), 'the window to announce itself');
});
afterAll(async () => {
  await browser?.close();
  await desk?.close();
});

test('the phone shows a type error, sends it back, and undoes the turn around a later edit', async () => {
  expect(await turn(`sed -i 's/12/"twelve"/' price.ts; sed -i s/2/3/ cart.ts`)).toBe(
    '2 files changed · 1 new error · tests failed',
  );
  const error = "Type 'string' is not assignable to type 'number'.";
  await card(phone).getByText(`price.ts:2 ${error}`).waitFor();
  await card(phone).getByText('no price').waitFor();
  await check(phone, 'a verdict');
  expect(await box.baton('show', session)).toContain(
    `= 2 files changed · 1 new error · tests failed\n  price.ts:2: ${error}`,
  );

  await showChat();
  await card(await chatIn(window))
    .getByRole('link', { name: 'price.ts:2' })
    .click();
  await window.page.getByText('Ln 2, Col 1').waitFor();

  await showChat();
  await button(card(await chatIn(window)), 'Review or undo').click();
  await window.rows('price.ts', 'Changes').waitFor();

  await button(card(phone), 'Ask agent to fix').click();
  await phone.locator('.assistant', { hasText: `price.ts:2: ${error}` }).waitFor();
  await expect.poll(() => now().status).toBe('idle');

  await openFile('cart.ts');
  await window.page.keyboard.type('0;');
  await window.command('File: Save');
  await expect.poll(() => read('cart.ts')).toContain('0;');
  await button(card(phone), 'Review or undo').click();
  await button(phone, 'Undo turn').click();
  await button(phone.getByRole('dialog'), 'Undo').click();
  await button(phone.getByRole('dialog', { name: 'Undone' }), 'Done').click();
  expect(fs.readFileSync(file('price.ts'))).toEqual(Buffer.from(PRICE));
  expect(read('cart.ts')).toBe(`0;${CART}`);
  await phone.getByRole('tab', { name: 'Chat' }).click();
});

test('an old error that moved is not new, and only what a server looked at counts as checked', async () => {
  fs.writeFileSync(file('price.ts'), PRICE);
  await openFile('old.ts');
  await window.page.locator('.squiggly-error').first().waitFor();
  expect(await turn(`sed -i '1i // moved' old.ts; echo x > x.txt`)).toBe(
    '2 files changed · no new errors in 1 file, 1 file not checked · tests passed',
  );
  expect(await turn(`echo '{ "a": }' > data.json`)).toBe('1 file changed · 1 new error · tests passed');
  expect(await turn('echo y > x.py')).toBe('1 file changed · not checked · tests passed');
  await window.command('Late: Report');
  await card(phone).getByText('x.py:1 Late').waitFor();
  expect(now().verdict.text).toBe('1 file changed · 1 new error · tests passed');
  await window.page.locator('.tab', { hasText: 'data.json' }).waitFor({ state: 'hidden' });
  expect(await activeTab(window).textContent()).toBe('old.ts');
});

test('a problem and a selection go to the agent', async () => {
  await window.command('Go to Next Problem (Error, Warning, Info)');
  await window.command('Quick Fix...');
  await window.page.locator('.action-widget').getByText('Ask agent to fix').waitFor();
  await window.page.keyboard.press('Enter');
  await phone.locator('.user', { hasText: /Fix what the editor reports:\s+- old\.ts:2: Type 'string'/ }).waitFor();

  await window.page.locator('.tab', { hasText: 'x.py' }).waitFor({ state: 'hidden' });
  await window.command('Select All');
  await window.command('Baton: Send selection to agent');
  await enter(window, 'do with the selection', 'mock:say See `notes.ts:2`.\\n\\n');
  await phone.locator('.user', { hasText: 'old.ts:1-2' }).getByText(OLD).waitFor();
  await showChat();
  await (await chatIn(window)).getByRole('link', { name: 'notes.ts:2' }).click();
  await expect.poll(() => activeTab(window).textContent()).toBe('notes.ts');
  await window.page.getByText('Ln 2, Col 1').waitFor();
});

test('a pending edit warns of unsaved changes, and is allowed from a diff', async () => {
  await window.page.keyboard.type(';');
  await send(phone, 'mock:edit notes.ts');
  const warning = phone.getByText('Unsaved changes in the editor: notes.ts');
  await warning.waitFor();
  await window.command('File: Revert File');
  await warning.waitFor({ state: 'hidden' });

  await window.toasts('needs you').getByRole('link', { name: 'Review' }).click();
  const proposed = window.page.locator('.monaco-diff-editor .editor.modified');
  await expect.poll(() => proposed.textContent()).toMatch(/goodbye.*export/);
  expect(read('notes.ts')).toContain('hello');
  await window.page.locator('.editor-actions').getByRole('button', { name: 'Allow' }).waitFor();
  await window.command('Baton: Allow');
  await proposed.waitFor({ state: 'hidden' });
  await expect.poll(() => now().verdict.text).toBe('1 file changed · no new errors · tests passed');
  expect(read('notes.ts')).toContain('goodbye');
});

test('tasks run from the phone by their listed names, with live output and exit status', async () => {
  await expect(client.call('runTask', { session, name: 'touch x' })).rejects.toThrow('lists no task');
  await button(phone, 'Session menu').click();
  await button(phone, 'Tasks').click();
  await button(phone, 'Run serve').waitFor();
  await button(phone, 'Run serve').click();
  const sheet = phone.getByRole('dialog');
  await sheet.getByRole('log').getByText('up in linked').waitFor();
  await button(sheet, 'Stop').click();
  await sheet.getByText('It was stopped.').waitFor();

  fs.writeFileSync(file('test.sh'), 'echo größe; exit 7');
  await button(sheet, 'All tasks').click();
  await button(sheet, 'Run test').click();
  await sheet.getByText('Failed: exit code 7').waitFor();
  expect(await sheet.getByRole('log').textContent()).toBe('größe\n');
  await check(phone, "a task's output");
  await button(sheet, 'Close').click();
});

test('with no window, a turn is not checked, and verdicts outlive the host', async () => {
  await window.page.goto('about:blank');
  await expect.poll(() => client.call('tasks', { session }).catch(({ code }) => code)).toBe('no-editor');
  expect(await turn('echo wrong > price.ts')).toBe('1 file changed · not checked');
  await card(phone).getByText('No VS Code window').waitFor();
  const { verdicts } = await box.baton('show', session, '--json');
  await box.baton('restart');
  expect((await box.baton('show', session, '--json')).verdicts).toEqual(verdicts);
  expect((await box.baton('show', session)).match(/^= /gm)).toHaveLength(6);
});
