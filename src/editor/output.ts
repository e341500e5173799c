import * as vscode from 'vscode';
import { messageOf } from '../protocol/errors';
import { oneLine } from '../protocol/text';
import { logReader, type Log } from '../system/log';
import { watchFile } from '../system/watch';

/** The "Baton" output channel: this window's lines and, once Baton is in use, the host's log as it grows. */
export class Output implements vscode.Disposable {
  private channel: vscode.OutputChannel | undefined;
  private unwatch: (() => void) | undefined;

  readonly log: Log = (line) => this.open().appendLine(`${new Date().toISOString()} Editor: ${oneLine(line, 2000)}`);

  constructor(private readonly hostLog: string) {}

  open(): vscode.OutputChannel {
    if (this.channel) return this.channel;
    const channel = (this.channel = vscode.window.createOutputChannel('Baton', 'log'));
    const read = logReader(this.hostLog);
    const copy = () => {
      try {
        const lines = read();
        if (lines.length) channel.appendLine(lines.join('\n'));
      } catch (error) {
        this.log(`Could not read the host's log: ${messageOf(error)}`);
      }
    };
    this.unwatch = watchFile(this.hostLog, copy);
    copy();
    return channel;
  }

  dispose(): void {
    this.unwatch?.();
    this.channel?.dispose();
  }
}
