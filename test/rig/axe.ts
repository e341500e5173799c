import axe from 'axe-core';
import { expect } from 'vitest';

/** Looks for serious and critical violations on what the page shows now, light and dark. */
export async function check(page, screen) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    const { violations, passes } = await page.evaluate(async () => {
      await Promise.allSettled(document.getAnimations().map(({ finished }) => finished));
      return window.axe.run();
    });
    const grave = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
    expect(passes.length).toBeGreaterThan(0);
    expect.soft(grave, `${screen}, ${colorScheme}`).toEqual([]);
  }
}
