import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { pairKey } from '../rig/device';
import { button, chatIn, openDesk, send, startAgent } from './desk';

const hostile = (what) => `<img src=${what}> [a](command:b) $(bug)`;

test('a hostile answer, file, branch and device stay text in webviews, tooltips and notifications', async () => {
  const desk = await openDesk({});
  onTestFinished(desk.close);
  const { project } = desk.box;
  fs.mkdirSync(path.join(project, '.git'), { recursive: true });
  fs.writeFileSync(path.join(project, '.git/HEAD'), `ref: refs/heads/${hostile('branch')}\n`);
  const window = await desk.vscode.open(project);
  const staysText = async (scope, what) => {
    await expect.poll(async () => (await scope.textContent()).replaceAll('\u200b', '')).toContain(hostile(what));
    expect(await scope.locator('img, .codicon-bug, a:text-is("a")').count()).toBe(0);
  };

  await startAgent(window, 'Claude Code');
  const chat = await chatIn(window);
  await send(chat, `mock:say ${hostile('answer')}`);
  await chat.locator('.assistant').getByText('<img src=answer>').waitFor();
  await send(
    chat,
    `mock:tool Write ${JSON.stringify({ file_path: path.join(project, hostile('file')), content: '' })}`,
  );
  await staysText(chat.locator('.card'), 'file');
  expect(await chat.locator('.chat :is(img, a)').count()).toBe(0);
  await staysText(window.toasts('needs you'), 'file');

  await window.command('View: Show Baton');
  await staysText(window.rows('project').first(), 'branch');
  await window
    .rows(/claude/)
    .locator('.label-name')
    .hover();
  await staysText(window.page.locator('.workbench-hover'), 'branch');

  await pairKey((await desk.box.baton('pair', '--route', 'loopback', '--json')).url, hostile('device'));
  await staysText(window.toasts('is now paired'), 'device');
  await window.command('Baton: Continue on phone');
  const panel = await window.webview('.pairing');
  await button(panel, 'Revoke').waitFor();
  await staysText(panel.getByRole('region', { name: 'Paired devices' }), 'device');
});
