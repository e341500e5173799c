import { expect, onTestFinished, test } from 'vitest';
import { openPhone, launchBrowser } from '../rig/browser';
import { button, chatIn, openDesk, pairPhone, send } from './desk';

test('in the oldest VS Code and with no agent, the walkthrough leads to an approval on the phone', async () => {
  const desk = await openDesk({ agents: false, oldest: true, bare: false });
  onTestFinished(desk.close);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());

  const window = await desk.vscode.open(desk.box.project);
  await window.command('Baton: Get started');
  await window.webview('text=One session, three views');
  expect(await desk.running()).toBe(false);
  await window.page.locator('.getting-started-step.expanded .monaco-button', { hasText: 'Start agent' }).click();
  await window.choice('Demo (scripted)').click();
  await expect.poll(() => window.terminalText()).toContain('scripted demo');
  await send(await chatIn(window), 'Hello');

  const phone = await openPhone(browser);
  await pairPhone(window, phone);
  await button(phone, 'Allow').click();
  await expect.poll(async () => (await desk.sessions())[0].status).toBe('idle');
});
