/**
 * An ordered, reliable stream of byte frames: a local socket, `postMessage`, a sealed WebSocket.
 * Its owner sets both handlers as soon as it has it, and a transport calls neither before then.
 */
export interface Duplex {
  /** Does nothing once closed. */
  send(frame: Uint8Array): void;
  /** Sends what is already written, then closes. */
  close(): void;
  onframe?: (frame: Uint8Array) => void;
  /** Called once, unless this side closed first. A `Refusal` tells a client not to dial again. */
  onclose?: (error?: Error) => void;
}
