import { afterAll, beforeAll, expect, test } from 'vitest';
import { standIn } from '../rig/stand-in';
import { button, openDesk, scanQR } from './desk';

let desk: Awaited<ReturnType<typeof openDesk>>;
beforeAll(async () => {
  desk = await openDesk({ agents: false });
});
afterAll(() => desk?.close());

test('the pairing tab leads from no Tailscale to a QR code, and back', async () => {
  const window = await desk.vscode.open(desk.box.project);
  await window.command('Baton: Continue on phone');
  const panel = await window.webview('.pairing');
  const card = panel.getByRole('group', { name: 'Tailscale' });
  await card.getByRole('link', { name: 'https://tailscale.com/download' }).waitFor();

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
});
