import { spawn } from 'node:child_process';
import { pace } from '../pace';
import { ControlParser } from './control';

/**
 * When the host dies with output pending, the client would block on its pipe and tmux would stop reading the pane.
 * The second `cat` takes that output.
 */
const DRAIN = '"$@" | { cat; cat >/dev/null; }';

/** Where a program's own tmux server lives. The socket's name is relative, so the folder's may be of any length. */
export interface Place {
  tmux: string;
  folder: string;
  name: string;
}

type Replied = (lines: string[], failed: boolean) => void;

/** A control-mode client of a private tmux server that reads no configuration. */
export class TmuxClient {
  /** Resolves when the client has ended, to what tmux said went wrong, if anything. */
  readonly ended: Promise<string>;
  private readonly hurry: () => void;
  private readonly child;
  private readonly waiting: (Replied | undefined)[] = [];
  /** Commands that are sent before the client is attached can lose output. */
  private early: string[] | undefined = [];

  constructor({ tmux, folder, name }: Place, args: string[], env: NodeJS.ProcessEnv, output: (text: string) => void) {
    const line = ['-c', DRAIN, 'sh', tmux, '-u', '-S', `./${name}.sock`, '-f', '/dev/null', '-C', ...args];
    const child = (this.child = spawn('/bin/sh', line, { cwd: folder, env, detached: true }));
    const parser = new ControlParser({
      output,
      reply: (lines, failed) => this.waiting.shift()?.(lines, failed),
      notification: (event) => {
        if (event !== 'session-changed' || !this.early) return;
        child.stdin.write(this.early.join(''));
        this.early = undefined;
      },
    });
    let said = '';
    child.stdout.on('data', (chunk: Buffer) => parser.push(chunk));
    this.hurry = pace(child.stdout);
    const drained = new Promise((resolve) => child.stdout.on('close', resolve));
    child.stderr.on('data', (chunk: Buffer) => (said = (said + chunk.toString()).slice(-500)));
    child.stdin.on('error', () => {});
    this.ended = new Promise((resolve) => {
      child
        .on('error', (error) => resolve(error.message))
        .on('exit', () => void drained.then(() => resolve(said.trim())));
    });
  }

  get attached(): boolean {
    return !this.early;
  }

  /** Sends commands as one line. `replied` is called once for each, in step with the output. */
  send(commands: string[], replied?: Replied): void {
    const line = `${commands.join(' ; ')}\n`;
    this.waiting.push(...commands.map(() => replied));
    if (this.early) this.early.push(line);
    else this.child.stdin.write(line);
    this.hurry();
  }
}
