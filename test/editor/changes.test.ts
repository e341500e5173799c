import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { runSession } from '../rig/session';
import { button, openDesk, rowAction } from './desk';

test('changes open in the multi-file diff editor, take viewed marks, and are undone by file or by turn', async () => {
  const { box, vscode, close } = await openDesk();
  onTestFinished(close);
  const sh = (script) => execFileSync('sh', ['-ec', script], { cwd: box.project, env: box.env }).toString();
  sh('git init -q; mkdir src; echo "const old = 1;" > src/a.ts; seq 20 > moved.txt; echo note > notes.md; git add .');
  await box.baton('start');
  const client = box.connect();
  const agent = await runSession(box, client, 'claude', { args: ['--allowedTools', 'Bash'] });
  const window = await vscode.open(box.project);
  const { page } = window;
  const edits = 'sed -i s/old/fresh/ src/a.ts; mv moved.txt src/there.txt; head -c9 /dev/zero > data.bin';
  await agent.send(`mock:bash ${edits}; echo more >> notes.md; until [ -e .git/go ]; do sleep .05; done`);
  await expect.poll(() => sh('cat notes.md')).toContain('more');

  await window.command('Baton: Show changes');
  await window.choice('claude').click();
  const editor = page.locator('.multiDiffEditor');
  await editor.locator('.view-line', { hasText: 'fresh' }).waitFor();
  const rows = window.rows(undefined, 'Changes');
  expect(await rows.allInnerTexts()).toEqual([
    expect.stringMatching(/data.bin\s*binary/),
    expect.stringMatching(/notes.md\s*\+1 −0/),
    expect.stringMatching(/a.ts\s*src · \+1 −1/),
    expect.stringMatching(/there.txt\s*src · from moved.txt/),
  ]);
  await rows.filter({ hasText: 'a.ts' }).getByRole('checkbox').click();
  await page.getByText('1 of 4 files viewed').waitFor();
  await expect.poll(() => box.baton('changes', agent.id, '--json')).toMatchObject([{}, {}, { viewed: true }, {}]);

  await rowAction(window, 'notes.md', 'Open file', 'Changes');
  await page.locator('.editor-instance[aria-label^="notes.md"] .view-lines').click();
  await page.keyboard.type('mine');
  await window.command('File: Save');
  await expect.poll(() => sh('cat notes.md')).toContain('mine');
  await rows.filter({ hasText: /notes.md\s*\+2/ }).waitFor();
  fs.writeFileSync(`${box.project}/.git/go`, '');
  await agent.said('Tool finished');

  await rowAction(window, 'a.ts', 'Undo file', 'Changes');
  await expect.poll(() => rows.count()).toBe(3);
  expect(sh('cat src/a.ts')).toBe('const old = 1;\n');
  await button(window.toasts('Undid src/a.ts'), 'Reverse').click();
  await expect.poll(() => rows.count()).toBe(4);
  // An undo from elsewhere shows at once too.
  const elsewhere = await box.baton('undo', agent.id, 'data.bin', '--yes', '--json');
  await expect.poll(() => rows.count()).toBe(3);
  await box.baton('undo', agent.id, '--step', elsewhere.step);
  await expect.poll(() => rows.count()).toBe(4);

  await window.command('Baton: Choose changes');
  await window.choice('Last turn').click();
  await page.locator('.tab.active', { hasText: 'Last turn' }).waitFor();
  await rows.filter({ hasText: 'a.ts' }).click();
  await page.locator('.tab.active', { hasText: 'a.ts (claude · Last turn)' }).waitFor();
  await button(page, 'Undo turn').click();
  const dialog = page.locator('.monaco-dialog-box');
  await dialog.getByText('notes.md: you saved it during the turn').waitFor();
  await button(dialog, 'Undo').click();
  await page.getByText('files viewed · undone').waitFor();
  expect(sh('git diff --name-only; git ls-files --others')).toBe('');
});
