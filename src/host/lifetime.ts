import { spawn, type ChildProcess } from 'node:child_process';
import { withoutParent } from '../system/environment';
import type { Paths } from '../system/paths';

/**
 * Starts a new host when its input closes without a line. Hosts that keep dying at once are started ever more slowly,
 * up to a minute apart.
 */
const WATCH = `began=$(date +%s); read line && exit
export BATON_CRASHES=$(( $(date +%s) - began < 5 ? \${BATON_CRASHES:-0} + 1 : 0 ))
[ "$BATON_CRASHES" -gt 10 ] && sleep $(( BATON_CRASHES > 70 ? 60 : BATON_CRASHES - 10 ))
exec "$0" start`;

/** Brings the host back if it is killed while agents run in tmux, so that their requests are still heard. */
export class Reviver {
  private child: ChildProcess | undefined;

  constructor(private readonly paths: Paths) {}

  arm(armed: boolean): void {
    if (armed === (this.child !== undefined)) return;
    this.child?.stdin?.end('\n');
    this.child = undefined;
    if (!armed) return;
    const { launcher, home } = this.paths;
    const env = { ...withoutParent(process.env), BATON_HOME: home };
    this.child = spawn('/bin/sh', ['-c', WATCH, launcher], {
      cwd: '/',
      env,
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    });
    this.child.on('error', () => {}).stdin?.on('error', () => {});
  }
}

/** Ends a host that has had nothing to do for a while. */
export class IdleExit {
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly exit: () => void) {}

  /** With 0 seconds, it stays. */
  update(idle: boolean, seconds: number): void {
    if (idle && seconds) return void (this.timer ??= setTimeout(this.exit, seconds * 1000));
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
