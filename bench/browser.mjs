// A paired phone in Chromium, and the means to slow and watch its processor.
import { launchBrowser, openPhone } from '../test/rig/browser';

const TASK = 'ThreadControllerImpl::RunTask';

/** Starts a session for the length of a run, and gives its id. */
export async function session({ box, defer }, ...args) {
  const { id } = await box.baton('run', ...args, '--json');
  defer(() => box.baton('remove', id));
  return id;
}

/** A phone that has scanned the code of the session `id`, and reaches the host at `port`. */
export async function phone({ box, server, defer }, id, port = server.port) {
  const browser = await launchBrowser();
  defer(() => browser.close());
  const page = await openPhone(browser);
  const { url } = await box.baton('pair', id, '--route', 'loopback', '--json');
  await page.goto(Object.assign(new URL(url), { port }).href);
  await page.getByRole('button', { name: 'Session menu' }).waitFor();
  return page;
}

/** Resolves once the service worker has all of the app, after which nothing else loads. */
export const installed = (page) => page.waitForFunction(() => navigator.serviceWorker.controller);

export async function slowDown(page) {
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('Emulation.setCPUThrottlingRate', { rate: 4 });
  return cdp;
}

/** The processor time of the page's longest task during `work`, and of all its tasks, slowed four times. */
export async function tasks(page, work) {
  const browser = page.context().browser();
  await slowDown(page);
  await browser.startTracing(page, { categories: ['toplevel'] });
  await work();
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const timesOf = (thread) =>
    traceEvents.flatMap(({ name, tid, tdur }) => (name === TASK && tid === thread.tid && tdur ? tdur / 1000 : []));
  // The browser's own controls are pages too, with less to do.
  const [most] = traceEvents
    .filter(({ args }) => args?.name === 'CrRendererMain')
    .map(timesOf)
    .map((times) => ({ longest: Math.max(...times), total: times.reduce((a, b) => a + b, 0) }))
    .sort((a, b) => b.total - a.total);
  if (!most?.total) throw new Error('The trace has no tasks.');
  return most;
}

/** Scrolls by `speed` pixels in each of `frames` frames. */
export const fling = (pane, speed, frames) =>
  pane.evaluate(
    async (element, [pixels, count]) => {
      while (count--) await new Promise(requestAnimationFrame).then(() => (element.scrollTop += pixels));
    },
    [speed, frames],
  );
