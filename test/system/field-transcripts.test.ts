import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import WebSocket, { WebSocketServer } from 'ws';
import { Client } from '../../src/client/client';
import { when } from '../../src/client/when';
import { REMOTE_WINDOW } from '../../src/protocol/channel';
import { useAgent } from '../rig/agent';
import { pairKey } from '../rig/device';
import { storeConversation } from '../rig/past';
import { watchSession } from '../rig/session';

const MB = 1_000_000;
const rig = useAgent('claude');

/** A phone behind a proxy that ends the link at any message over 1 MB, and that a test can take away. */
async function phoneBehindProxy() {
  const device = await pairKey((await rig.client.call('pair', { route: 'loopback' })).url);
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, maxPayload: MB });
  const proxy = { up: true, links: 0, bytes: 0, cut };
  server.on('connection', (near, request) => {
    if (!proxy.up) return near.terminate();
    proxy.links++;
    const far = new WebSocket(device.origin.replace('http', 'ws') + request.url, { maxPayload: MB });
    const opened = new Promise((resolve) => far.on('open', resolve));
    near.on('message', (data) => opened.then(() => far.send(data)));
    far.on('message', (data) => ((proxy.bytes += data.length), near.send(data)));
    near.on('error', () => {}).on('close', () => far.terminate());
    far.on('error', () => {}).on('close', () => near.terminate());
  });
  function cut() {
    proxy.up = false;
    for (const socket of server.clients) socket.terminate();
  }
  await once(server, 'listening');
  const client = new Client({
    dial: () => device.dial(`http://127.0.0.1:${server.address().port}`),
    window: REMOTE_WINDOW,
  });
  onTestFinished(() => (client.close(), cut(), server.close()));
  await when(() => client.overview.value);
  return { client, proxy };
}

const record = (type, content) => `${JSON.stringify({ type, uuid: randomUUID(), message: { role: type, content } })}\n`;

const transcriptOf = (cwd, id) =>
  path.join(rig.box.claudeHome, 'projects', cwd.replace(/[^a-z\d]/gi, '-'), `${id}.jsonl`);

/** A stored conversation of `count` calls, whose results are 1 MB each. */
function storeResults(count) {
  const cwd = rig.box.project;
  const id = storeConversation(rig.box, { cwd, prompts: ['read it all'] });
  const file = transcriptOf(cwd, id);
  onTestFinished(() => fs.rmSync(file));
  const content = `${'x'.repeat(99)}\n`.repeat(MB / 100);
  for (let n = 0; n < count; n++) {
    const call = record('assistant', [{ type: 'tool_use', id: `c${n}`, name: 'Bash', input: { command: `cat ${n}` } }]);
    fs.appendFileSync(file, call + record('user', [{ type: 'tool_result', tool_use_id: `c${n}`, content }]));
  }
  return id;
}

const calls = (items) => items.filter(({ kind }) => kind === 'tool').map(({ tool }) => tool.input);

test('100 results of 1 MB pass a 1 MB message cap in small pages, and one opens whole', async () => {
  const id = storeResults(100);
  const { client, proxy } = await phoneBehindProxy();
  const past = watchSession(client, id);
  await past.until(() => past.items.length);
  while (past.timeline.state.value.older) await past.timeline.loadOlder();
  expect(calls(past.items)).toEqual(Array.from({ length: 100 }, (_, n) => `cat ${n}`));
  expect(proxy.bytes).toBeLessThan(MB);
  const { id: item, cursor, clipped } = past.items.at(-1);
  expect(clipped).toBe(true);
  expect((await client.call('item', { session: id, item, cursor })).tool.output.trim()).toHaveLength(MB - 1);
  expect(proxy.links).toBe(1);
});

test('a 150 MB transcript opens at its end without being held in memory, while another session answers', async () => {
  const claude = await rig.start();
  const id = storeResults(150);
  const { pid } = await rig.client.call('status', {});
  const memory = () => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) * 1024;
  const before = memory();
  const past = watchSession(rig.client, id);
  await claude.send('still there?');
  await Promise.all([past.until(() => past.items.length), claude.said('You said: still there?')]);
  expect(calls(past.items).at(-1)).toBe('cat 149');
  expect(past.timeline.state.value.older).toBe(true);
  expect(memory() - before).toBeLessThan(100 * MB);
});

test("after 500 events offline, and 500 more across a crash of the host, the phone's transcript is the desk's", async () => {
  const desk = await rig.start();
  await desk.send('first');
  await desk.said('You said: first');
  const { client, proxy } = await phoneBehindProxy();
  const phone = watchSession(client, desk.id);
  await phone.said('You said: first');
  const file = transcriptOf(desk.cwd, desk.state.conversation);
  const hostPid = async () => (await rig.client.call('status', {})).pid;
  const expected = ['You said: first'];

  for (const crash of [false, true]) {
    proxy.cut();
    await when(() => client.link.value.state !== 'online');
    const texts = Array.from({ length: 500 }, (_, n) => `Event ${expected.length + n}`);
    expected.push(...texts);
    fs.appendFileSync(file, texts.map((text) => record('assistant', [{ type: 'text', text }])).join(''));
    if (crash) {
      // As when the hook that shows text is slower than the one that ends its turn.
      const events = path.join(rig.box.paths.run, 'launches', desk.state.launch, 'events.jsonl');
      const shown = () => /^.*"MessageDisplay".*\n/m.exec(fs.readFileSync(events, 'utf8'))?.[0];
      await expect.poll(shown).toBeDefined();
      fs.appendFileSync(events, shown());
      const pid = await hostPid();
      process.kill(pid, 'SIGKILL');
      await expect.poll(hostPid).not.toBe(pid);
    }
    await desk.until(() => desk.texts('assistant').at(-1) === texts.at(-1));
    proxy.up = true;
    client.wake();
    for (const view of [phone, desk]) {
      await view.until(() => view.texts('assistant').at(-1) === texts.at(-1));
      while (view.timeline.state.value.older) await view.timeline.loadOlder();
    }
    expect(phone.texts('assistant')).toEqual(expected);
    expect(phone.items).toEqual(desk.items);
  }
});
