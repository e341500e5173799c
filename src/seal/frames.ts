import nacl from 'tweetnacl';
import { join } from '../protocol/bytes';
import type { Duplex } from '../protocol/duplex';
import type { FrameKeys } from './noise';

const COUNTER = 8;

/** Bytes that sealing adds to a frame: its counter and its tag. */
export const SEAL_OVERHEAD = COUNTER + 16;

const nonceOf = (counter: Uint8Array) => join([counter, new Uint8Array(nacl.secretbox.nonceLength - COUNTER)]);

/**
 * Takes over `raw` and seals every frame on it. A frame that is forged or repeated is dropped, because on a relay
 * others can write to the stream. One that skips a counter proves a loss, and ends the connection.
 */
export function sealFrames(raw: Duplex, keys: FrameKeys): Duplex {
  let sent = 0n;
  let expected = 0n;
  let closed = false;
  const sealed: Duplex = {
    send(frame) {
      if (closed) return;
      const counter = new Uint8Array(COUNTER);
      new DataView(counter.buffer).setBigUint64(0, sent++);
      raw.send(join([counter, nacl.secretbox(frame, nonceOf(counter), keys.send)]));
    },
    close() {
      closed = true;
      raw.close();
    },
  };
  raw.onclose = (error) => {
    if (closed) return;
    sealed.close();
    sealed.onclose?.(error);
  };
  raw.onframe = (frame) => {
    if (closed || frame.length < SEAL_OVERHEAD) return;
    const counter = new DataView(frame.buffer, frame.byteOffset).getBigUint64(0);
    if (counter < expected) return;
    const plain = nacl.secretbox.open(frame.subarray(COUNTER), nonceOf(frame.subarray(0, COUNTER)), keys.receive);
    if (!plain) return;
    if (counter > expected++) raw.onclose?.(new Error('A frame was lost on the way.'));
    else sealed.onframe?.(plain);
  };
  return sealed;
}
