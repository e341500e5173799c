// WebKitGTK on a virtual display, driven through its WebDriver. It shares its engine with Safari, and little else.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { findWebKit } from '../../scripts/find-webkit.mjs';
import { spawnServer } from '../../src/runtime/server';
import { freePort } from './https';

const AT_REST = `
  const [element, done] = arguments;
  const place = () => JSON.stringify(element.getBoundingClientRect());
  const before = place();
  const moving = () => document.getAnimations().some((each) => each.animationName === 'rise');
  requestAnimationFrame(() => requestAnimationFrame(() => done(place() === before && !moving())));`;

/** Opens a phone-sized window for the length of this test. Elements are named by XPath, and waited for. */
export async function openWebKit(folder: string) {
  const home = fs.mkdtempSync(path.join(folder, 'webkit-'));
  const { xvfb, driver } = findWebKit();
  const port = await freePort();
  const args = ['-a', driver, '--host=127.0.0.1', `--port=${port}`];
  const server = spawnServer({
    file: xvfb,
    args,
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: home },
  });
  onTestFinished(() => server.stop());

  async function request(method: string, route: string, body?: object) {
    const response = await fetch(`http://127.0.0.1:${port}${route}`, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`WebKit: ${value.error} for ${route} ${JSON.stringify(body)}. ${value.message}`);
    return value;
  }
  await expect.poll(() => request('GET', '/status')).toMatchObject({ ready: true });
  const capabilities = { alwaysMatch: { timeouts: { implicit: 30_000 } } };
  const { sessionId } = await request('POST', '/session', { capabilities });
  onTestFinished(() => request('DELETE', `/session/${sessionId}`));
  const post = (route: string, body = {}) => request('POST', `/session/${sessionId}${route}`, body);
  await post('/window/rect', { width: 412, height: 900 });

  async function find(value: string) {
    const [found] = await post('/elements', { using: 'xpath', value });
    if (found) return Object.values(found)[0];
    const script =
      'return [document.body.innerText, ...[...document.querySelectorAll("textarea")].map((e) => e.value)]';
    throw new Error(
      `WebKit never showed ${value}, but ${JSON.stringify(await post('/execute/sync', { script, args: [] }))}`,
    );
  }
  /** WebDriver clicks where an element was a moment ago, so it has to be at rest. */
  async function atRest(xpath: string) {
    const id = await find(xpath);
    const args = [{ 'element-6066-11e4-a52e-4f735466cecf': id }];
    await expect.poll(() => post('/execute/async', { script: AT_REST, args })).toBe(true);
    return `/element/${id}`;
  }
  return {
    goto: (url: string) => post('/url', { url }),
    reload: () => post('/refresh'),
    find,
    /** Waits until the element is in a place where it can be clicked. */
    click: (xpath: string) => expect.poll(async () => post(`${await atRest(xpath)}/click`)).toBeNull(),
    type: async (xpath: string, text: string) => post(`${await atRest(xpath)}/value`, { text }),
  };
}
