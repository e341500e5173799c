import type { Size } from '../protocol/commands';
import type { ToClient, ToHost } from '../protocol/messages';

/** Acknowledge this much at a time, or a moment later what is worth a frame, which the echo of a key is not. */
const ACK_STEP = 4096;
const ACK_LEAST = 512;
const ACK_DELAY = 30;

/** Whatever draws a session's terminal. */
export interface TerminalView {
  /** The session's size, which another viewer may have set. Called before each repaint, and when only it changed. */
  resize(size: Size, repaints: boolean): void;
  /** Calls `parsed` once the emulator has taken `data` in. The host skips ahead for a view that lags. */
  write(data: string, parsed: () => void): void;
}

/** One view's attachment to a session's terminal. It attaches again after each reconnect. */
export class TerminalStream {
  private unacknowledged = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private attachment = 0;

  constructor(
    private readonly stream: number,
    private readonly session: string,
    private readonly view: TerminalView,
    private size: Size | undefined,
    private readonly send: (message: ToHost) => boolean,
    private readonly closed: () => void,
  ) {
    this.attach();
  }

  /** Sends keys, and makes the terminal this view's size if it has one. False when offline: keys are never stored. */
  input(data: string): boolean {
    return this.send({ t: 'input', stream: this.stream, data, size: this.size });
  }

  /** Offers the size that this view has room for. A view that never names one only looks on. */
  fit(size: Size): void {
    this.size = size;
    this.send({ t: 'resize', stream: this.stream, size });
  }

  close(): void {
    clearTimeout(this.timer);
    this.attachment++;
    this.send({ t: 'detach', stream: this.stream });
    this.closed();
  }

  attach(): void {
    this.attachment++;
    this.unacknowledged = 0;
    this.send({ t: 'attach', stream: this.stream, session: this.session, size: this.size });
  }

  receive(message: Extract<ToClient, { t: 'screen' | 'output' }>): void {
    const { attachment } = this;
    if (message.t === 'screen') this.view.resize(message.size, message.data !== '');
    if (!message.data) return;
    this.view.write(message.data, () => {
      if (attachment !== this.attachment) return;
      this.unacknowledged += message.data.length;
      if (this.unacknowledged >= ACK_STEP || message.t === 'screen') this.acknowledge();
      else if (this.unacknowledged >= ACK_LEAST) this.timer ??= setTimeout(() => this.acknowledge(), ACK_DELAY);
    });
  }

  private acknowledge(): void {
    const length = this.unacknowledged;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.unacknowledged = 0;
    if (length) this.send({ t: 'parsed', stream: this.stream, length });
  }
}
