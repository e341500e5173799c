// Sizes that do not vary from run to run. The phone's cold load has its own test, and times are the benchmark's.
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Client } from '../../src/client/client';
import { when } from '../../src/client/when';
import { REMOTE_WINDOW } from '../../src/protocol/channel';
import { pairKey } from '../rig/device';
import { makeSandbox } from '../rig/sandbox';
import { runSession } from '../rig/session';
import { packaged } from '../rig/vscode';
import { slowLink } from '../../bench/slow-link.mjs';

let box, desk;

beforeAll(async () => {
  box = await makeSandbox({ agents: false });
  await box.baton('start');
  desk = box.connect();
});
afterAll(() => box.close());

/** A paired client, and the slow link that counts its bytes. */
async function phone() {
  const { url } = await desk.call('pair', {});
  const link = await slowLink(Number(new URL(url).port));
  const { dial } = await pairKey(url);
  const client = new Client({ dial: () => dial(`http://127.0.0.1:${link.port}`), window: REMOTE_WINDOW });
  onTestFinished(() => (client.close(), link.close()));
  await when(() => client.overview.value);
  return { client, link };
}

test('the VSIX is under 3 MB', async () => {
  expect(fs.statSync(await packaged()).size).toBeLessThan(3e6);
});

test('a phone that missed nothing is back in a long terminal for under 8 kB', async () => {
  const shell = await runSession(box, desk, 'shell');
  await shell.send('seq 30000; echo $((6 * 7))nd');
  await expect.poll(shell.screen).toContain('42nd');
  const { client, link } = await phone();
  let shown = '';
  client.timeline(shell.id);
  client.terminal(shell.id, { resize() {}, write: (text, parsed) => ((shown += text), parsed()) });
  await expect.poll(() => shown).toContain('42nd');

  link.drop();
  [shown, link.down] = ['', 0];
  await expect.poll(() => client.current.value && shown).toContain('42nd');
  expect(link.down).toBeLessThan(8000);
});

test("a long conversation's end shows on a phone before the whole has come", async () => {
  const folder = path.join(box.claudeHome, 'projects', '-long');
  const said = Array.from({ length: 50 }, (_, at) => `${at} ${'word '.repeat(160)}end`);
  const line = (content, at) => JSON.stringify({ type: 'user', uuid: `u${at}`, cwd: '/long', message: { content } });
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, 'long.jsonl'), `${said.map(line).join('\n')}\n`);
  const { state } = (await phone()).client.timeline('long');
  const shown = [];
  state.subscribe((timeline) => timeline && shown.push([timeline.older, timeline.items.map(({ text }) => text)]));
  await expect
    .poll(() => shown)
    .toEqual([
      [true, said.slice(-5)],
      [false, said],
    ]);
});

test('the host keeps its compiled code, and starts whether that is whole, damaged or missing', async () => {
  const [app] = fs.readdirSync(box.paths.app).map((name) => path.join(box.paths.app, name));
  const kept = () => fs.readdirSync(app).find((name) => name.endsWith('.cache'));
  await expect.poll(kept).toBeDefined();
  const file = path.join(app, kept());
  expect((await box.baton('restart', '--json')).running).toBe(true);
  fs.writeFileSync(file, 'from another V8');
  expect((await box.baton('restart', '--json')).running).toBe(true);
  await expect.poll(() => fs.statSync(file).size).toBeGreaterThan(100_000);
});
