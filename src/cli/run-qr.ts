import type { Connection } from './connection';
import { note } from './output';
import { pair } from './phones';

/** Draws a QR code that opens the session. The agent's screen would cover it, so `wait` holds on for a scan or a key. */
export async function offerQr(host: Connection, session: string, wait: boolean): Promise<void> {
  const known = new Set((await host.state()).devices.map(({ id }) => id));
  await pair(session, {});
  if (!wait) return;
  const { stdin } = process;
  let pressed = () => {};
  const key = new Promise<void>((resolve) => (pressed = resolve));
  stdin.setRawMode(true).on('data', pressed);
  note('\nScan it, or press any key to go on.');
  try {
    await Promise.race([key, host.until(({ devices }) => devices.some(({ id }) => !known.has(id)))]);
  } finally {
    stdin.off('data', pressed).setRawMode(false);
  }
}
