import { chromium, devices, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import which from 'which';

/** 127.0.0.1 written as IPv6. The bridge takes it for loopback, but Chromium does not count it as a secure context. */
export const INSECURE_HOST = '[::ffff:7f00:1]';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'chrome'];

export function launchBrowser(args: string[] = []): Promise<Browser> {
  const executablePath = process.env.CHROMIUM ?? NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!executablePath && process.platform === 'linux') {
    throw new Error('No Chromium was found. Put one on PATH, or name it in CHROMIUM.');
  }
  return chromium.launch({
    // Elsewhere Chrome is an app, which Playwright finds.
    ...(executablePath ? { executablePath } : { channel: 'chrome' }),
    args: [`--host-resolver-rules=MAP ${INSECURE_HOST.slice(1, -1)} 127.0.0.1, MAP *.test 127.0.0.1`, ...args],
  });
}

/** A phone with storage of its own. `page.context().close()` ends it. */
export async function openPhone(browser: Browser, options: BrowserContextOptions = {}): Promise<Page> {
  const context = await browser.newContext({ ...devices['Pixel 7'], deviceScaleFactor: 2, ...options });
  return context.newPage();
}

/** The same loopback address as an insecure origin, as a phone sees it over Wi-Fi. */
export function insecure(url: string): string {
  return Object.assign(new URL(url), { hostname: INSECURE_HOST }).href;
}
