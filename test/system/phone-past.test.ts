import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { spawnServer } from '../../src/runtime/server';
import { usePhoneRig } from '../rig/phone';

const rig = usePhoneRig();
const LINES = Array.from({ length: 60 }, (_, n) => `Line ${n}`).join('\\n\\n');

test.each(['Continue here', 'Resume'])('"%s" keeps what is shown, and where', async (action) => {
  const cwd = fs.mkdtempSync(path.join(rig.box.root, 'hand-'));
  rig.box.trust(cwd);
  const args = [`mock:say ${LINES}`];
  const program = spawnServer({ file: path.join(rig.box.bin, 'claude'), args, cwd, env: rig.box.env });
  onTestFinished(() => program.stop());
  const listed = async () => (await rig.desk.call('history', { cwd })).conversations[0];
  await expect.poll(listed).toBeDefined();
  const past = rig.desk.timeline((await listed()).id);
  await expect.poll(() => past.state.value?.items.at(-1)?.kind).toBe('assistant');
  past.close();
  if (action === 'Resume') await program.stop();

  const { page, origin, button, message, send, sees } = await rig.pairedPhone();
  await page.goto(`${origin}/#view=history&past=${(await listed()).id}`);
  const line = page.locator('.assistant').getByText('Line 20', { exact: true });
  await line.scrollIntoViewIfNeeded();
  await button('Go to the latest').waitFor();
  expect(await message.count()).toBe(0);
  const scrolled = () => page.getByRole('log').evaluate((log) => log.scrollTop);
  const before = await scrolled();
  await page.evaluate(() => {
    window.counts = new Set();
    const count = () => window.counts.add(document.querySelectorAll('.assistant').length);
    new MutationObserver(count).observe(document.body, { childList: true, subtree: true });
  });
  await button(action).tap();
  await sees('Idle');
  expect(await page.evaluate(() => [...window.counts])).toEqual([1]);
  expect(await scrolled()).toBeCloseTo(before, -1);
  await send('and now');
  await sees('You said: and now');
  await expect.poll(() => page.locator('.user, .assistant').count()).toBe(4);
});
