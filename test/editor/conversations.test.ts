// One window with real agents: the History view, a session's settings, dialogs at launch and the hand-over.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { spawnServer } from '../../src/runtime/server';
import type { Workbench } from '../rig/vscode';
import { activeTab, button, chatIn, composer, enter, openDesk, rowAction, send, startAgent } from './desk';

let desk: Awaited<ReturnType<typeof openDesk>>;
let window: Workbench;
const violations: string[] = [];

/** Stores a conversation as Claude Code does, and gives its id. */
function store(cwd: string, ...said: string[]) {
  const sessionId = randomUUID();
  const folder = path.join(desk.box.claudeHome, 'projects', cwd.replace(/[^a-z0-9]/gi, '-'));
  const ids = said.map(() => randomUUID());
  const lines = said.map((text, at) => {
    const type = at % 2 ? 'assistant' : 'user';
    const message = { id: ids[at], role: type, content: at % 2 ? [{ type: 'text', text }] : text };
    const place = { sessionId, cwd, uuid: ids[at], parentUuid: ids[at - 1] ?? null, isSidechain: false };
    return `${JSON.stringify({ ...place, type, message, timestamp: new Date().toISOString() })}\n`;
  });
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, `${sessionId}.jsonl`), lines.join(''));
  return sessionId;
}

const listed = (text?: string | RegExp) => window.rows(text, 'History');
const tabs = () => window.page.locator('.tab .label-name').allTextContents();
const pick = async (...labels: string[]) => {
  for (const label of labels) await window.choice(label).click();
};
async function removeSessions() {
  for (const { id } of await desk.sessions()) await desk.box.baton('remove', id);
  await expect.poll(tabs).toEqual([]);
}

beforeAll(async () => {
  desk = await openDesk({ agents: ['claude', 'gemini', 'opencode'], settings: { 'baton.openOnStart': 'chat' } });
  const steps = Array.from({ length: 60 }, (_, at) => `Step ${at}`);
  store(desk.box.project, 'Fix the parser', ...steps, 'It was the ünusual comma');
  for (let at = 1; at < 2000; at++) store(`/elsewhere/app-${at % 20}`, `Task ${at}`, 'Done');
  window = await desk.vscode.open(desk.box.project);
  window.page.on('console', (line) => /Content Security Policy/.test(line.text()) && violations.push(line.text()));
});
afterAll(() => desk?.close());

test("2,000 conversations are listed by project, this window's first, and found by their text", async () => {
  await window.command('View: Show Baton');
  const show = window.page.locator('.welcome-view-content').getByText('Show history');
  await show.waitFor();
  expect(fs.existsSync(desk.box.paths.home)).toBe(false);
  await show.click();
  await listed(/app-\d+100/)
    .first()
    .waitFor();
  const labels = () => listed().locator('.label-name').allTextContents();
  expect((await labels()).slice(0, 2)).toEqual(['project', 'Fix the parser']);

  await window.command('Baton: Search history');
  await enter(window, 'Search the titles', 'task 1999');
  await expect.poll(labels).toEqual(['app-19', 'Task 1999']);
  await window.command('Baton: Search history');
  await enter(window, 'Search the titles', 'ÜNUSUAL');
  await expect.poll(labels).toEqual(['project', 'Fix the parser']);
  await window.page.getByText('1 conversation holds “ÜNUSUAL”').waitFor();
  await window.command('Baton: Clear history search');
  await listed('app-').first().waitFor();
});

test("one opens read-only, comes back after a reload, and becomes its session's tab where it was read", async () => {
  await listed('Fix the parser').click();
  await (await chatIn(window)).getByText('ünusual comma').waitFor();
  await window.reload();
  const chat = await chatIn(window);
  await chat.getByText('ünusual comma').waitFor();
  expect([await tabs(), await composer(chat).count(), await desk.sessions()]).toEqual([['Fix the parser'], 0, []]);

  const read = chat.getByText('Step 30', { exact: true });
  await chat.getByRole('log').hover();
  await window.page.mouse.wheel(0, -300);
  await button(chat, 'Go to the latest').waitFor();
  await read.scrollIntoViewIfNeeded();
  const { y } = await read.boundingBox();
  await chat.evaluate(() => {
    const look = () =>
      document.body.textContent.includes('Step 30') || (globalThis.blanked ??= document.body.textContent);
    new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
  });
  await button(chat, 'Resume').click();
  await window.rows(/claude.*Idle/).waitFor();
  await composer(chat).waitFor();
  expect(await chat.evaluate(() => globalThis.blanked)).toBeUndefined();
  expect(Math.abs((await read.boundingBox()).y - y)).toBeLessThan(2);
  await send(chat, 'more');
  await chat.getByText('You said: more').waitFor();
  expect(await chat.getByText('ünusual comma').count()).toBe(1);
  await expect.poll(tabs).toEqual([expect.stringMatching(/^claude · /)]);
  await removeSessions();
});

