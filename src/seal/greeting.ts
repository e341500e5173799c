// The first sealed frame of each direction. Both are JSON.

/** The device's. It is empty on an ordinary connection. */
export interface Introduction {
  /** From a pairing link. */
  secret?: string;
  /** As the user typed it. */
  code?: string;
  /** Asks to pair a new key. A key that was paired before sends none, so that a revoked key stays revoked. */
  name?: string;
  /** It is a machine that links for messages. */
  peer?: boolean;
}

/** The host's. It may send a refusal later too, after an empty frame. */
export type Verdict = { device: string } | { refused: string; message: string };

/** The refusal of a key that the host does not know: it was revoked, it expired, or it never paired. */
export const REVOKED = 'revoked';

export const encodeGreeting = (greeting: Introduction | Verdict): Uint8Array =>
  new TextEncoder().encode(JSON.stringify(greeting));

/** Undefined for a frame that is no JSON. */
export function decodeGreeting(frame: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(frame));
  } catch {
    return undefined;
  }
}
