import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../rig/sandbox';
import { button, composer, openDesk, startAgent } from './desk';

test('an older host is kept while it has a session, and an agent that crashes is announced', async () => {
  const desk = await openDesk({ agents: false });
  onTestFinished(desk.close);
  const { box } = desk;
  const older = path.join(box.root, 'older');
  const { time } = JSON.parse(fs.readFileSync(`${ROOT}/dist/build.json`, 'utf8'));
  fs.cpSync(`${ROOT}/dist`, older, { recursive: true });
  for (const file of fs.readdirSync(older).filter((name) => name.endsWith('.js'))) {
    fs.writeFileSync(`${older}/${file}`, fs.readFileSync(`${older}/${file}`, 'utf8').replaceAll(time, `${time - 1}`));
  }
  execFileSync(process.execPath, [`${older}/cli.js`, 'run', 'demo', '--detach'], { env: box.env, cwd: box.project });
  const hostTime = async () => (await box.baton('status', '--json')).build?.time;

  const window = await desk.vscode.open(box.project);
  const restart = button(window.toasts('older build'), 'Restart host');
  await restart.waitFor();
  expect(await hostTime()).toBe(time - 1);
  await restart.click();
  await button(window.page.locator('.monaco-dialog-box'), 'Restart').click();
  await expect.poll(hostTime).toBe(time);

  fs.writeFileSync(`${box.bin}/claude`, '#!/bin/sh\n[ "$1" = --version ] && exec echo 2.1.358\necho Broken; exit 3\n', {
    mode: 0o755,
  });
  await startAgent(window, 'Claude Code');
  await button(window.toasts(/claude failed.*3/), 'Open terminal').click();
  await expect.poll(() => window.terminalText()).toContain('Broken');

  // A new chat takes the keys at once, and its tab has a way to the terminal.
  await startAgent(window, 'Demo (scripted)');
  await window.page.locator('.tab.active', { hasText: 'demo' }).waitFor();
  const chat = await window.webview('.composer textarea:focus');
  await window.page.keyboard.type('hello');
  expect(await composer(chat).inputValue()).toBe('hello');
  await window.command('Terminal: Kill All Terminals');
  await button(window.page.locator('.editor-actions'), 'Open terminal').click();
  await expect.poll(() => window.terminalText()).toContain('scripted demo');
});
