// The routes that run a program, against stand-ins.
import { describe, expect, test } from 'vitest';
import { bridgeHome, echoOnce, get, talk, testBridge } from '../rig/bridge';
import { pairKey } from '../rig/device';
import { standIn } from '../rig/stand-in';

const NAME = 'desk.tail1234.ts.net';
const WAIT = { timeout: 10_000 };

async function withProgram(name, state = {}) {
  const home = bridgeHome();
  const program = standIn(`${home}/bin`, name);
  program.set(state);
  return { ...(await testBridge({ home })), program };
}

/** Pairs as the route's proxy would let a phone. */
async function pairBy(bridge, route) {
  const { url } = await bridge.pair({ route });
  return pairKey(url.replace(new URL(url).origin, bridge.url));
}

const serving = (port, Handlers) => ({ TCP: { [port]: { HTTPS: true } }, Web: { [`${NAME}:${port}`]: { Handlers } } });

test('without the programs, Tailscale comes with steps and no tunnel is offered', async () => {
  const { bridge } = await testBridge();
  const routes = await bridge.routes();
  expect(routes.map(({ route }) => route)).toEqual(['tailscale', 'relay', 'url', 'lan', 'loopback']);
  expect(routes[0].steps[0]).toContain('https://tailscale.com/download');
  await expect(bridge.pair({ route: 'tailscale' })).rejects.toThrow('https://tailscale.com/download');
  await expect(bridge.pair({ route: 'tunnel' })).rejects.toThrow('needs `cloudflared`');
});

test('the lid is mentioned once, when a route is first shared', async () => {
  const { bridge, home } = await testBridge();
  expect((await bridge.pair({})).note).toBeUndefined();
  expect((await bridge.pair({ url: 'a.example' })).note).toContain('lid');
  await bridge.close();
  expect((await (await testBridge({ home })).bridge.pair({})).note).toBeUndefined();
});

describe('Tailscale', { timeout: 30_000 }, () => {
  test('serves the bridge until sharing stops, and keeps its pairings', async () => {
    const { bridge, seen, program } = await withProgram('tailscale');
    expect((await bridge.routes())[0].unavailable).toBeUndefined();
    const device = await pairBy(bridge, 'tailscale');
    expect(seen.sharing).toEqual({ route: 'tailscale', url: `https://${NAME}`, closesAt: null });
    expect(program.state().serve).toEqual(serving(443, { '/': { Proxy: bridge.url } }));
    expect((await get(bridge.url, '/', { host: NAME })).status).toBe(200);
    await bridge.stopSharing();
    expect([program.state().serve, await echoOnce(device)]).toEqual([{ TCP: {}, Web: {} }, 'closed']);
    await bridge.pair({ route: 'tailscale' });
    expect(await echoOnce(device)).toBe('hello');
  });

  test.for([
    ['another service', serving(443, { '/': { Proxy: 'http://127.0.0.1:3000' } })],
    ['a path', serving(443, { '/wiki': { Path: '/srv' } })],
    ['Funnel', { TCP: {}, Web: {}, AllowFunnel: { [`${NAME}:443`]: true } }],
    ['a forward', { TCP: { 443: { TCPForward: '127.0.0.1:22' } }, Web: {} }],
    ['a foreground command', { TCP: {}, Web: {}, Foreground: { a1: serving(443, { '/': { Text: 'hi' } }) } }],
  ])('leaves port 443 to %s', async ([, serve]) => {
    const { bridge, program } = await withProgram('tailscale', { serve });
    expect((await bridge.pair({ route: 'tailscale' })).url).toMatch(`https://${NAME}:8443/#`);
    await bridge.pair({ url: 'a.example' });
    expect(program.state().serve).toEqual(serve);
  });

  test.for([
    [{ backend: 'NeedsLogin' }, 'Sign in at https://login.tailscale.com/a/1a2b3c'],
    [{ backend: 'NeedsMachineAuth' }, 'admin/machines'],
    [{ backend: 'Stopped' }, 'switched off'],
    [{ daemon: false }, 'not running'],
    [{ https: false }, 'Enable it at https://login.tailscale.com/f/serve?node=n1234CNTRL '],
    [{ https: false, consent: false }, 'admin/dns'],
    [{ denied: true }, '--operator=$USER'],
    [{ serve: { Web: 7 } }, 'cannot read'],
  ])('with %j names the fix and changes nothing', async ([state, fix]) => {
    const { bridge, seen, program } = await withProgram('tailscale', state);
    await bridge.pair({ url: 'a.example' });
    await expect(bridge.pair({ route: 'tailscale' })).rejects.toThrow(fix);
    expect([seen.sharing.route, JSON.stringify(program.state())]).toEqual(['url', expect.not.stringMatching('Proxy')]);
    await expect.poll(program.running, WAIT).toEqual([]);
  });

  test('pairs nothing on an address that the user has opened or shared, and takes back only its own', async () => {
    const { bridge, program } = await withProgram('tailscale');
    await bridge.pair({ route: 'tailscale' });
    program.set({ serve: { ...program.state().serve, AllowFunnel: { [`${NAME}:443`]: true } } });
    await expect(bridge.pair({})).rejects.toThrow('tailscale funnel --https=443 off');
    program.set({ serve: serving(443, { '/': { Proxy: bridge.url }, '/wiki': { Path: '/srv' } }) });
    await expect(bridge.pair({})).rejects.toThrow('Other pages');
    await bridge.stopSharing();
    expect(program.state().serve).toEqual(serving(443, { '/wiki': { Path: '/srv' } }));
  });

  test('comes back after a restart, even on a new port and when Tailscale starts late', async () => {
    const first = await withProgram('tailscale');
    const { program, home } = first;
    const device = await pairBy(first.bridge, 'tailscale');
    await first.bridge.close();
    program.set({ daemon: false });
    const { bridge, seen } = await testBridge({ home, port: 0 });
    await expect.poll(() => seen.problems, WAIT).toEqual([expect.stringContaining('not running')]);
    expect([seen.sharing.route, await echoOnce(device, bridge.url)]).toEqual(['tailscale', 'hello']);
    program.set({ daemon: true });
    await bridge.routes();
    await expect.poll(() => seen.problems, WAIT).toEqual([]);
    expect(program.state().serve).toEqual(serving(443, { '/': { Proxy: bridge.url } }));
  });

  test('stops sharing even if Tailscale does not answer, and says what is left', async () => {
    const { bridge, seen, program } = await withProgram('tailscale');
    await bridge.pair({ route: 'tailscale' });
    program.set({ daemon: false });
    await expect(bridge.stopSharing()).rejects.toThrow('still in `tailscale serve status`');
    expect([seen.sharing, (await get(bridge.url, '/', { host: NAME })).status]).toEqual([null, 403]);
  });
});

