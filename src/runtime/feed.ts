import type { Size } from '../protocol/commands';
import { type Emulator, SCROLLBACK } from './emulator';

export interface Viewer {
  /** On this machine, where bytes are cheap: it gets all the scrollback, and may lag further before it skips ahead. */
  local: boolean;
  size?: Size;
  /** Resize, then write `data`, which repaints everything. It is empty when only the size changed. */
  screen(size: Size, data: string): void;
  output(data: string): void;
}

/** `window`: how much output may be unparsed. The remote one is about a round trip of a slow mobile link. */
const LOCAL = { window: 1024 * 1024, scrollback: SCROLLBACK };
const REMOTE = { window: 16 * 1024, scrollback: 100 };
/** A viewer that is behind gets at most one screen in this many milliseconds. */
const PACE = 50;

/**
 * What one viewer is sent: the output while it keeps up, and else only screens, at the pace that it parses them.
 * Nothing is queued here, so a slow viewer costs no memory and holds up nobody.
 */
export class Feed {
  private readonly limits: typeof LOCAL;
  private sent = 0;
  private acknowledged = 0;
  /** Where the last screen ends in what was sent. A screen may exceed the window. */
  private screenEnd = 0;
  private behind: { timer: NodeJS.Timeout; recent: number } | undefined;

  constructor(
    private readonly viewer: Viewer,
    private readonly emulator: Emulator,
  ) {
    this.limits = viewer.local ? LOCAL : REMOTE;
  }

  output(data: string): void {
    const backlog = this.sent - Math.max(this.acknowledged, this.screenEnd);
    if (this.behind || backlog + data.length > this.limits.window) return this.skip(data.length);
    this.sent += data.length;
    this.viewer.output(data);
  }

  /** Sends the whole screen, now or as soon as the viewer has room for it. */
  repaint(): void {
    if (this.behind || !this.hasRoom) this.skip(0);
    else this.paint(this.limits.scrollback);
  }

  /** Follows a new size. A local viewer that was in step and asked for it has reflowed the same text by itself. */
  resized(inStep: boolean): void {
    if (inStep && this.viewer.local && !this.behind) this.viewer.screen(this.emulator.size, '');
    else this.repaint();
  }

  parsed(length: number): void {
    this.acknowledged = Math.min(this.sent, this.acknowledged + length);
  }

  dispose(): void {
    clearInterval(this.behind?.timer);
    this.behind = undefined;
  }

  private get hasRoom(): boolean {
    return this.sent - this.acknowledged < this.limits.window / 2;
  }

  private skip(length: number): void {
    this.behind ??= { timer: setInterval(() => this.catchUp(), PACE), recent: 0 };
    this.behind.recent += length;
  }

  private catchUp(): void {
    if (!this.behind) return;
    const { recent } = this.behind;
    this.behind.recent = 0;
    if (!this.hasRoom) return;
    if (recent > this.limits.window / 8) return this.paint(0);
    this.dispose();
    this.paint(this.limits.scrollback);
  }

  private paint(scrollback: number): void {
    const data = this.emulator.snapshot(scrollback);
    this.screenEnd = this.sent += data.length;
    this.viewer.screen(this.emulator.size, data);
  }
}
