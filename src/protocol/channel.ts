import { join } from './bytes';
import type { Duplex } from './duplex';
import { MAX_FRAME, MAX_MESSAGE } from './limits';

// A frame's first byte. A chunk has its transfer's number after it, and a credit its count of bytes.
const WHOLE = 0;
const CHUNK = 1;
const LAST_CHUNK = 2;
const CREDIT = 3;
const HEADER = 5;
const NEWLINE = 10;

/** A message up to this size never waits for credit. */
const SMALL = 2048;
/** The receiver returns credit each time that it has read this much. */
const CREDIT_STEP = 8 * 1024;

/** Bytes in flight before bulk waits: about one round trip of a slow mobile link, and plenty for a local one. */
export const REMOTE_WINDOW = 40 * 1024;
export const LOCAL_WINDOW = 2 * MAX_FRAME;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

interface Transfer {
  id: number;
  rest: Uint8Array;
  /** A piece of a file, which gives way to every other message. */
  file: boolean;
}

const rank = ({ rest, file }: Transfer) => rest.length + (file ? MAX_MESSAGE : 0);

/**
 * Messages over a duplex, with small ones first. Messages in one lane keep their order. A large one travels
 * in chunks, under credit that the far end returns, so it holds up nothing but its own lane.
 */
export class Channel<In, Out extends object> {
  private readonly lanes = new Map<string, Transfer[]>();
  private readonly arriving = new Map<number, Uint8Array[]>();
  private nextTransfer = 0;
  private waiting = 0;
  private inFlight = 0;
  private arrived = 0;
  private owed = 0;
  private closed = false;
  /** Counts frames from the far end, so that a slow transfer is not taken for a dead link. */
  heard = 0;

  constructor(
    private readonly duplex: Duplex,
    private readonly window: number,
    /** A throw from here ends the connection. */
    private readonly onmessage: (message: In) => void,
    private readonly onclose: (error?: Error) => void,
  ) {
    duplex.onclose = (error) => this.close(error);
    duplex.onframe = (frame) => {
      try {
        if (!this.closed) this.receive(frame);
      } catch (error) {
        this.close(error as Error);
      }
    };
  }

  send(message: Out, lane = ''): void {
    if (this.closed) return;
    const frame = encode(message);
    if (this.waiting + this.inFlight + frame.length > MAX_MESSAGE) {
      return this.close(new Error('The other side is not keeping up.'));
    }
    const queue = this.lanes.get(lane);
    if (!queue && frame.length <= SMALL) return this.write(frame);
    const transfer = { id: this.nextTransfer++, rest: frame.subarray(1), file: 'bytes' in message };
    if (queue) queue.push(transfer);
    else this.lanes.set(lane, [transfer]);
    this.waiting += transfer.rest.length;
    this.pump();
  }

  close(error?: Error): void {
    if (this.closed) return;
    this.closed = true;
    this.duplex.close();
    this.onclose(error);
  }

  /** Sends from the lane whose next message is shortest, for as long as there is credit. */
  private pump(): void {
    while (!this.closed) {
      let next: { lane: string; queue: Transfer[]; head: Transfer } | undefined;
      for (const [lane, queue] of this.lanes) {
        const [head] = queue;
        if (head && (!next || rank(head) < rank(next.head))) next = { lane, queue, head };
      }
      if (!next || (this.inFlight >= this.window && next.head.rest.length > SMALL)) return;
      const { lane, queue, head } = next;
      const chunk = head.rest.subarray(0, this.window / 4);
      head.rest = head.rest.subarray(chunk.length);
      this.waiting -= chunk.length;
      if (!head.rest.length) queue.shift();
      if (!queue.length) this.lanes.delete(lane);
      this.write(numbered(head.rest.length ? CHUNK : LAST_CHUNK, head.id, chunk));
    }
  }

  private write(frame: Uint8Array): void {
    this.inFlight += frame.length;
    this.duplex.send(frame);
  }

  private receive(frame: Uint8Array): void {
    this.heard++;
    const type = frame[0];
    const number = () => new DataView(frame.buffer, frame.byteOffset, frame.length).getUint32(1);
    if (type === CREDIT) {
      this.inFlight = Math.max(0, this.inFlight - number());
      return this.pump();
    }
    if ((this.owed += frame.length) >= CREDIT_STEP) {
      const credit = numbered(CREDIT, this.owed);
      this.owed = 0;
      this.duplex.send(credit);
    }
    if (type === WHOLE) return this.onmessage(decode(frame.subarray(1)) as In);
    if ((type !== CHUNK && type !== LAST_CHUNK) || frame.length <= HEADER) throw new Error('A malformed frame came.');
    if ((this.arrived += frame.length - HEADER) > MAX_MESSAGE) throw new Error('An oversized message came.');
    const id = number();
    const chunks = this.arriving.get(id) ?? [];
    chunks.push(frame.subarray(HEADER));
    // Only a transfer's last chunk is short. Many short ones would take far more memory than their bytes.
    if (type === CHUNK && frame.length <= SMALL) throw new Error('A malformed frame came.');
    if (type === CHUNK) return void this.arriving.set(id, chunks);
    this.arriving.delete(id);
    const bytes = join(chunks);
    this.arrived -= bytes.length;
    this.onmessage(decode(bytes) as In);
  }
}

/** JSON, with terminal `data` after a newline, where its escape characters need no quoting, or raw `bytes` after a zero. */
function encode({ data, bytes, ...fields }: { data?: unknown; bytes?: unknown }): Uint8Array {
  if (bytes instanceof Uint8Array) return join([encoder.encode(`\0${JSON.stringify(fields)}\0`), bytes]);
  return encoder.encode(`\0${JSON.stringify(fields)}${typeof data === 'string' ? `\n${data}` : ''}`);
}

function decode(bytes: Uint8Array): unknown {
  const zero = bytes.indexOf(0);
  if (zero >= 0 && bytes.lastIndexOf(NEWLINE, zero) < 0) {
    return { ...JSON.parse(decoder.decode(bytes.subarray(0, zero))), bytes: bytes.subarray(zero + 1) };
  }
  const text = decoder.decode(bytes);
  const end = text.indexOf('\n');
  return end < 0 ? JSON.parse(text) : { ...JSON.parse(text.slice(0, end)), data: text.slice(end + 1) };
}

function numbered(type: number, number: number, body: Uint8Array = new Uint8Array()): Uint8Array {
  const frame = join([new Uint8Array(HEADER), body]);
  frame[0] = type;
  new DataView(frame.buffer).setUint32(1, number);
  return frame;
}
