import type { Build } from './build';
import type { Size } from './commands';
import type { Ask } from './desk';

/** A topic is `overview`, or a session's id for its timeline. */
export const OVERVIEW = 'overview';

/** How far a client has followed a topic. A number means nothing under another epoch. */
export interface Position {
  epoch: string;
  seq: number;
}

export type ToHost =
  | { t: 'hello'; protocol: number; build: Build }
  | { t: 'ping' }
  /** The argument `bytes` travels beside the others, since JSON cannot hold it. */
  | { t: 'call'; id: number; command: string; args: unknown; bytes?: Uint8Array }
  | { t: 'subscribe'; topic: string; from?: Position }
  | { t: 'unsubscribe'; topic: string }
  /** A viewer that names a size offers it. It is used while no other viewer has sent a key. */
  | { t: 'attach'; stream: number; session: string; size?: Size }
  | { t: 'resize'; stream: number; size: Size }
  /** A key with `size` makes that the terminal's size, and so does empty `data`. */
  | { t: 'input'; stream: number; data: string; size?: Size }
  /** The viewer has parsed this many more UTF-16 units of `screen` and `output`. */
  | { t: 'parsed'; stream: number; length: number }
  | { t: 'detach'; stream: number };

export type ToClient =
  | { t: 'hello'; protocol: number; build: Build }
  | { t: 'refused'; code: 'update-client' | 'update-host' | 'token'; message: string }
  | { t: 'pong' }
  /** To a window that has announced itself, which answers with the command `tell`. */
  | Ask
  | { t: 'result'; id: number; value?: unknown }
  | { t: 'error'; id: number; code: string; message: string }
  | ({ t: 'snapshot'; topic: string; state: unknown } & Position)
  /** The end of the timeline whose snapshot follows. No action applies to it. */
  | { t: 'glimpse'; topic: string; state: unknown }
  /** `seq` is the number of the last action. An empty list says that nothing was missed. */
  | { t: 'actions'; topic: string; seq: number; actions: unknown[] }
  /** Resize to `size`, then write `data`, which repaints everything. It is empty when only the size changed. */
  | { t: 'screen'; stream: number; size: Size; data: string }
  | { t: 'output'; stream: number; data: string };
