// The phone as an app: Chromium, through real TLS, to the built host and real Claude Code.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import QRCode from 'qrcode';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { when } from '../../src/client/when';
import { launchBrowser, openPhone } from '../rig/browser';
import { startHttps } from '../rig/https';
import { startPushService, usePushService } from '../rig/push';
import { makeSandbox, ROOT } from '../rig/sandbox';

const IPHONE = 'Mozilla/5.0 (iPhone; CPU iPhone OS 18_4 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Safari/604.1';
const TABLET = { viewport: { width: 1100, height: 780 }, screen: { width: 1100, height: 780 } };
const SLOW = { timeout: 30_000 };

let box, desk, service, https, browser, camera;
beforeAll(async () => {
  box = await makeSandbox();
  service = await startPushService(box);
  https = await startHttps((await box.baton('status', '--json')).url);
  camera = path.join(box.root, 'camera.y4m');
  const fakeCamera = ['--use-fake-device-for-media-stream', `--use-file-for-fake-video-capture=${camera}`];
  browser = await launchBrowser([...https.browserArgs, ...fakeCamera]);
  desk = box.connect();
  await when(() => desk.overview.value);
  await desk.call('addProject', { path: box.project });
  await newLink();
});
afterAll(async () => {
  await browser?.close();
  await https?.close();
  service?.close();
  await box.close();
});

const newLink = async (session?) => (await desk.call('pair', { url: https.origin, session })).url;
const sessionOf = (id) => desk.overview.value.sessions.find((each) => each.id === id);

async function start(agent) {
  const { id } = await desk.post('start', { agent, cwd: box.project });
  onTestFinished(() => desk.call('remove', { session: id }));
  await when(() => sessionOf(id).status === 'idle');
  return id;
}

async function newPhone(options = {}) {
  const page = await openPhone(browser, options);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  onTestFinished(async () => {
    await page.context().close();
    await desk.call('revoke', { device: 'all' });
    expect(faults).toEqual([]);
  });
  return {
    page,
    push: await usePushService(page, service, https.origin),
    button: (name) => page.getByRole('button', { name, exact: true }),
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    message: page.getByRole('textbox', { name: 'Message' }),
    stored: () => page.evaluate(() => JSON.stringify(localStorage)),
  };
}

async function pairedPhone(session?, options = {}) {
  const phone = await newPhone(options);
  await phone.page.goto(await newLink(session));
  await expect.poll(() => phone.page.evaluate(() => !!navigator.serviceWorker.controller), SLOW).toBe(true);
  const [worker] = phone.page.context().serviceWorkers();
  // Chromium forgets a notification that it is asked about while putting it up, so the test takes turns with the worker.
  await worker.evaluate(() => {
    let last = Promise.resolve();
    for (const name of ['showNotification', 'getNotifications']) {
      const real = registration[name].bind(registration);
      registration[name] = (...args) => (last = last.then(() => real(...args)));
    }
  });
  const shown = () =>
    worker.evaluate(async () =>
      (await registration.getNotifications()).map(({ title, body, actions }) => ({
        title,
        body,
        actions: actions.map((a) => a.title),
      })),
    );
  /** No tool can tap a real notification, and a made event may not be extended. */
  const tap = (action = '') =>
    worker.evaluate(async (action) => {
      const [notification] = await registration.getNotifications();
      dispatchEvent(
        Object.assign(new NotificationEvent('notificationclick', { notification, action }), {
          waitUntil: (work) => (self.tapped = work.catch(() => {})),
        }),
      );
    }, action);
  return { ...phone, shown, tap };
}

