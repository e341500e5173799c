import { join } from 'node:path';
import { messageOf } from '../protocol/errors';
import { oneLine } from '../protocol/text';
import type { Env } from './environment';
import { findExecutable } from './executable';
import { entriesOf, readText } from './files';
import type { Log } from './log';
import { spawnTethered } from './tether';

export type Hold = 'always' | 'on mains' | 'never';

/** A machine that has long been idle sleeps at once when let go: before a queued prompt starts or a push has left. */
const LINGER = 60_000;
const CHECK_POWER_EVERY = 60_000;

/** The flags say "until I say otherwise", with or without "the system is required". */
const windowsScript = (hold: Hold) => `
Add-Type -AssemblyName System.Windows.Forms
Add-Type -Namespace Baton -Name Power -MemberDefinition '[DllImport("kernel32.dll")] public static extern uint SetThreadExecutionState(uint flags);'
while ($true) {
  $hold = ${hold === 'always' ? '$true' : "[Windows.Forms.SystemInformation]::PowerStatus.PowerLineStatus -ne 'Offline'"}
  [void][Baton.Power]::SetThreadExecutionState([uint32](2147483648 + [int]$hold))
  Start-Sleep -Milliseconds ${CHECK_POWER_EVERY}
}`;

/** The commands that hold off sleep while they run, best first. On macOS and Windows they watch the power themselves. */
function commands(platform: NodeJS.Platform, hold: Hold): string[][] {
  if (platform === 'darwin') return [['caffeinate', hold === 'always' ? '-i' : '-s']];
  if (platform === 'win32') {
    const script = Buffer.from(windowsScript(hold), 'utf16le').toString('base64');
    return [['powershell.exe', '-NoProfile', '-NonInteractive', '-EncodedCommand', script]];
  }
  const why = `--why=${hold === 'always' ? 'An agent is working' : 'A session is shared with a phone'}`;
  // Desktops heed only `sleep`, which a login over SSH may not take.
  return ['idle:sleep', 'idle'].map((what) => [
    'systemd-inhibit',
    `--what=${what}`,
    '--who=Baton',
    why,
    'sleep',
    'infinity',
  ]);
}

/** A mouse's battery does not count. */
function onBattery(supplies: string): boolean {
  return entriesOf(supplies).some((supply) => {
    try {
      const fact = (file: string) => readText(join(supply, file))?.trim();
      return fact('type') === 'Battery' && fact('scope') !== 'Device' && fact('status') === 'Discharging';
    } catch {
      // A driver may refuse a read.
      return false;
    }
  });
}

/** Keeps the machine from idle sleep, through a program that cannot outlive this process. */
export class Awake {
  private wanted: Hold = 'never';
  private held: Hold = 'never';
  private timer: NodeJS.Timeout | undefined;
  private release = () => {};
  private complained = false;

  constructor(
    private readonly log: Log,
    private readonly env: Env,
    private readonly machine = { platform: process.platform, supplies: '/sys/class/power_supply' },
  ) {}

  hold(hold: Hold): void {
    if (hold === this.wanted) return;
    this.wanted = hold;
    clearTimeout(this.timer);
    if (this.held === 'always' && hold !== 'always') this.timer = setTimeout(() => this.apply(), LINGER).unref();
    else this.apply();
  }

  close(): void {
    clearTimeout(this.timer);
    this.release();
  }

  private apply(): void {
    const { platform, supplies } = this.machine;
    const checksPower = this.wanted === 'on mains' && platform === 'linux';
    if (checksPower) this.timer = setTimeout(() => this.apply(), CHECK_POWER_EVERY).unref();
    const hold = checksPower && onBattery(supplies) ? 'never' : this.wanted;
    if (hold === this.held) return;
    this.held = hold;
    this.release();
    if (hold !== 'never') this.start(commands(platform, hold));
  }

  private start([[name = '', ...args] = [], ...others]: string[][]): void {
    const failed = (cause: string) => {
      if (others.length) return this.start(others);
      if (!this.complained) this.log(`This machine cannot be kept awake: ${name}: ${oneLine(cause) || 'it ended'}`);
      this.complained = true;
    };
    const file = findExecutable(name, this.env);
    if (!file) return failed('it is not installed');
    const { child, stop } = spawnTethered(file, args, this.env);
    let said = '';
    const ended = () => failed(said);
    child.stderr.on('data', (chunk) => (said ||= String(chunk)));
    child.on('error', (error) => (said = messageOf(error))).on('close', ended);
    this.release = () => {
      child.off('close', ended);
      stop();
    };
  }
}
