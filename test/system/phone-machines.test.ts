// One app and two machines, each behind TLS at an origin of its own.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser, openPhone } from '../rig/browser';
import { startHttps } from '../rig/https';
import { startPushService, usePushService } from '../rig/push';
import { makeSandbox } from '../rig/sandbox';

async function machine(name, service?) {
  const box = await makeSandbox();
  onTestFinished(box.close);
  const preload = path.join(box.root, 'hostname.cjs');
  fs.writeFileSync(preload, `require('os').hostname = () => '${name}';`);
  box.env.NODE_OPTIONS = `--require ${preload}`;
  if (service) {
    box.env.NODE_EXTRA_CA_CERTS = service.cert;
    await box.baton('config', 'pushHosts', JSON.stringify([service.host]));
  } else onTestFinished((service = await startPushService(box)).close);
  const https = await startHttps((await box.baton('status', '--json')).url);
  onTestFinished(https.close);
  await box.baton('run', 'claude', '--name', `${name}-job`);
  const { url } = await box.baton('pair', '--url', https.origin, '--json');
  const ask = (file) => box.baton('send', `${name}-job`, `mock:bash touch ${file}`);
  const made = (file) => expect.poll(() => fs.existsSync(path.join(box.project, file))).toBe(true);
  return { ...box, https, service, url, ask, made };
}

test('one app merges two machines, is called by each, and outlives the one that served it', async () => {
  const laptop = await machine('laptop');
  const server = await machine('server', laptop.service);
  const pins = [laptop, server].map(({ https }) => https.browserArgs[0].replace(/^.*?=/, ''));
  const browser = await launchBrowser([`--ignore-certificate-errors-spki-list=${pins.join()}`]);
  onTestFinished(() => browser.close());
  const page = await openPhone(browser);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  const push = await usePushService(page, laptop.service, laptop.https.origin);
  const button = (name, scope = page) => scope.getByRole('button', { name, exact: true });
  const sees = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
  const card = (text) => page.locator('.card', { hasText: text });

  await page.goto(laptop.url);
  await button('Switch on').tap();
  await button('Switch off').waitFor();
  await button('Settings').tap();
  await button('Add a machine').tap();
  await page.getByRole('textbox', { name: 'Pairing code' }).fill(server.url.replace('https:', 'http:'));
  await button('Pair').tap();
  await sees('only HTTPS machines share an app');
  await page.getByRole('textbox', { name: 'Pairing code' }).fill(server.url);
  await button('Pair').tap();
  await sees('2 of 2 machines online');

  // Both call through the one subscription, the second without being set up.
  for (const box of [laptop, server]) {
    await expect.poll(async () => (await box.exec(['push-test'])).code).toBe(0);
  }
  expect(new Set(push.inbox.pushes.map((notice) => notice.machine)).size).toBe(2);

  // Requests stand on top in the order in which they came, and each answer goes to its own machine.
  await server.ask('first');
  await card('touch first').waitFor();
  await laptop.ask('second');
  await sees('2 sessions need you');
  expect(await page.locator('.card').allInnerTexts()).toEqual(
    ['server · project', 'laptop · project'].map((place) => expect.stringContaining(place)),
  );
  await button(/^laptop-job/).tap();
  await sees('on laptop');
  await button('Back, 1 waiting').tap();
  await button('Allow', card('touch first')).tap();
  await server.made('first');
  await button('Allow', card('touch second')).tap();
  await laptop.made('second');

  // The machine that served the app goes off.
  await expect.poll(() => page.evaluate(() => !!navigator.serviceWorker.controller)).toBe(true);
  await laptop.baton('stop');
  await sees('1 of 2 machines online');
  await laptop.https.close();
  await page.reload();
  await sees('1 of 2 machines online');
  await sees('Offline · last seen just now');
  await sees('Nothing needs you');
  await button('New session').tap();
  expect(await button(/^laptop Offline/).isDisabled()).toBe(true);
  await button(/^server Online/).tap();
  await sees('New session on server');
  await button(/^Start/).tap();
  await sees('on server');
  expect(await server.baton('list', '--json')).toHaveLength(2);

  // The worker answers a notification at the machine that sent it.
  await server.ask('third');
  await button('Back, 1 waiting').waitFor();
  const [{ id: session, requests }] = (await server.baton('list', '--json')).filter((each) => each.requests.length);
  const data = { ...push.inbox.pushes[1], session, request: requests[0].id };
  await page
    .context()
    .serviceWorkers()[0]
    .evaluate(async (data) => {
      const notification = { data, close() {} };
      dispatchEvent(Object.assign(new Event('notificationclick'), { notification, action: 'allow', waitUntil() {} }));
    }, data);
  await server.made('third');

  await button('Back').tap();

  // A short code would be typed at the machine that serves the app.
  await button('Settings').tap();
  await button(/^server Online/).tap();
  await button('Pair another device').tap();
  await sees(`${server.https.origin}/#pair=`);
  await button('Close').tap();

  // A session that two machines list is shown once, under the one that would get its answers.
  await server.baton('stop');
  fs.cpSync(laptop.paths.sessions, server.paths.sessions, { recursive: true });
  await server.baton('start');
  await button(/^laptop-job.*server · project/).waitFor();
  expect(await button(/^laptop-job/).count()).toBe(1);

  await button('Forget').tap();
  await button('Forget laptop').tap();
  await sees('1 of 1');
  const stored = () =>
    page.evaluate(async () =>
      JSON.stringify([localStorage, (await (await caches.open('secrets')).keys()).map(({ url }) => url)]),
    );
  await expect.poll(stored).not.toContain(push.inbox.pushes[0].machine);
  await server.baton('revoke', '--all');
  await sees('no longer paired');
  expect(faults).toEqual([]);
});