describe('a tunnel', { timeout: 30_000 }, () => {
  test.for([
    ['sharing stops', ({ bridge }) => bridge.stopSharing()],
    ['the host stops', ({ bridge }) => bridge.close()],
    ['cloudflared ends', ({ program }) => process.kill(program.running()[0].pid)],
  ])('ends with its pairings when %s', async ([, end]) => {
    const rig = await withProgram('cloudflared');
    const { bridge, seen, program } = rig;
    const phone = talk(await (await pairBy(bridge, 'tunnel')).dial());
    await phone.echo('a');
    await bridge.pair({});
    const [{ pid, args }, ...more] = program.calls();
    expect([seen.sharing.url, args.at(-1), more]).toEqual([
      `https://some-words-${pid}.trycloudflare.com`,
      bridge.url,
      [],
    ]);
    await end(rig);
    expect(await phone.closed).toMatchObject({ code: 'revoked' });
    expect(seen).toMatchObject({ sharing: null, devices: [] });
    await expect.poll(program.running, WAIT).toEqual([]);
  });

  test('that broke is reported until a new one opens', async () => {
    const { bridge, seen, program } = await withProgram('cloudflared');
    await bridge.pair({ route: 'tunnel' });
    process.kill(program.running()[0].pid);
    await expect.poll(() => seen.problems, WAIT).toEqual([expect.stringContaining('pair again')]);
    await bridge.pair({ route: 'tunnel' });
    expect(seen.problems).toEqual([]);
  });

  test.for([
    ['offline', /no such host.*online/],
    ['limit', /429.*wait a few minutes/],
  ])('names the fault %s', async ([fault, message]) => {
    const { bridge, seen } = await withProgram('cloudflared', { fault });
    await expect(bridge.pair({ route: 'tunnel' })).rejects.toThrow(message);
    expect(seen.sharing).toBeNull();
  });

  test('that cannot connect does not hold up a host that stops', async () => {
    const { bridge, program } = await withProgram('cloudflared', { fault: 'blocked' });
    const pairing = bridge.pair({ route: 'tunnel' }).catch(({ code }) => code);
    await expect.poll(program.running, WAIT).toHaveLength(1);
    await bridge.close();
    expect(await pairing).toBe('tunnel');
    await expect.poll(program.running, WAIT).toEqual([]);
  });
});
