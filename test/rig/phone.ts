// A phone-sized Chromium, paired with a sandbox's host through a network that a test can cut.
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { when } from '../../src/client/when';
import { INSECURE_HOST, launchBrowser, openPhone } from './browser';
import { pollBriskly } from './polling';
import { makeSandbox } from './sandbox';

/** A proxy to the bridge, which counts its bytes. Without `requests` or `replies`, it swallows that direction. */
async function startNetwork(port: number) {
  const sockets = new Set<Socket>();
  const network = { port: 0, up: true, requests: true, replies: true, bytes: 0, cut, strand, close };
  const server = createServer((phone) => {
    if (!network.up) return phone.destroy();
    const host = connect(port, '127.0.0.1');
    for (const [socket, other] of [
      [phone, host],
      [host, phone],
    ]) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => {}).on('close', () => other.end());
      socket.on('data', (data) => (network.bytes += data.length));
    }
    phone.on('data', (data) => network.requests && host.write(data));
    host.on('data', (data) => network.replies && phone.write(data));
  });
  /** Drops every connection, and refuses new ones until `up` is set again. */
  function cut() {
    network.up = false;
    network.requests = network.replies = true;
    for (const socket of sockets) socket.destroy();
  }
  /** The present connections go silent without closing, as after a lock. New ones work. */
  function strand() {
    for (const socket of sockets) socket.removeAllListeners('data').removeAllListeners('close');
  }
  function close() {
    cut();
    server.close();
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  network.port = (server.address() as AddressInfo).port;
  return network;
}

/** Composes `text` as an IME does, with the Enter that ends the composition. */
export async function compose(page, text) {
  const cdp = await page.context().newCDPSession(page);
  for (let end = 1; end <= text.length; end++) {
    await cdp.send('Input.imeSetComposition', { text: text.slice(0, end), selectionStart: end, selectionEnd: end });
  }
  await cdp.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
  await cdp.send('Input.insertText', { text });
  // Safari's order: that Enter comes after the composition has ended.
  await cdp.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 229 });
}

/** Gives a test file a running host, the desk's client, and a browser. */
export function usePhoneRig(sandbox = {}) {
  const rig = { box: undefined, desk: undefined, browser: undefined, start, demoWith, session, newPhone, pairedPhone };

  beforeAll(async () => {
    [rig.box, rig.browser] = await Promise.all([makeSandbox(sandbox), launchBrowser()]);
    await rig.box.baton('start');
    rig.desk = rig.box.connect();
    await when(() => rig.desk.overview.value);
    await rig.desk.call('addProject', { path: rig.box.project });
  });
  afterAll(async () => {
    await rig.browser?.close();
    await rig.box?.close();
  });

  function session(id: string) {
    return rig.desk.overview.value.sessions.find((each) => each.id === id);
  }

  /** Starts a session at the desk, for the length of this test. */
  async function start(agent: string, options = {}): Promise<string> {
    const { id } = await rig.desk.post('start', { agent, cwd: rig.box.project, ...options });
    onTestFinished(async () => session(id) && (await rig.desk.call('remove', { session: id })));
    await expect.poll(() => session(id)?.status).toBe('idle');
    return id;
  }

  /** A demo session whose stored conversation is `items`. */
  async function demoWith(items) {
    const id = await start('demo');
    const { launch } = session(id);
    await rig.desk.call('stop', { session: id, launch });
    const records = items.map((item, n) => `${JSON.stringify({ id: `m${n}`, turn: 't', ...item })}\n`);
    fs.writeFileSync(path.join(rig.box.paths.sessions, id, 'demo.jsonl'), records.join(''));
    await rig.desk.call('restart', { session: id, launch });
    return id;
  }

  /** A phone that has not paired yet. The test fails if its page throws or breaks its CSP. */
  async function newPhone({ insecure = false, ...options } = {}) {
    const { url } = await rig.desk.call('pair', { route: 'loopback' });
    const network = await startNetwork(Number(new URL(url).port));
    const origin = `http://${insecure ? INSECURE_HOST : '127.0.0.1'}:${network.port}`;
    const page = await openPhone(rig.browser, options);
    pollBriskly(page);
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
    onTestFinished(async () => {
      await page.context().close();
      network.close();
      expect(faults).toEqual([]);
    });
    const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
    const message = page.getByRole('textbox', { name: 'Message', exact: true });
    return {
      page,
      network,
      origin,
      button,
      message,
      /** What a new QR code holds, as this phone reaches it. */
      link: async (session?: string) => `${origin}/${new URL((await rig.desk.call('pair', { session })).url).hash}`,
      sees: (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor(),
      async send(text: string) {
        await message.fill(text);
        await button('Send').tap();
      },
    };
  }

  /** A phone that has scanned the QR code of `id`, or the one for the list of sessions. */
  async function pairedPhone(id?: string, options = {}) {
    const phone = await newPhone(options);
    await phone.page.goto(await phone.link(id));
    await phone.button(id ? 'Session menu' : 'New session').waitFor();
    return phone;
  }

  return rig;
}
