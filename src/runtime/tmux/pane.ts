import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Size } from '../../protocol/commands';
import { readText } from '../../system/files';
import { SCROLLBACK } from '../emulator';
import { endTree } from '../processes';
import type { Launch, Program } from '../pty';
import type { Screen } from '../screen';
import { REPAINT } from '../sequences';
import { CAPTURE, repaintOf } from './capture';
import { TmuxClient, type Place } from './client';
import { quoted } from './control';

/** tmux's parser overflows on a long command. */
const KEYS_AT_ONCE = 256;
/** A sequence that no terminal knows. It follows the program's last output, which tmux drops from a pane that ends. */
const ENDED = '\x1b]7787;ended\x07';

/**
 * Runs the program as if there were no tmux, notes its id and its status in `$0.*`, and keeps the pane open.
 * The status goes into room that was taken at the start, since the disk may be full by the end.
 */
const WRAPPER = String.raw`unset TMUX TMUX_PANE TERM_PROGRAM TERM_PROGRAM_VERSION; trap : INT QUIT
exec 3>&2 2>/dev/null; echo >"$0.status"; /bin/sh -c 'echo $$ >"$0.pid"; exec "$@" 2>&3 3>&-' "$0" "$@"
code=$?; until echo $code 1<>"$0.status"; do /bin/sleep 1; done
printf '\033]7787;ended\007'; while :; do read line || /bin/sleep 1; done`;

const ATTACH = ['-N', 'attach', '-f', 'ignore-size'];
const BARE = { PATH: '/usr/bin:/bin' };

const SET_UP = [
  'set -g default-terminal xterm-256color',
  // These are tmux's answers when a program asks for its colours.
  "set -p window-style 'fg=#d4d4d4,bg=#1e1e1e'",
];

/** A program in a tmux server of its own, which outlives the host. */
class Pane implements Program {
  readonly exited: Promise<{ code: number; signal?: number; error?: string }>;
  client: TmuxClient;
  /** The wrapper, which leads the terminal's session. */
  leader: Promise<number | undefined> = Promise.resolve(undefined);
  /** Output is dropped until the screen has been captured, since the capture holds it. */
  live = false;
  private readonly base: string;
  private over = false;
  private killed = false;
  private stopping: Promise<void> | undefined;
  private tail = '';
  private modes = '';

  constructor(
    private readonly place: Place,
    private readonly screen: Screen,
    args: string[],
    env: NodeJS.ProcessEnv,
  ) {
    this.base = join(place.folder, place.name);
    this.client = new TmuxClient(place, args, env, (text) => this.output(text));
    const program = {
      write: (data: string) => this.write(data),
      resize: (size: Size) => this.resize(size),
      answers: true,
    };
    screen.program = program;
    this.exited = this.follow().then((said) => {
      this.over = true;
      if (screen.program === program) screen.program = undefined;
      const code = Number.parseInt(this.read('status'));
      if (code > 128 && code < 160) return { code, signal: code - 128 };
      if (this.stopping && !(code >= 0)) return { code: 129, signal: 1 };
      const error = `Its tmux server ended${said && ` (${said})`}. Resume it, or set \`baton config runtime pty\`.`;
      return code >= 0 ? { code } : { code: 1, error };
    });
  }

  get pid(): number {
    return Number(this.read('pid'));
  }

  write(data: string): void {
    const bytes = Buffer.from(data);
    for (let at = 0; at < bytes.length && !this.over; at += KEYS_AT_ONCE) {
      this.client.send([`send-keys -H${bytes.toString('hex', at, at + KEYS_AT_ONCE).replace(/../g, ' $&')}`]);
    }
  }

  resize({ cols, rows }: Size): void {
    this.client.send([`refresh-client -C ${cols}x${rows}`]);
  }

  stop(): Promise<void> {
    return (this.stopping ??= (async () => {
      const leader = await this.leader;
      // The wrapper stays to pass on the program's last output.
      if (leader && !this.over) await endTree(leader, { spareRoot: true });
      this.kill();
      await this.exited;
    })());
  }

  read(what: string): string {
    return readText(`${this.base}.${what}`) ?? '';
  }

