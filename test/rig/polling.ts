import type { Page } from 'playwright-core';

/**
 * Playwright soon looks for an element only twice a second, and has no setting for it. Hundreds of waits would each
 * lose a quarter of a second. This holds for every page of the process.
 */
export function pollBriskly(page: Page) {
  const frames = Object.getPrototypeOf(page._connection.toImpl(page.mainFrame()));
  frames.retryWithProgressAndBackoff = function (progress, action) {
    return this.retryWithProgressAndTimeouts(progress, [20, 50, 50, 100], action);
  };
}
