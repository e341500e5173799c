import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { spawnServer } from '../../src/runtime/server';
import { usePhoneRig } from '../rig/phone';
import { storeConversation } from '../rig/past';

const rig = usePhoneRig();
const sessions = () => rig.desk.overview.value.sessions;

async function openHistory() {
  const phone = await rig.pairedPhone();
  onTestFinished(async () => {
    await Promise.all(sessions().map(({ id }) => rig.desk.call('remove', { session: id })));
    fs.rmSync(path.join(rig.box.claudeHome, 'projects'), { recursive: true, force: true });
  });
  // The service worker first fetches the whole app.
  await phone.page.evaluate(() => navigator.serviceWorker.ready.then(() => {}));
  phone.network.bytes = 0;
  await phone.button('History').tap();
  return { ...phone, search: phone.page.getByRole('textbox', { name: 'Search' }) };
}

test('2,000 conversations come a page at a time, by project, and are found by title and text', async () => {
  for (let n = 0; n < 2000; n++) {
    const prompts = [`Task ${n}`, n === 1500 ? 'a Ñeedle in the hay' : 'hay'];
    storeConversation(rig.box, { cwd: `/code/app-${n < 100 ? 'busy' : n % 50}`, prompts, age: (n + 1) * 60_000 });
  }
  const { page, network, button, search, sees } = await openHistory();
  await button('All in app-busy').waitFor();
  expect(await page.getByRole('region', { name: 'app-busy' }).getByRole('button').count()).toBe(4);
  expect(network.bytes).toBeLessThan(40_000);

  await button('All in app-busy').tap();
  const rows = button(/^Task/);
  for (const count of [40, 80, 100]) {
    await expect.poll(() => rows.count()).toBe(count);
    await page.getByRole('main').evaluate((list) => list.scrollTo(0, list.scrollHeight));
  }
  await button(/^Task 99 /).tap();
  await sees('Answer to Task 99');
  await page.goBack();
  await button(/^Task 99 /).waitFor();
  expect(await page.getByRole('main').evaluate((list) => list.scrollTop)).toBeGreaterThan(4000);
  await button('Back').tap();

  const titles = async () => (await rows.allInnerTexts()).map((text) => text.split('\n')[0]);
  await button('All in app-busy').waitFor();
  await search.fill('ñeedle');
  await expect.poll(titles).toEqual(['Task 1500']);
  await search.fill('task 1999');
  await expect.poll(titles).toEqual(['Task 1999']);

  network.cut();
  await search.fill('no such words');
  await sees('This loads once it is back');
  network.up = true;
  await sees('Nothing found');
});

test('a past conversation opens read-only, scrolls back, and resumes with all that was shown', async () => {
  const prompts = Array.from({ length: 150 }, (_, n) => `Step ${n}.`);
  const id = storeConversation(rig.box, { cwd: rig.box.project, prompts });
  const { page, button, message, send, sees } = await openHistory();
  await button(/^Step 0/).tap();
  await sees('Answer to Step 149.');
  const log = page.getByRole('log');
  const early = log.getByText('Answer to Step 0.');
  expect([await message.count(), await early.count()]).toEqual([0, 0]);
  await expect.poll(() => log.evaluate((view) => view.scrollTo(0, 0)).then(() => early.count())).toBe(1);

  await page.evaluate(() => {
    window.blanks = 0;
    const check = () => (window.blanks += Number(!document.body.textContent.includes('Answer to Step 0.')));
    new MutationObserver(check).observe(document.body, { childList: true, subtree: true });
  });
  await button('Resume').tap();
  await expect.poll(sessions).toMatchObject([{ conversation: id, status: 'idle' }]);
  await button('Session menu').waitFor();
  expect(await page.evaluate(() => window.blanks)).toBe(0);
  await send('one more');
  await sees('You said: one more');
  expect(await log.getByText('Answer to Step 149.').count()).toBe(1);

  await page.goBack();
  await button(/Running/).tap();
  await message.waitFor();
});

test('one that runs outside Baton is marked, followed live, and forked by "Continue here"', async () => {
  const { bin, project: cwd, env, model } = rig.box;
  const gate = randomUUID();
  const program = spawnServer({ file: path.join(bin, 'claude'), args: [`mock:gate ${gate}`], cwd, env });
  const listed = async () => (await rig.desk.call('history', {})).conversations;
  await expect.poll(listed).toMatchObject([{ running: true }]);
  const [{ id }] = await listed();
  const { button, send, sees } = await openHistory();
  onTestFinished(() => program.stop());
  await button(/Running/).tap();
  await button('Continue here').waitFor();
  model.release(gate);
  await sees(/after the gate/i);
  await button('Continue here').tap();
  await send('only here');
  await sees('You said: only here');
  await expect.poll(() => sessions()[0].conversation).not.toBe(id);
});
