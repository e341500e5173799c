import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json';
import { makeSandbox, ROOT } from '../rig/sandbox';
import { serviceManagers } from '../rig/service';
import { isAlive, standIn } from '../rig/stand-in';

async function machine() {
  const box = await makeSandbox({ agents: false });
  onTestFinished(box.close);
  const [, script] = manifest.scripts['vscode:uninstall'].split(' ');
  // The stand-ins for the service managers come before this machine's own.
  const env = { ...box.desktopEnv, PATH: box.env.PATH };
  const uninstall = () => execFileSync(process.execPath, [script], { cwd: ROOT, env });
  const link = path.join(box.home, '.local/bin/baton');
  fs.mkdirSync(path.dirname(link), { recursive: true });
  return { box, uninstall, link };
}

test('uninstalling ends the host, its service, tmux and the route, removes the shell command, and keeps the data', async () => {
  const { box, uninstall, link } = await machine();
  serviceManagers(box);
  const { file: unit } = await box.baton('service', 'install', '--json');
  const tailscale = standIn(box.bin, 'tailscale');
  await box.baton('pair', '--route', 'tailscale');
  const { id } = await box.baton('run', 'shell', '--runtime', 'tmux', '--json');
  await box.baton('send', id, 'echo "pids=$$ $PPID $(ps -o ppid= -p $PPID)."');
  const pids = async () => /pids=([\d ]+)\./.exec(await box.baton('show', id, '--screen'))?.[1].split(/ +/);
  await expect.poll(pids).toHaveLength(3);
  const running = [...(await pids()).map(Number), (await box.baton('status', '--json')).pid];
  fs.symlinkSync(box.paths.launcher, link);

  uninstall();
  await expect.poll(() => running.filter(isAlive)).toEqual([]);
  await expect.poll(() => box.baton('status', '--json')).toMatchObject({ running: false });
  expect([unit, box.paths.service].filter(fs.existsSync)).toEqual([]);
  expect(tailscale.state().serve).toEqual({ TCP: {}, Web: {} });
  expect(fs.readdirSync(path.dirname(link))).toEqual([]);
  expect(await box.baton('list', '--json')).toMatchObject([{ id, status: 'exited' }]);
});

test("where Baton was never used it creates nothing, and leaves another program's `baton` alone", async () => {
  const { box, uninstall, link } = await machine();
  fs.symlinkSync('/bin/sh', link);
  uninstall();
  expect([fs.existsSync(box.paths.home), fs.readlinkSync(link)]).toEqual([false, '/bin/sh']);
});
