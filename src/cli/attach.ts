import type { Size } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import { MAX_COLS, MAX_ROWS } from '../protocol/limits';
import { isLive, type Session } from '../protocol/overview';
import { hasKey, MODES_OFF, REPAINT } from '../runtime/sequences';
import type { Connection } from './connection';
import { note } from './output';

/** Ctrl-], also as a terminal sends it once a program has asked for kitty's or xterm's extended keys. */
const DETACH = /\x1d|\x1b\[93(?::\d*)*;(?:5|69|133|197)(?::1)?u|\x1b\[27;5;93~/;
/** With no key for this long the user has walked away, and what happens next is unread. */
const AWAY_AFTER = 60_000;
const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM'] as const;
const SAVE_TITLE = '\x1b[22;0t';
const RESTORE_TITLE = '\x1b[23;0t';

/** Undefined unless both the input and the output are a terminal. */
export function terminalSize(): Size | undefined {
  const { stdin, stdout } = process;
  if (!stdout.isTTY || !stdin.isTTY) return undefined;
  const within = (cells: number, most: number) => Math.max(2, Math.min(cells, most));
  return { cols: within(stdout.columns || 80, MAX_COLS), rows: within(stdout.rows || 24, MAX_ROWS) };
}

/** Draws a session in the user's own terminal, and leaves that as it found it. */
class Display {
  private rows = 0;
  private painted = false;
  private alternate = false;

  resize({ rows }: Size): void {
    this.rows = rows;
  }

  write(data: string, parsed: () => void): void {
    if (data.startsWith(REPAINT)) data = this.clear() + data.slice(REPAINT.length);
    for (const [, to] of data.matchAll(/\x1b(?:c|\[\?(?:\d+;)*(?:1049|1047|47)(?:;\d+)*([hl]))/g)) {
      this.alternate = to === 'h';
    }
    // Node's raw mode still adds a carriage return to each line feed. An index moves down without one.
    process.stdout.write(data.replace(/(?<!\r)\n/g, '\x1bD'), parsed);
  }

  close(): void {
    process.stdout.write(`${this.alternate ? '\x1b[?1049l' : ''}${MODES_OFF}${this.painted ? RESTORE_TITLE : ''}`);
    process.stdout.write('\r\n\x1b[J');
  }

  private clear(): string {
    const own = terminalSize()?.rows ?? this.rows;
    // The first time, what the terminal shows is the user's, so it scrolls away and is not erased.
    const clear = this.painted ? REPAINT : `${SAVE_TITLE}${'\r\n'.repeat(own - 1)}\x1b[H\x1b[J`;
    this.painted = true;
    // While a smaller viewer has the size, the session scrolls within as many rows here.
    return this.rows < own ? `${clear}\x1b[1;${this.rows}r` : clear;
  }
}

/** Shows a session's terminal in this one until the user detaches or the session ends. */
export async function attachTo(host: Connection, { id, name }: Session): Promise<void> {
  const { stdin, stdout } = process;
  note(`Attached to ${name}. Press Ctrl-] to detach.`);
  const display = new Display();
  const stream = host.terminal(id, display, terminalSize());
  const present = (active: boolean) => host.setPresence({ active, chats: [], terminals: [id] });
  const away = setTimeout(() => present(false), AWAY_AFTER);
  const fit = () => stream.fit(terminalSize() ?? { cols: 80, rows: 24 });
  let detach = () => {};
  const detached = new Promise<false>((resolve) => (detach = () => resolve(false)));
  const type = (keys: string) => {
    const [before = '', after] = keys.split(DETACH);
    if (before) stream.input(before);
    if (after !== undefined) return detach();
    if (!hasKey(keys)) return;
    present(true);
    away.refresh();
  };
  present(true);
  stdin.setRawMode(true).setEncoding('utf8').on('data', type).on('end', detach).on('error', detach);
  stdout.on('resize', fit);
  for (const signal of SIGNALS) process.once(signal, detach);

  let ending;
  try {
    ending = await Promise.race([detached, ended(host, id)]);
  } finally {
    clearTimeout(away);
    stream.close();
    stdout.off('resize', fit);
    stdin.setRawMode(false).pause();
    display.close();
  }
  if (!ending) return note(`Detached. ${name} keeps running: \`baton attach ${id}\` returns to it.`);
  if (ending.status === 'failed') throw new Problem(`${name} failed. ${ending.reason ?? ''}`);
  if (ending.cutOff)
    throw new Problem(`${name} was cut off when Baton's host stopped. \`baton resume ${id}\` carries on.`);
  note(`${name} has ended.`);
}

/** Waits for the session's end, and gives its last state unless it was removed. A restart is no end. */
async function ended(host: Connection, id: string): Promise<Partial<Session>> {
  const current = () => host.overview.value?.sessions.find((session) => session.id === id);
  for (;;) {
    const last = await host.until(() => {
      const session = current();
      return session ? !isLive(session) && session : ({} as Partial<Session>);
    });
    if (!last.launch) return last;
    // Stopping a launch that is over does nothing, but the answer comes after its last output and after any restart.
    await host.call('stop', { session: id, launch: last.launch }).catch(() => {});
    if ((current() ?? last).launch === last.launch) return last;
  }
}
