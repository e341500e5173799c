import { afterAll, beforeAll, expect, test } from 'vitest';
import { pairKey } from '../rig/device';
import { makeSandbox } from '../rig/sandbox';
import { standIn } from '../rig/stand-in';

let box;
beforeAll(async () => {
  box = await makeSandbox({ agents: false });
  // Only the login shell's PATH has the programs.
  await box.exec(['start'], { env: { PATH: box.desktopEnv.PATH } });
});
afterAll(() => box.close());

test('Tailscale is set up from the command line, outlasts a restart, and is undone', async () => {
  const tailscale = standIn(box.bin, 'tailscale');
  expect(await box.baton('pair', '--route', 'tailscale')).toMatch(/https:\/\/desk\.tail1234\.ts\.net\/#.*lid/s);
  await box.baton('restart');
  expect(await box.baton('status')).toContain('https://desk.tail1234.ts.net (tailscale)');
  await box.baton('pair', '--stop');
  expect(tailscale.state().serve).toEqual({ TCP: {}, Web: {} });
});

test('a tunnel and its pairings do not outlive a host that is killed', async () => {
  const cloudflared = standIn(box.bin, 'cloudflared');
  const { url } = await box.baton('pair', '--route', 'tunnel', '--json');
  const host = await box.baton('status', '--json');
  await pairKey(url.replace(new URL(url).origin, host.url));
  expect(cloudflared.running()).toHaveLength(1);
  process.kill(host.pid, 'SIGKILL');
  await expect.poll(cloudflared.running, { timeout: 10_000 }).toEqual([]);
  expect(await box.baton('devices', '--json')).toEqual([]);
  expect(await box.baton('pair', '--json')).toMatchObject({ route: 'loopback' });
});
