// The `url` route: Chromium, through Caddy, to the built host.
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { bridgeHome, testBridge } from '../rig/bridge';
import { launchBrowser, openPhone } from '../rig/browser';
import { startHttps } from '../rig/https';
import { makeSandbox } from '../rig/sandbox';

let box;
beforeAll(async () => {
  box = await makeSandbox({ agents: false });
  await box.baton('run', 'demo', '--name', 'far-away', '--detach');
});
afterAll(() => box.close());

async function phoneBehindTls(target) {
  const https = await startHttps(target);
  onTestFinished(https.close);
  const browser = await launchBrowser(https.browserArgs);
  onTestFinished(() => browser.close());
  return { origin: https.origin, page: await openPhone(browser) };
}

test('a phone pairs over HTTPS, and is cut off while sharing is stopped', async () => {
  const { origin, page } = await phoneBehindTls((await box.baton('status', '--json')).url);
  const devices = () => box.baton('devices', '--json');
  expect((await page.goto(origin)).status()).toBe(403);
  await page.goto('about:blank');
  await page.goto((await box.baton('pair', '--url', origin, '--json')).url);
  await page.getByText('far-away').first().waitFor();
  expect(await devices()).toMatchObject([{ route: 'url', online: true }]);

  await box.baton('pair', '--stop');
  expect(await devices()).toMatchObject([{ online: false }]);
  await box.baton('pair', '--route', 'url');
  await expect.poll(devices, { timeout: 20_000 }).toMatchObject([{ online: true }]);
});

test('the origin is secure, and registers a service worker', async () => {
  const home = bridgeHome();
  fs.writeFileSync(path.join(home, 'phone/worker.js'), '');
  const { bridge } = await testBridge({ home });
  const { origin, page } = await phoneBehindTls(bridge.url);
  await page.goto((await bridge.pair({ url: origin })).url);
  const scope = await page.evaluate(async () => {
    await navigator.serviceWorker.register('/worker.js');
    return (await navigator.serviceWorker.ready).scope;
  });
  expect(scope).toBe(`${origin}/`);
});
