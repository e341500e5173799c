// What each system does in its own way, with nothing but Node: terminals, shims, process trees and the launcher.
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { makeSandbox } from '../rig/sandbox';
import { runSession } from '../rig/session';
import { isAlive } from '../rig/stand-in';

const PROGRAM = `
  const child = require('node:child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 600000)'], { detached: true });
  console.log('args', JSON.stringify(process.argv.slice(2)));
  console.log('pids', process.pid, child.pid, 'end');
  require('node:readline').createInterface(process.stdin).on('line', (line) => console.log('got', line));`;

let box, client;
beforeAll(async () => {
  box = await makeSandbox({ agents: false });
  const script = path.join(box.bin, 'own.cjs');
  fs.writeFileSync(script, PROGRAM);
  // Both shims, as npm installs them.
  fs.writeFileSync(path.join(box.bin, 'own'), `#!/bin/sh\nexec node '${script}' "$@"\n`, { mode: 0o755 });
  fs.writeFileSync(path.join(box.bin, 'own.cmd'), `@"${process.execPath}" "${script}" %*\r\n`);
  await box.baton('start');
  client = box.connect();
});
afterAll(() => box.close());

async function startOwn(args = []) {
  await client.call('config', { key: 'agents.own', value: { kind: 'terminal' } });
  const session = await runSession(box, client, 'own', { args });
  await expect.poll(session.screen).toMatch(/pids .* end/);
  return {
    session,
    pids: /pids (\d+) (\d+)/
      .exec(await session.screen())
      .slice(1)
      .map(Number),
  };
}

test('a program behind a shim gets its arguments and prompts as text, and is stopped with its child', async () => {
  const args = ['two words', '%PATH% & $HOME', 'say "hi"', 'dir\\', 'Zoë'];
  const { session, pids } = await startOwn(args);
  await session.send('héllo');
  await expect.poll(session.screen).toContain('got héllo');
  expect(await session.screen()).toContain(`args ${JSON.stringify(args)}`);
  await box.baton('kill', session.id);
  await expect.poll(() => pids.filter(isAlive)).toEqual([]);
});

test('the launcher reaches its own host from a bare shell', async () => {
  const env = { ...box.desktopEnv, BATON_HOME: undefined };
  expect(JSON.parse(execSync(`"${box.paths.launcher}" status --json`, { env }).toString()).running).toBe(true);
});

test('a program whose agent has left the config is adopted by the next host, and can be stopped', async () => {
  const { session, pids } = await startOwn();
  await client.call('config', { key: 'agents.own', value: null });
  const { pid } = await client.call('status', {});
  process.kill(pid, 'SIGKILL');
  await expect.poll(async () => (await client.call('status', {})).pid).not.toBe(pid);
  await session.send('again');
  await expect.poll(session.screen).toContain('got again');
  await box.baton('kill', session.id);
  expect(pids.filter(isAlive)).toEqual([]);
});
