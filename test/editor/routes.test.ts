import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../rig/https';
import { makeRelay } from '../rig/relay';
import { standIn } from '../rig/stand-in';
import { button, openDesk, scanQR } from './desk';

let desk: Awaited<ReturnType<typeof openDesk>>;
beforeAll(async () => {
  desk = await openDesk({ agents: false });
});
afterAll(() => desk?.close());

test('the pairing tab leads from no Tailscale to a QR code and back, and joins a relay', async () => {
  const window = await desk.vscode.open(desk.box.project);
  await window.command('Baton: Continue on phone');
  const panel = await window.webview('.pairing');
  const card = panel.getByRole('group', { name: 'Tailscale' });
  await card.getByRole('link', { name: 'https://tailscale.com/download' }).waitFor();
  expect(await panel.locator('.route h2').first().textContent()).toMatch(/This Wi-Fi|This computer/);

  const tailscale = standIn(desk.box.bin, 'tailscale');
  standIn(desk.box.bin, 'cloudflared');
  tailscale.set({ https: false });
  await button(card, 'Check again').click();
  await panel.getByRole('group', { name: 'Temporary tunnel' }).waitFor();
  await button(card, 'Use this route').click();
  await card.getByRole('link', { name: /login\.tailscale\.com\/f\/serve/ }).waitFor();

  tailscale.set({ https: true });
  await button(card, 'Use this route').click();
  await panel.getByText('Closing a laptop').waitFor();
  await expect.poll(() => scanQR(window.page)).toMatch('https://desk.tail1234.ts.net/#pair=');

  await button(panel, 'Stop sharing').click();
  await card.waitFor();
  await expect.poll(() => tailscale.state().serve).toEqual({ TCP: {}, Web: {} });

  const relay = await makeRelay(`localhost:${await freePort()}`, [`127.0.0.1:${await freePort()}`]);
  onTestFinished(relay.close);
  await relay.start();
  const line = `baton relay join ${relay.invite}`;
  const own = panel.getByRole('group', { name: 'My relay' });
  await own.getByRole('textbox', { name: 'Invite' }).fill('baton:cut');
  await button(own, 'Join').click();
  await own.getByText('not a whole invite').waitFor();
  await own.getByRole('textbox', { name: 'Invite' }).fill(line);
  await button(own, 'Join').click();
  await expect.poll(() => scanQR(window.page)).toMatch(`${relay.url}/#pair=`);
  expect(await panel.getByRole('status', { name: 'Pairing code' }).count()).toBe(0);

  await window.command('Baton: Add machine to your relay');
  await window.page.getByRole('dialog').getByText(line).waitFor();
  await button(window.page, 'Copy line').click();
  await window.page.getByText('Copied. Run it on the other machine.').waitFor();
});
