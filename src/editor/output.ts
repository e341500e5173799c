import { createReadStream, statSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import * as vscode from 'vscode';
import { messageOf } from '../protocol/errors';
import { oneLine } from '../protocol/text';
import type { Log } from '../system/log';
import { watchPath } from './watch';

/** The "Baton" output channel: this window's lines and, once the channel is wanted, the host's log as it grows. */
export class Output implements vscode.Disposable {
  private readonly channel = vscode.window.createOutputChannel('Baton', 'log');
  private unwatch: (() => void) | undefined;
  private copying = Promise.resolve();
  private copied = { file: 0, bytes: 0 };

  readonly log: Log = (line) => this.channel.appendLine(`${new Date().toISOString()} Editor: ${oneLine(line, 2000)}`);

  constructor(private readonly hostLog: string) {}

  follow(): void {
    if (this.unwatch) return;
    const failed = (error: unknown) => this.log(`Cannot follow ${this.hostLog}: ${messageOf(error)}`);
    const copy = () => void (this.copying = this.copying.then(() => this.copyNewLines()).catch(failed));
    this.unwatch = watchPath(this.hostLog, copy, failed);
    copy();
  }

  show(): void {
    this.follow();
    this.channel.show();
  }

  dispose(): void {
    this.unwatch?.();
    this.channel.dispose();
  }

  private async copyNewLines(): Promise<void> {
    const stats = statSync(this.hostLog, { throwIfNoEntry: false });
    if (!stats) return;
    const start = stats.ino === this.copied.file && stats.size >= this.copied.bytes ? this.copied.bytes : 0;
    this.copied = { file: stats.ino, bytes: stats.size };
    if (start < stats.size)
      this.channel.append(await text(createReadStream(this.hostLog, { start, end: stats.size - 1 })));
  }
}
