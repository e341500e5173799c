import { ago } from '../protocol/text';
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import type { Pairing } from '../protocol/commands';
import type { Route } from '../protocol/overview';
import { writeAtomic } from '../system/files';
import { connect, type Connection, find, paths } from './connection';
import { type Format, Misuse, note, print, say, table } from './output';

async function makeLink(host: Connection, key: string | undefined, how: { route?: Route; url?: string }) {
  return host.call('pair', { ...how, session: key === undefined ? undefined : (await host.session(key)).id });
}

export async function pair(key: string | undefined, options: Format & { route?: Route; url?: string; stop?: boolean }) {
  const { url, route = url === undefined ? undefined : 'url' } = options;
  if (url !== undefined && route !== 'url') throw new Misuse('--url belongs to --route url.');
  const host = await connect();
  if (options.stop) {
    await host.call('stopSharing', {});
    return print(options, { sharing: null }, () => 'The route is closed. Only this machine can reach Baton.');
  }
  await showPairing(await makeLink(host, key, { route, url }), options);
}

export async function showPairing(pairing: Pairing, options: Format): Promise<void> {
  if (options.json) return print(options, pairing, String);
  process.stdout.write(await drawQr(pairing.url));
  say(`\n${instructions(pairing)}`);
}

export async function drawQr(url: string): Promise<string> {
  const { toString } = await import('qrcode');
  const rows = (await toString(url, { type: 'utf8', margin: 2, errorCorrectionLevel: 'low' })).split('\n');
  // A camera needs dark on light, whatever the terminal's theme.
  return rows.map((row) => (process.stdout.isTTY ? `\x1b[38;5;16;48;5;231m${row}\x1b[0m\n` : `${row}\n`)).join('');
}

function instructions({ route, url, code, expiresAt, note }: Pairing): string {
  const minutes = Math.round((expiresAt - Date.now()) / 60_000);
  const caution: Partial<Record<Route, string>> = {
    loopback:
      'This address works only on this machine. For a phone, add --route tailscale, relay, tunnel or lan (this Wi-Fi), or --url HTTPS_URL.',
    tailscale: 'The phone must be connected to Tailscale, with the same account. `baton pair --stop` stops sharing.',
    tunnel: 'This address is public and temporary: its pairings end with `baton pair --stop`, or when Baton stops.',
    lan: 'This route is plain HTTP: use it only on a network that you trust. `baton pair --stop` closes it.',
  };
  return [
    `Scan the code, or open ${url}`,
    // A short code cannot say which of a relay's machines it is for.
    ...(route === 'relay' ? [] : [`Or go to ${new URL(url).origin} and type ${code}`]),
    `It works once, for ${minutes} minutes, and gives that device the power of your shell.`,
    ...(caution[route] ? ['', caution[route]] : []),
    ...(note ? [note] : []),
  ].join('\n');
}

export async function open(key: string | undefined, options: Format): Promise<void> {
  const pairing = await makeLink(await connect(), key, { route: 'loopback' });
  // Other users can read a command line, so the browser gets the link through a private file.
  const page = join(paths.run, 'open.html');
  const target = pairing.url.replace(/[&"<]/g, (char) => `&#${char.charCodeAt(0)};`);
  writeAtomic(page, `<!doctype html><title>Baton</title><meta http-equiv="refresh" content="0;url=${target}">\n`);
  const system = { darwin: 'open', win32: 'explorer.exe' }[process.platform as string] ?? 'xdg-open';
  spawn(process.env['BROWSER'] || system, [page], { stdio: 'ignore', detached: true })
    // The printed link serves a machine with no browser.
    .on('error', () => {})
    .unref();
  print(options, pairing, () => `If no browser opens, use this link on this machine. It works once.\n${pairing.url}`);
}

export async function devices(options: Format): Promise<void> {
  const { devices, problems } = await (await connect()).state();
  for (const problem of problems) note(problem);
  const rows = devices.map((d) => [
    d.id,
    d.peer ? `${d.name} (messages only)` : d.name,
    d.route,
    d.online ? 'online' : ago(d.lastSeen),
  ]);
  print(options, devices, () =>
    rows.length ? table([['ID', 'NAME', 'ROUTE', 'LAST SEEN'], ...rows]) : 'No devices. Pair one with `baton pair`.',
  );
}

export async function revoke(key: string | undefined, options: Format & { all?: boolean }): Promise<void> {
  if (Boolean(options.all) === (key !== undefined)) throw new Misuse('Name one device, or give --all.');
  const host = await connect();
  const { devices } = await host.state();
  const one = key === undefined ? undefined : find(devices, key, 'device', 'baton devices');
  await host.call('revoke', { device: one?.id ?? 'all' });
  const revoked = one ? [one] : devices;
  print(
    options,
    revoked,
    () => `Revoked ${revoked.map(({ name }) => name).join(', ') || 'nothing: no device is paired'}.`,
  );
}

export async function pushTest(key: string | undefined, options: Format): Promise<void> {
  const host = await connect();
  const device = key === undefined ? undefined : find((await host.state()).devices, key, 'device', 'baton devices').id;
  const reports = await host.call('pushTest', { device });
  const lines = reports.map(
    ({ id, name, sent, message }) => `${name} (${id}): ${sent ? 'Sent' : 'Not sent'}. ${message}`,
  );
  print(options, reports, () => lines.join('\n'));
  if (!reports.every(({ sent }) => sent)) process.exitCode = 1;
}
