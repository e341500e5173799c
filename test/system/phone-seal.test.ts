import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { COMMAND, OPENING } from '../../src/agents/demo/script';
import { COMMANDS } from '../../src/protocol/commands';
import { parseLink } from '../../src/seal/link';
import { launchBrowser, openPhone } from '../rig/browser';
import { pairDevice } from '../rig/device';
import { makeSandbox } from '../rig/sandbox';

let sandbox, owner;

beforeAll(async () => {
  sandbox = await makeSandbox({ agents: false });
  await sandbox.baton('start');
  owner = sandbox.connect();
  await owner.call('addProject', { path: sandbox.project });
});
afterAll(() => sandbox.close());

test("a recording of a phone's whole visit holds no prompt, output or secret", async () => {
  const { id } = await owner.post('start', { agent: 'demo', cwd: sandbox.project });
  const { url } = await owner.call('pair', { session: id });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await openPhone(browser);

  // Frames are taken from the browser, because WebSocket's masking would hide even plain text from a TCP capture.
  const [frames, requests, blocked] = [[], [], []];
  page.on('websocket', (socket) => {
    for (const event of ['framesent', 'framereceived']) socket.on(event, ({ payload }) => frames.push(payload));
  });
  page.on('request', (request) => requests.push(`${request.method()} ${request.url().split('#')[0]}`));
  page.on('console', (message) => message.text().includes('Content Security Policy') && blocked.push(message.text()));

  const prompt = 'Rename the quince to medlar';
  await page.goto(url);
  await page.getByRole('textbox', { name: 'Message' }).fill(prompt);
  await page.getByRole('button', { name: 'Send' }).click();
  await page
    .getByRole('button', { name: /^Allow/ })
    .first()
    .click();
  await page.getByRole('tab', { name: 'Terminal' }).click();
  await page.locator('.xterm-rows', { hasText: '1 passed' }).waitFor();
  expect(await owner.call('screen', { session: id })).toContain(prompt);

  expect(frames.length).toBeGreaterThan(20);
  const recording = Buffer.concat(frames.map((frame) => Buffer.from(frame)));
  const secrets = [prompt, OPENING.slice(0, 8), COMMAND, '1 passed', sandbox.project, id, parseLink(url).secret];
  expect([...secrets, 'Android', '"t":"hello"'].filter((text) => recording.includes(text))).toEqual([]);
  expect(requests.filter((line) => !/^GET http:\/\/[^/]+\/(assets\/)?([\w-]+\.\w+)?$/.test(line))).toEqual([]);
  expect(blocked).toEqual([]);
});

test("a device cannot use the owner's commands or an agent's, and is cut off when it is revoked", async () => {
  const { client, id } = await pairDevice((await owner.call('pair', {})).url);
  onTestFinished(() => client.close());
  const barred = Object.keys(COMMANDS).filter((command) => !COMMANDS[command].roles.includes('device'));
  expect(barred).toEqual(
    expect.arrayContaining(['pair', 'routes', 'stopSharing', 'config', 'run', 'shutdown', 'hook']),
  );
  for (const command of barred) await expect(client.call(command, {})).rejects.toMatchObject({ code: 'forbidden' });
  expect(client.overview.value.devices).toContainEqual(expect.objectContaining({ id, online: true }));

  await owner.call('revoke', { device: id });
  await expect.poll(() => client.link.value).toMatchObject({ state: 'refused', code: 'revoked' });
  await expect.poll(() => owner.overview.value.devices.map((device) => device.id)).not.toContain(id);
});
