import { expect, test } from 'vitest';
import { usePhoneRig } from '../rig/phone';

const rig = usePhoneRig({ agents: false });

test('long code reads and selects as it was written, with a comment coloured to its end', async () => {
  const lines = Array.from({ length: 50 }, (_, n) => ([15, 16, 32].includes(n) ? '' : `  let a${n} = ${n};`));
  const code = ['/*', ...lines.slice(1, 20), '*/', ...lines.slice(21)].join('\n');
  const id = await rig.demoWith([{ kind: 'assistant', text: `\`\`\`ts\n${code}\n\`\`\`` }]);
  const { page } = await rig.pairedPhone(id);
  await expect.poll(() => page.locator('.syntax-comment').allTextContents()).toContain(lines[19]);
  const shown = await page.locator('.code pre').evaluate((pre) => {
    getSelection().selectAllChildren(pre);
    const height = pre.lastElementChild.getBoundingClientRect().bottom - pre.getBoundingClientRect().top;
    return { text: String(getSelection()), lines: Math.round(height / parseFloat(getComputedStyle(pre).lineHeight)) };
  });
  expect(shown).toEqual({ text: code, lines: 50 });
});

test('rows come a few at a time, and what is being read stays still', async () => {
  const id = await rig.demoWith(Array.from({ length: 400 }, (_, n) => ({ kind: 'user', text: `Message ${n}` })));
  const { page, sees } = await rig.pairedPhone(id);
  await sees('Message 399');
  const frames = await page.getByRole('log').evaluate(async (log) => {
    const first = () => log.querySelector('.entry');
    const row = first();
    const seen = [];
    log.scrollTop = 0;
    for (const goal = Number(row.dataset.id.slice(1)) - 40; !(seen.at(-1)?.first <= goal);) {
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      seen.push({ first: Number(first().dataset.id.slice(1)), top: row.getBoundingClientRect().top });
    }
    return seen;
  });
  expect(new Set(frames.map(({ first }) => first)).size).toBeGreaterThan(3);
  for (const { top } of frames) expect(Math.abs(top - frames[0].top)).toBeLessThan(2);
});
