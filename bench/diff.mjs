// A 5,000-line diff on a phone whose processor is slowed four times.
import fs from 'node:fs';
import path from 'node:path';
import { launchBrowser, openPhone } from '../test/rig/browser';
import { makeRepository } from '../test/rig/repository';
import { percentile, poll, timed } from './measures.mjs';

/** Pixels a frame: a fast fling. */
const SPEED = 60;
const FRAMES = 600;

const source = (verb) =>
  Array.from({ length: 2500 }, (_, n) => `export const item${n} = await ${verb}('item ${n}', { retries: ${n} });\n`)
    .map((line, n) => (n % 10 ? line : `// Part ${n}\n${line}`))
    .join('');

export async function diff({ box, defer }) {
  const cwd = fs.mkdtempSync(path.join(box.root, 'diff-'));
  const { git, write } = makeRepository(cwd, { 'items.ts': source('load') });
  git('switch', '-c', 'work');
  write({ 'items.ts': source('fetch') });
  const { id } = await box.baton('run', 'demo', '--cwd', cwd, '--json');
  defer(() => box.baton('remove', id));
  const browser = await launchBrowser();
  defer(() => browser.close());
  const page = await openPhone(browser);
  await page.goto((await box.baton('pair', id, '--route', 'loopback', '--json')).url);
  await page.getByRole('tab', { name: 'Changes' }).tap();
  await page.getByRole('button', { name: 'Branch' }).tap();
  const show = await page.getByRole('button', { name: 'Show 5,000 changed lines' }).elementHandle();
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('Emulation.setCPUThrottlingRate', { rate: 4 });
  await cdp.send('Performance.enable', { timeDomain: 'threadTicks' });
  const worked = async () =>
    (await cdp.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value * 1000;

  const open = await timed(async () => {
    await show.evaluate((button) => button.click());
    await poll(() => page.evaluate(() => !!document.querySelector('.code-line')), 20);
  });
  const before = await worked();
  const frames = await page.locator('.reading').evaluate(
    async (pane, [speed, count]) => {
      const times = [];
      while (times.push(await new Promise(requestAnimationFrame)) <= count) pane.scrollTop += speed;
      return times.slice(1).map((time, index) => time - times[index]);
    },
    [SPEED, FRAMES],
  );
  return {
    open,
    busy: ((await worked()) - before) / FRAMES,
    p50: percentile(frames, 0.5),
    p99: percentile(frames, 0.99),
  };
}