test('the app meets the criteria for installing', async () => {
  const { page, sees } = await pairedPhone();
  await sees('Install the app');
  const cdp = await page.context().newCDPSession(page);
  const { installabilityErrors } = await cdp.send('Page.getInstallabilityErrors');
  // Every test has a private window of its own.
  expect(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito')).toEqual([]);
  const { errors, data } = await cdp.send('Page.getAppManifest');
  expect(errors).toEqual([]);
  const { icons, ...manifest } = JSON.parse(data);
  expect(manifest).toMatchObject({ name: 'Baton', start_url: '/', display: 'standalone' });
  const pngs = icons.filter(({ type }) => type === 'image/png');
  const widthOf = (src) =>
    page.evaluate(async (src) => (await createImageBitmap(await (await fetch(src)).blob())).width, src);
  expect(await Promise.all(pngs.map(({ src }) => widthOf(src)))).toEqual([192, 512]);
});

test('the app pairs from its camera, and from a picture', async () => {
  const id = await start('demo');
  const { modules } = QRCode.create(await newLink(id));
  const side = 640;
  const cell = (at) => Math.floor(at / 8) - 8;
  const dark = (x, y) => Math.min(x, y) >= 0 && Math.max(x, y) < modules.size && modules.get(y, x);
  const luma = Buffer.from(
    Array.from({ length: side * side }, (_, at) => (dark(cell(at % side), cell(at / side)) ? 16 : 235)),
  );
  const head = Buffer.from(`YUV4MPEG2 W${side} H${side} F10:1 Ip A1:1 C420jpeg\nFRAME\n`);
  fs.writeFileSync(camera, Buffer.concat([head, luma, Buffer.alloc(luma.length / 2, 128)]));

  const filming = await newPhone();
  await filming.page.context().grantPermissions(['camera'], { origin: https.origin });
  await filming.page.goto(https.origin);
  await filming.button('Scan QR code').tap();
  await filming.message.waitFor();
  await expect.poll(() => desk.overview.value.devices).toHaveLength(1);

  const { page, button, sees, message } = await newPhone();
  const choose = async (text) =>
    page
      .getByLabel('Choose a picture')
      .setInputFiles({ name: 'qr.png', mimeType: 'image/png', buffer: await QRCode.toBuffer(text) });
  await page.goto(https.origin);
  await button('Scan QR code').tap();
  await sees('may not use the camera');
  await choose('A menu');
  await sees('is not Baton’s');
  await choose(await newLink(id));
  await message.waitFor();
  await expect.poll(() => desk.overview.value.devices).toHaveLength(2);
});

test('a Safari tab shows a code for the installed app, which can then revoke it and unpair itself', async () => {
  const tab = await pairedPhone(undefined, { userAgent: IPHONE });
  await tab.sees('Add to Home Screen');
  await tab.button('Show a code for the app').tap();
  const app = await newPhone();
  await app.page.goto(https.origin);
  await app.page.getByRole('textbox').fill(await tab.page.getByLabel('Pairing code').textContent());
  await app.button('Pair').tap();
  await app.button('Settings').tap();
  await app.button('Revoke').tap();
  await app.button('Revoke Safari on iPhone').tap();
  await tab.sees('it was revoked');
  await app.button('Switch on').tap();
  await app.button('Switch off').waitFor();
  await app.button('Unpair').tap();
  await app.button('Unpair this device').tap();
  await app.sees('Pair again');
  const kept = async () => [
    localStorage.length,
    await caches.keys(),
    (await navigator.serviceWorker.getRegistrations()).length,
  ];
  for (const { page } of [tab, app]) await expect.poll(() => page.evaluate(kept)).toEqual([0, [], 0]);
});

test('the app starts offline on the last known state, where no request can be answered', async () => {
  const id = await start('demo');
  const { page, button, sees, message, stored } = await pairedPhone(id);
  await desk.post('prompt', { session: id, text: 'words to remember' });
  await button('Allow').waitFor();
  await expect.poll(stored, SLOW).toContain('needs-you');
  await message.fill('a draft');
  await desk.call('stopSharing', {});
  await page.context().setOffline(true);
  await page.reload();
  await sees('words to remember');
  await sees('Offline since');
  expect([await button('Allow').count(), await message.inputValue()]).toEqual([0, 'a draft']);
  await button('Back').tap();
  await sees('last known state');

  await newLink();
  await page.context().setOffline(false);
  await button('Allow').waitFor();
  expect(await page.getByText('last known state').count()).toBe(0);
});

test('Allow on a notification runs the real agent’s command, with the app closed', async () => {
  const id = await start('claude');
  const { page, button, sees, shown, tap } = await pairedPhone(id);
  await button('Set up').tap();
  await button('Switch on').tap();
  await page.getByRole('switch').tap();
  await button('Send test').tap();
  await expect.poll(shown).toMatchObject([{ body: 'Notifications work.' }]);
  await sees('took the push');
  await page.goto('about:blank');

  const { name } = sessionOf(id);
  await desk.post('prompt', { session: id, text: 'mock:bash echo yes > pushed' });
  const asked = {
    title: `${name} needs you`,
    body: expect.stringContaining('echo yes > pushed'),
    actions: ['Deny', 'Allow'],
  };
  await expect.poll(shown, SLOW).toEqual([asked]);
  await tap('allow');
  await expect.poll(shown, SLOW).toMatchObject([{ title: `${name} has finished`, actions: [] }]);
  expect(fs.readFileSync(path.join(box.project, 'pushed'), 'utf8')).toBe('yes\n');
});

test('a notification leads to its card, from a cold start too, and is cleared there', async () => {
  const [id, other] = [await start('demo'), await start('demo')];
  const { page, push, button, sees, shown, tap } = await pairedPhone(other);
  await button('Set up').tap();
  await button('Switch on').tap();
  await button('Switch off').waitFor();
  await desk.post('prompt', { session: id, text: 'play' });
  await expect.poll(shown, SLOW).toMatchObject([{ body: 'Tap to answer.', actions: [] }]);
  await tap();
  await button('Allow').waitFor();

  await page.goto('about:blank');
  await desk.post('prompt', { session: other, text: 'play' });
  await expect.poll(shown, SLOW).toHaveLength(1);
  await page.goto(JSON.parse(push.inbox.pushes.at(-1).text).notification.navigate);
  await button('Allow').waitFor();
  await sees(`${sessionOf(other).name} on ${desk.overview.value.machine}`);
  await expect.poll(shown).toEqual([]);
});

test('the open app clears a stale notification, and leaves all of them to the worker', async () => {
  const [id, other] = [await start('demo'), await start('demo')];
  const { page, button, shown } = await pairedPhone(other);
  await page.evaluate(() => {
    ServiceWorkerRegistration.prototype.getNotifications = () => Promise.reject(new Error('The page asked.'));
  });
  await button('Set up').tap();
  await button('Switch on').tap();
  await button('Switch off').waitFor();
  await desk.post('prompt', { session: id, text: 'play' });
  await expect.poll(shown, SLOW).toHaveLength(1);
  await desk.call('interrupt', { session: id, turn: sessionOf(id).turn });
  await page.goto(`${https.origin}/#session=${id}`);
  await expect.poll(shown, SLOW).toEqual([]);
});

test('the outcome of an answer does not take the place of the next request', async () => {
  const { page, push, button, shown, tap } = await pairedPhone(await start('demo'));
  await button('Set up').tap();
  await button('Switch on').tap();
  await button('Switch off').waitFor();
  const ask = async (request) => {
    const data = { machine: 'm', session: 's', title: request, body: '', request, badge: 1, current: ['s'] };
    await push.inbox.deliver(JSON.stringify({ notification: { data } }));
    await expect.poll(shown).toMatchObject([{ title: request }]);
  };
  const [worker] = page.context().serviceWorkers();
  // The answer starts by reading its key, and is held there.
  await worker.evaluate(() => {
    caches.match = async (name) =>
      name === '/secret/m' ? new Promise((resolve) => (self.release = resolve)) : undefined;
  });
  await ask('first');
  await tap('allow');
  await expect.poll(shown).toEqual([]);
  await ask('second');
  await worker.evaluate(() => (release(), self.tapped));
  expect(await shown()).toMatchObject([{ title: 'second', actions: ['Deny', 'Allow'] }]);
});

test('a subscription that has ended can be renewed, and a session muted', async () => {
  const id = await start('demo');
  const { push, button, sees } = await pairedPhone(id);
  await button('Set up').tap();
  await button('Switch on').tap();
  await button('Switch off').waitFor();
  const dead = push.inbox;
  dead.answers.push([410]);
  await button('Send test').tap();
  await sees('(410)');
  await button('Renew').tap();
  await button('Send test').tap();
  await sees('took the push');
  expect([dead.pushes.length, push.inbox.pushes.length]).toEqual([0, 1]);
  await button('Close').tap();
  await button('Session menu').tap();
  await button(/^Mute/).tap();
  await expect.poll(() => desk.overview.value.devices.at(-1).push.muted).toEqual([id]);
});

test('a tablet shows the list beside the session, and each request once', async () => {
  const id = await start('demo');
  const { page, button, message } = await pairedPhone(undefined, TABLET);
  await desk.post('prompt', { session: id, text: 'play' });
  await button('Allow').waitFor();
  await button(new RegExp(`^${sessionOf(id).name}`)).tap();
  await message.waitFor();
  const list = await page.getByRole('complementary').boundingBox();
  expect((await message.boundingBox()).x).toBeGreaterThan(list.x + list.width);
  expect(await button('Allow').count()).toBe(1);
});

test('the app updates itself with its host, and keeps a draft', async () => {
  const { page, message } = await pairedPhone(await start('demo'));
  await message.fill('half a thought');
  const build = () => page.locator('meta[name=build]').getAttribute('content');

  // The same code under a later stamp, and so under other names.
  const next = path.join(box.root, 'next');
  const { id, time } = JSON.parse(fs.readFileSync(path.join(ROOT, 'dist/build.json'), 'utf8'));
  const restamp = (text) =>
    text
      .replaceAll(id, 'abcdefabcdef')
      .replaceAll(time, time + 1)
      .replace(/(-[A-Z\d]{8})\.js/g, '$1-next.js');
  fs.cpSync(path.join(ROOT, 'dist'), next, { recursive: true, filter: (file) => !/\.(br|gz)$/.test(file) });
  const files = fs.readdirSync(next, { recursive: true }).filter((name) => /\.(js|html)$/.test(name));
  for (const file of files.map((name) => path.join(next, name))) {
    fs.writeFileSync(restamp(file), restamp(fs.readFileSync(file, 'utf8')));
  }
  await box.baton('stop');
  execFileSync(process.execPath, [path.join(next, 'cli.js'), 'start'], { env: box.env });

  await expect.poll(build, SLOW).toBe(restamp(id));
  await page.getByRole('button', { name: 'Resume' }).tap();
  expect(await message.inputValue()).toBe('half a thought');
});