test('one that runs outside is marked and followed, and "Continue here" takes its tab over', async () => {
  const { bin, project: cwd, env, model } = desk.box;
  const byHand = spawnServer({ file: path.join(bin, 'claude'), args: ['mock:gate outside'], cwd, env });
  onTestFinished(() => byHand.stop());
  const history = () => desk.box.baton('history', 'mock:gate', '--json');
  await expect.poll(history).toMatchObject([{ running: true }]);
  await window.command('Baton: Refresh history');
  const row = listed('Running outside Baton');
  await row.click();
  const chat = await chatIn(window);
  await button(chat, 'Continue here').waitFor();
  model.release('outside');
  await chat.locator('.assistant').waitFor();
  await row.hover();
  await row.getByRole('button', { name: 'Continue here' }).click();
  await send(chat, 'only here');
  await chat.getByText('You said: only here').waitFor();
  expect(await tabs()).toEqual([expect.stringMatching(/^claude/)]);
  await removeSessions();
});

test('a session starts with a profile and options, and its mode is shown and changed', async () => {
  await desk.box.baton('config', 'profiles.router', '{"agent":"claude","args":["--effort","low"]}');
  await window.command('Baton: Start agent session');
  const row = window.choice('Claude Code (router)');
  await row.hover();
  await row.getByLabel('Start with options').click();
  await pick('Permission mode', 'Plan', 'Model', 'Other…');
  await enter(window, 'The name that the agent knows', 'sonnet');
  await window.choice('Remote Control').waitFor();
  await pick('Start');
  const chat = await chatIn(window);
  await send(chat, 'with options');
  await chat.getByText('You said: with options').waitFor();
  expect(desk.box.model.requests.at(-1)).toMatchObject({ model: expect.stringContaining('sonnet'), effort: 'low' });
  await window.rows(/(Idle|Finished) \[Plan\]/).waitFor();
  expect(await activeTab(window).textContent()).toBe('claude · Plan');

  await window.page.locator('.editor-actions').getByLabel('Change session settings').click();
  await pick('Permission mode', 'Accept edits');
  await expect.poll(tabs).toEqual(['claude · Accept edits']);
  await removeSessions();
});

test('an agent with no terminal gets none, until its conversation is handed over, and back', async () => {
  await startAgent(window, 'Gemini CLI');
  const chat = await chatIn(window);
  await window.rows(/gemini.*Idle/).waitFor();
  expect(await window.page.getByLabel('Open terminal').count()).toBe(0);
  await send(chat, 'before the hand-over');
  await chat.getByText('You said: before the hand-over').waitFor();
  await window.rows(/gemini.*(Idle|Finished)/).waitFor();
  await rowAction(window, 'gemini', 'Open terminal');
  await expect.poll(() => window.terminalText(), { timeout: 60_000 }).toContain('before the hand-over');
  await window.page.locator('.editor-actions').getByLabel('Hand back to chat').click();
  await expect.poll(() => window.terminalText()).toBe('');
  await composer(chat).waitFor();
  await removeSessions();
  expect(violations).toEqual([]);
});

test('a server to join is asked for, and is still there after a wrong password', async () => {
  const offered = [];
  const server = createServer(
    ({ headers }, response) => (offered.push(headers.authorization), response.writeHead(401).end()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  await window.command('Baton: Start agent session with options');
  await pick('OpenCode', 'Join a server');
  await enter(window, 'The address of a server', `http://127.0.0.1:${server.address().port}`);
  await enter(window, 'Its password', 'secret');
  await pick('Start');
  await window.toasts(/refused the password/).waitFor();
  expect(offered).toContain(`Basic ${btoa('opencode:secret')}`);
  await window.page.getByRole('option', { name: /Join a server.*127\.0\.0\.1/ }).waitFor();
  await window.page.keyboard.press('Escape');
  expect(await desk.sessions()).toEqual([]);
});

test('a question of trust at launch opens the terminal', async () => {
  const folder = fs.mkdtempSync(path.join(desk.box.root, 'new-'));
  await window.page.close();
  window = await desk.vscode.open(folder);
  await startAgent(window, 'Claude Code');
  await expect.poll(() => window.terminalText()).toMatch(/trust/i);
});
