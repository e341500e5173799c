import fs from 'node:fs';
import os from 'node:os';
import * as v from 'valibot';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { dialMachine } from '../../src/bridge/dial';
import { Client } from '../../src/client/client';
import { REMOTE_WINDOW } from '../../src/protocol/channel';
import { Post } from '../../src/protocol/links';
import { dialSealed } from '../../src/seal/device';
import { messagesOf, sending, toolsOf } from '../rig/messages';
import { makeSandbox } from '../rig/sandbox';
import { watchSession } from '../rig/session';

const TOOL = 'mcp__baton__send_message';
const MACHINE = os.hostname().slice(0, 40);
const [DESK, SERVER] = ['desk', 'server'].map((name) => `${name}@${MACHINE}`);
/** `near` dials `far`. */
let near, far;

async function machine(name) {
  const box = await makeSandbox();
  const { id } = await box.baton('run', 'claude', '--name', name, '--detach', '--json');
  const client = box.connect();
  const session = watchSession(client, id);
  await session.status('idle');
  return Object.assign(box, { client, session, links: () => client.overview.value.links ?? [] });
}
async function link() {
  const { url } = await far.baton('link', '--json');
  expect(await near.baton('link', url)).toContain(`Linked with ${MACHINE}`);
  return url;
}
function asNear() {
  const [{ keys }] = JSON.parse(fs.readFileSync(near.paths.links, 'utf8')).links;
  return new Client({ dial: async () => dialSealed(await dialMachine(keys), keys), window: REMOTE_WINDOW });
}
const texts = ({ session }) => messagesOf(session).map(([, text]) => text);

beforeAll(async () => {
  [near, far] = await Promise.all([machine('desk'), machine('server')]);
});
afterAll(() => Promise.all([near.close(), far.close()]));

test('agents on two linked machines hand a task over and answer it, and the link grants nothing else', async () => {
  const refusal = async (box, url) => (await box.exec(['link', url])).stderr;
  expect(await refusal(near, (await far.baton('pair', '--json')).url)).toContain('This invitation pairs a device');
  expect(await refusal(far, (await far.baton('link', '--json')).url)).toContain('from this machine');
  expect(await refusal(near, 'nonsense')).toContain('incomplete');
  expect(await refusal(near, await link())).toContain('linked already');
  expect(await near.baton('links', '--json')).toMatchObject([{ name: MACHINE, online: true, agents: [SERVER] }]);
  expect(await toolsOf(far, far.session).list()).toMatchObject([{ name: DESK, status: 'idle', cwd: near.project }]);

  const task = sending(TOOL, DESK, 'Built.');
  await near.session.send(sending(TOOL, SERVER, task));
  const request = await far.session.request();
  expect(request).toMatchObject({ title: `A message from ${DESK}`, command: task });

  const peer = asNear();
  const session = far.session.id;
  const timeline = peer.timeline(session);
  for (const [command, args] of [
    ['answer', { id: 'a', session, request: request.id, option: 'allow' }],
    ['prompt', { id: 'p', session, text: 'Hello' }],
    ['screen', { session }],
    ['invite', {}],
  ]) {
    await expect(peer.call(command, args)).rejects.toThrow(`A linked machine may not use "${command}".`);
  }
  expect([peer.overview.value, timeline.state.value]).toEqual([undefined, undefined]);
  peer.close();

  await far.session.answer(request, 'allow');
  await near.session.said('Built.');
  expect(messagesOf(near.session)).toEqual([[SERVER, 'Built.']]);
  expect(messagesOf(far.session)).toEqual([[DESK, task]]);
});

test('messages to a machine that is offline wait in sight, outlast a crash, and arrive once', async () => {
  const tools = toolsOf(near, near.session);
  await far.session.status('idle');
  await far.baton('stop');
  await expect.poll(tools.list).toMatchObject([{ name: SERVER, status: 'offline' }]);
  for (const text of ['First', 'Never mind', 'Second']) expect(await tools.send(SERVER, text)).toContain('is offline');
  await near.session.until(() => near.session.queue.length === 3);
  await near.client.call('cancelPrompt', { session: near.session.id, prompt: near.session.queue[1].id });

  const { pid } = await near.client.call('status', {});
  process.kill(pid, 'SIGKILL');
  await expect.poll(async () => (await near.client.call('status', {}).catch(() => ({ pid }))).pid).not.toBe(pid);
  expect(await near.baton('show', 'desk')).toMatch(new RegExp(`for ${SERVER}] First\\n\\n.* for ${SERVER}] Second`));
  const stored = fs.readFileSync(near.paths.links, 'utf8');

  await far.baton('resume', 'server', '--detach');
  await far.session.said('Second');
  await near.session.until(() => !near.links()[0].waiting && !near.session.queue.length);
  // As if the sender had crashed before it heard that they had come.
  await near.baton('stop');
  fs.writeFileSync(near.paths.links, stored);
  await near.baton('resume', 'desk', '--detach');
  await expect.poll(() => near.baton('links', '--json')).toMatchObject([{ online: true, waiting: 0 }]);
  expect([...texts(far).slice(1), ...far.session.queue]).toEqual(['First', 'Second']);
});

test('either machine ends a link, and what waited goes back to its sender', async () => {
  await near.session.status('idle');
  await near.baton('unlink', MACHINE);
  await expect.poll(() => [near.links(), far.links(), far.client.overview.value.devices]).toEqual([[], [], []]);

  await link();
  await near.baton('stop');
  await expect.poll(() => far.links()).toMatchObject([{ online: false, agents: [DESK] }]);
  // The refusal of a letter with the longest id must be a letter too, or the file of all links could not be read.
  const [{ agents }] = JSON.parse(fs.readFileSync(far.paths.links, 'utf8')).links;
  const letter = { id: 'x'.repeat(40), from: { id: 'a', name: 'a' }, to: 'nobody', text: 'Hello' };
  const peer = asNear();
  const { post } = await peer.call('exchange', { post: { machine: MACHINE, agents, letter } });
  peer.close();
  expect(v.parse(Post, post).letter.text).toContain('not delivered');
  await toolsOf(far, far.session).send(DESK, 'Too late');
  await far.baton('unlink', MACHINE);
  await far.session.until(() => texts(far).at(-1).includes('not delivered. The link has ended.'));
  await expect.poll(() => near.baton('links', '--json')).toEqual([]);
});
