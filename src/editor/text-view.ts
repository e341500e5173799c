/** Undoes what the program has set for drawing, hides the cursor, and clears the screen and the scrollback. */
const BLANK = '\x1b[r\x1b[m\x1b(B\x1b[?7h\x1b[?25l\x1b[H\x1b[J\x1b[3J';
const PACE = 100;

/** VS Code cannot draw a screen that is larger than its panel. This paints the screen's text over the attempt. */
export class TextView {
  /** What was last painted, to follow each piece of output. Empty until then. */
  picture = '';
  private stale = false;
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly read: () => Promise<string>,
    private readonly write: (data: string) => void,
  ) {
    this.refresh();
  }

  refresh(): void {
    this.stale = true;
    this.timer ??= setTimeout(() => void this.paint(), PACE);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
  }

  private async paint(): Promise<void> {
    this.stale = false;
    // Reconnecting repaints, and so asks again.
    const text = await this.read().catch(() => undefined);
    if (this.closed) return;
    if (text !== undefined)
      this.write((this.picture = BLANK + text.replace(/\n{3,}/g, '\n\n').replaceAll('\n', '\r\n')));
    this.timer = undefined;
    if (this.stale) this.refresh();
  }
}
