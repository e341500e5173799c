import { spawnPty, type Launch, type Program } from './pty';
import { Screen } from './screen';

export interface Server extends Program {
  /** What it has printed. */
  screen: Screen;
}

/** Runs a server on a terminal that nobody sees, so that it ends with the host, however the host ends. */
export function spawnServer(launch: Launch): Server {
  const screen = new Screen({ cols: 300, rows: 20 });
  return Object.assign(spawnPty(launch, screen), { screen });
}
