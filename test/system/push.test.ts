// The built host, a local push service, and devices without a browser.
import fs from 'node:fs';
import { generateVAPIDKeys } from 'web-push';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { when } from '../../src/client/when';
import { pairSealed } from '../../src/seal/device';
import { newKey } from '../../src/seal/keys';
import { openSocket } from '../../src/seal/websocket';
import { pairDevice } from '../rig/device';
import { startPushService } from '../rig/push';
import { makeSandbox } from '../rig/sandbox';
import WebSocket from 'ws';

let box, desk, service;
beforeAll(async () => {
  box = await makeSandbox({ agents: false });
  service = await startPushService(box);
  desk = box.connect();
  await when(() => desk.overview.value);
  await desk.call('addProject', { path: box.project });
});
afterAll(async () => {
  service.close();
  await box.close();
});

async function phone() {
  const device = await pairDevice((await desk.call('pair', {})).url);
  onTestFinished(async () => {
    device.client.close();
    await desk.call('revoke', { device: 'all' });
  });
  const vapid = generateVAPIDKeys();
  const subscribe = async (changes = {}) => {
    const inbox = service.subscribe(vapid.publicKey);
    const subscription = { ...inbox.address, vapid, origin: device.origin, machine: device.keys.hostKey, ...changes };
    await device.client.call('setPush', { subscription });
    return inbox;
  };
  return { ...device, subscribe, inbox: await subscribe() };
}

async function demo() {
  const { id } = await desk.post('start', { agent: 'demo', cwd: box.project });
  onTestFinished(() => desk.call('remove', { session: id }));
  const now = () => desk.overview.value.sessions.find((session) => session.id === id);
  await when(() => now().status === 'idle');
  const ask = async () => {
    await desk.post('prompt', { session: id, text: 'play' });
    return when(() => now().requests[0]);
  };
  const allow = () => desk.post('answer', { session: id, request: now().requests[0].id, option: 'allow' });
  return { id, name: now().name, ask, allow };
}

const titles = ({ pushes }, session?) =>
  pushes.filter((push) => !session || push.session === session.id).map(({ title }) => title);

/** Once a later request has been pushed, an earlier one would have been too. */
async function later(inbox) {
  const session = await demo();
  await session.ask();
  await expect.poll(() => titles(inbox, session)).toHaveLength(1);
}

test('a test reports 201, 403 and 410 as they are, and 410 drops the subscription', async () => {
  expect((await box.exec(['push-test'])).stderr).toContain('No device is paired');
  const { inbox } = await phone();
  inbox.answers.push([201], [403], [406], [410]);
  for (const [code, text] of [
    [0, /Sent\. .* took the push/],
    [1, /Not sent\. .* refused the signature \(403\)/],
    [1, /Not sent\. .* too many pushes \(406\)/],
    [1, /Not sent\. .* ended this subscription \(410\)/],
    [1, /Not sent\. .* renew it/],
  ]) {
    expect(await box.exec(['push-test'])).toMatchObject({ code, stdout: expect.stringMatching(text) });
  }
  expect(inbox.tries).toHaveLength(4);
  expect(desk.overview.value.devices[0].push).toEqual({ state: 'lapsed', previews: false, muted: [] });
  expect(fs.readFileSync(box.paths.bridge, 'utf8')).not.toContain('privateKey');
});

test('each device gets one push for a request, which names only the session, and one for the finished turn', async () => {
  const [twice, once, session] = [await phone(), await phone(), await demo()];
  const renewed = await twice.subscribe();
  const request = await session.ask();
  for (const inbox of [renewed, once.inbox])
    await expect.poll(() => titles(inbox)).toEqual([`${session.name} needs you`]);
  const [push] = renewed.pushes;
  expect(push).toMatchObject({ badge: 1, headers: { ttl: '3600', urgency: 'high' } });
  const flags = { app_badge: 1, mutable: true };
  expect(JSON.parse(push.text)).toMatchObject({ web_push: 8030, ...flags, notification: flags });
  expect(push.text).not.toContain(request.command);

  await session.allow();
  await expect.poll(() => titles(renewed).at(-1), { timeout: 20_000 }).toBe(`${session.name} has finished`);
  expect(renewed.pushes.map(({ settled, badge }) => [settled, badge])).toEqual([
    [undefined, 1],
    [true, 0],
    [undefined, 0],
  ]);
  expect(new Set(renewed.pushes.map(({ headers }) => headers.topic)).size).toBe(1);
  expect(twice.inbox.tries).toEqual([]);
});

test('a session in view is not pushed until the app is hidden, with its socket still open', async () => {
  const [{ client, inbox }, session] = [await phone(), await demo()];
  await client.call('presence', { active: true, chats: [session.id], terminals: [] });
  await session.ask();
  await later(inbox);
  expect(titles(inbox, session)).toEqual([]);
  await client.call('presence', { active: false, chats: [], terminals: [] });
  await expect.poll(() => titles(inbox, session)).toHaveLength(1);
});

test('a muted session and a revoked device get nothing', async () => {
  const [muted, revoked, session] = [await phone(), await phone(), await demo()];
  await muted.client.call('setPush', { mute: { session: session.id, muted: true } });
  await desk.call('revoke', { device: revoked.id });
  await session.ask();
  await later(muted.inbox);
  expect(muted.inbox.pushes).toMatchObject([{ badge: 1 }]);
  expect(revoked.inbox.tries).toEqual([]);
});

test('a busy service is tried again, no sooner than it asks', async () => {
  const [{ inbox }, session] = [await phone(), await demo()];
  inbox.answers.push([429, { 'Retry-After': '2' }]);
  await session.ask();
  await expect.poll(() => titles(inbox), { timeout: 20_000 }).toHaveLength(1);
  expect(inbox.tries[1].at - inbox.tries[0].at).toBeGreaterThanOrEqual(1990);
});

test('an endpoint that the owner has not allowed is refused, when it is given and when it is used', async () => {
  const { subscribe, inbox } = await phone();
  const { endpoint } = inbox.address;
  await expect(subscribe({ endpoint: endpoint.replace('https', 'http') })).rejects.toThrow('not plain HTTPS');
  const hosts = await desk.call('config', { key: 'pushHosts' });
  await desk.call('config', { key: 'pushHosts', value: [] });
  onTestFinished(() => desk.call('config', { key: 'pushHosts', value: hosts }));
  await expect(subscribe()).rejects.toThrow('not a push service that Baton knows');
  expect(await desk.call('pushTest', {})).toMatchObject([{ sent: false }]);
  expect(inbox.tries).toEqual([]);
});

test('a code that a device asked for ends with that device', async () => {
  const { id, client, origin, keys } = await phone();
  const { code } = await client.call('invite', {});
  await desk.call('revoke', { device: id });
  const pairing = pairSealed(openSocket(WebSocket, origin), { ...keys, deviceKey: newKey() }, { code, name: 'Again' });
  await expect(pairing).rejects.toThrow('expired');
});
