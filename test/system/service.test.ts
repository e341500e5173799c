import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { serviceFor } from '../../src/cli/service-managers';
import { pathsIn } from '../../src/system/paths';
import { makeSandbox } from '../rig/sandbox';
import { serviceManagers } from '../rig/service';
import { isAlive } from '../rig/stand-in';

let box, managers, unit;
beforeAll(async () => {
  box = await makeSandbox({ agents: false });
  managers = serviceManagers(box);
  unit = path.join(box.home, '.config/systemd/user/baton.service');
});
afterAll(() => box.close());

const hostPid = async () => (await box.baton('status', '--json')).pid;

test('a manager that refuses is named, and nothing is left behind', async () => {
  managers.systemctl.set({ refuse: true });
  const { code, stderr } = await box.exec(['service', 'install']);
  managers.systemctl.set({ refuse: false });
  expect(code).toBe(1);
  expect(stderr).toMatch(/daemon-reload` failed: Failed to connect to bus.*not through su/);
  expect([unit, box.paths.service].filter(fs.existsSync)).toEqual([]);
  expect(await box.baton('service', 'uninstall')).toBe('No service was installed.\n');
});

test('the service keeps a host, and neither its restart nor its removal ends a session', async () => {
  fs.writeFileSync(box.paths.config, '{ "idleExitSeconds": 1 }');
  expect(await box.baton('service', 'install', '--json')).toMatchObject({ file: unit, atBoot: true });
  const first = await hostPid();
  // A host with the same setting and no service leaves meanwhile.
  const other = { env: { BATON_HOME: path.join(box.root, 'other') } };
  fs.mkdirSync(other.env.BATON_HOME);
  fs.copyFileSync(box.paths.config, path.join(other.env.BATON_HOME, 'config.json'));
  const { pid: idle } = JSON.parse((await box.exec(['start', '--json'], other)).stdout);
  await expect.poll(() => isAlive(idle)).toBe(false);
  expect(await hostPid()).toBe(first);

  process.kill(first, 'SIGKILL');
  await expect.poll(() => hostPid().then((pid) => Boolean(pid) && pid !== first)).toBe(true);

  const { id } = await box.baton('run', 'shell', '--json');
  await box.baton('send', id, 'kept=4');
  const answers = async (times) => {
    await box.baton('send', id, `echo "is $((kept * ${times}))"`);
    await expect.poll(() => box.baton('show', id, '--screen')).toContain(`is ${4 * times}`);
  };
  const restart = () =>
    execFileSync(path.join(box.bin, 'systemctl'), ['--user', 'restart', 'baton.service'], { env: box.env });
  const second = await hostPid();
  restart();
  const third = await hostPid();
  expect([second, null]).not.toContain(third);
  await answers(2);

  // A session outside tmux would end with its host, so that stays.
  const piped = await box.baton('run', 'shell', '--runtime', 'pty', '--json');
  restart();
  managers.loginctl.set({ refuse: 'enable-linger' });
  expect(await box.baton('service', 'install')).toMatch(/whenever you log in.\n.*enable-linger.*Access denied/);
  expect(await hostPid()).toBe(third);
  await box.baton('remove', piped.id);

  expect(await box.baton('service', 'uninstall')).toContain('Removed the service baton.service');
  expect([unit, box.paths.service].filter(fs.existsSync)).toEqual([]);
  expect(await hostPid()).not.toBeNull();
  await answers(3);
});

const odd = () => pathsIn(path.join(box.root, `a "b" 'c' %h $HOME \\ <&> é`));

test('systemd accepts the unit, and reads an odd path as it was meant', () => {
  const { name, file } = serviceFor(odd(), { XDG_CONFIG_HOME: box.root, NODE_EXTRA_CA_CERTS: 'a.crt' }, 'linux');
  expect(name).toMatch(/^baton-\w{8}\.service$/);
  fs.mkdirSync(path.dirname(file.path), { recursive: true });
  fs.writeFileSync(file.path, file.text);
  const verify = (more = {}) =>
    spawnSync('systemd-analyze', ['--user', 'verify', file.path], {
      env: { ...box.desktopEnv, XDG_RUNTIME_DIR: box.root, ...more },
      encoding: 'utf8',
    });
  expect(verify()).toMatchObject({ status: 0, stderr: '' });
  const { stdout } = verify({ SYSTEMD_LOG_LEVEL: 'debug' });
  expect(stdout).toContain(`Environment: BATON_HOME=${odd().home}\n`);
  expect(stdout).toContain(`Environment: NODE_EXTRA_CA_CERTS=${path.resolve('a.crt')}\n`);
  expect(stdout).toContain('KillMode: process');
});

test('launchd and Windows are given the launcher as one word', () => {
  const mac = serviceFor(odd(), { NODE_EXTRA_CA_CERTS: '/a.crt' }, 'darwin');
  const strings = [...mac.file.text.matchAll(/<string>([^<]*)<\/string>/g)].map(([, text]) =>
    text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code)),
  );
  expect(strings).toEqual([mac.name, odd().launcher, 'start', odd().home, '/a.crt', 'Interactive']);
  expect(mac.install).toEqual([['launchctl', 'bootstrap', `gui/${process.getuid()}`, mac.file.path]]);
  const paths = { ...odd(), launcher: 'C:\\Users\\A B\\.baton\\bin\\baton.cmd' };
  expect(serviceFor(paths, {}, 'win32').install[0]).toContain(`"${paths.launcher}" start`);
});