  /** Asks tmux, and gives the replies in step with the output. Undefined if it ends first. */
  ask<T>(commands: string[], take: (replies: string[][]) => T): Promise<T | undefined> {
    const replies: string[][] = [];
    const answered = new Promise<T>((resolve) =>
      this.client.send(commands, (lines) => replies.push(lines) === commands.length && resolve(take(replies))),
    );
    return Promise.race([answered, this.client.ended.then(() => undefined)]);
  }

  /** Paints the screen from tmux's, and passes output on from there. Gives the wrapper's id. */
  capture(): Promise<number | undefined> {
    return this.ask(CAPTURE, (replies) => {
      const { pid, size, data } = repaintOf(replies, this.read('modes'));
      this.live = true;
      this.client.send(["refresh-client -f '!ignore-size'", `refresh-client -C ${size.cols}x${size.rows}`]);
      this.screen.restore(size, REPAINT + data);
      return pid;
    });
  }

  endIfDone(): void {
    if (this.read('status').trim()) this.kill();
  }

  kill(): void {
    this.killed = true;
    this.client.send(['kill-server']);
  }

  /** tmux drops a client whose output has waited five minutes, as in a sleep, and the program runs on. */
  private async follow(): Promise<string> {
    const said = await this.client.ended;
    if (!this.client.attached || this.killed) return said;
    this.live = false;
    this.client = new TmuxClient(this.place, ATTACH, BARE, (text) => this.output(text));
    void this.capture().then(() => this.endIfDone());
    return this.follow();
  }

  private output(text: string): void {
    if (!this.live) return;
    this.screen.write(text);
    if ((this.tail + text).includes(ENDED)) this.endIfDone();
    this.tail = (this.tail + text.slice(-ENDED.length)).slice(1 - ENDED.length);
    // tmux cannot be asked for these.
    const modes = this.screen.inputModes;
    try {
      if (modes !== this.modes) writeFileSync(`${this.base}.modes`, modes, { mode: 0o600 });
      this.modes = modes;
    } catch {
      // A full disk must not stop the output.
    }
  }
}

/** Runs a program as `screen`'s, in tmux. Its environment is the server's own, and so is on no command line. */
export function spawnPane(place: Place, { file, args, cwd, env }: Launch, screen: Screen): Program {
  const { cols, rows } = screen.size;
  const start = `set -g history-limit ${SCROLLBACK} ; new-session -x ${cols} -y ${rows} /bin/cat -`.split(' ');
  const own = { ...env, COLORTERM: 'truecolor' };
  const pane = new Pane(place, screen, start, own);
  const command = ['/bin/sh', '-c', WRAPPER, join(place.folder, place.name), file, ...args].map(quoted).join(' ');
  pane.live = true;
  pane.resize(screen.size);
  // tmux expands formats in a folder's name.
  const respawn = `respawn-pane -k -c ${quoted(cwd.replaceAll('#', '##'))} -- ${command}`;
  for (const each of SET_UP) pane.client.send([each]);
  // For an adoption. `show-environment` is ambiguous, and tmux 3.4 and 3.5 add escapes to what it prints.
  pane.client.send([`set -g @env ${Buffer.from(JSON.stringify(own)).toString('base64url')}`]);
  pane.client.send([respawn], (lines, failed) => {
    if (!failed) return;
    screen.write(`tmux could not start it: ${lines.join(' ')}\r\n`);
    pane.kill();
  });
  pane.leader = pane.ask(["display -p '#{pane_pid}'"], ([lines]) => Number(lines?.[0]));
  return pane;
}

/** Takes over the program that an earlier host left at `place`, with its screen. Undefined if there is none. */
export async function adoptPane(place: Place, screen: Screen): Promise<(Program & Pick<Launch, 'env'>) | undefined> {
  if (!existsSync(join(place.folder, `${place.name}.sock`))) return undefined;
  const pane = new Pane(place, screen, ATTACH, BARE);
  pane.leader = pane.capture();
  const env = await pane.ask(['show -gqv @env'], ([lines = []]) => {
    return JSON.parse(Buffer.from(lines.join(''), 'base64url').toString() || '{}') as Launch['env'];
  });
  pane.endIfDone();
  return env && Object.assign(pane, { env });
}
