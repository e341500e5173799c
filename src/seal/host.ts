import * as v from 'valibot';
import type { Duplex } from '../protocol/duplex';
import type { Refusal } from '../protocol/errors';
import { sealFrames } from './frames';
import { decodeGreeting, encodeGreeting, type Introduction } from './greeting';
import { toBytes, toText } from './keys';
import { publicKey, respond } from './noise';

const FIRST_MESSAGE = 96;

const field = v.optional(v.pipe(v.string(), v.maxLength(1024)));
const INTRODUCTION = v.object({ secret: field, code: field, name: field, peer: v.optional(v.boolean()) });

/** Someone who has proved that they hold `key`. Call `welcome` or `refuse` at once, or close `duplex`. */
export interface Caller {
  key: string;
  introduction: Introduction;
  duplex: Duplex;
  welcome(device: string): void;
  /** Sends a sealed refusal and closes. It may follow a welcome. */
  refuse(refusal: Refusal): void;
}

export const publicKeyOf = (secret: string): string => toText(publicKey(toBytes(secret)));

/**
 * Answers a handshake on `raw`. Its first message can be replayed, so `introduced` waits for the first sealed frame.
 * `failed` is told why `raw` was closed before that. The transport limits how long all this may take.
 */
export function answerSealed(
  raw: Duplex,
  secret: string,
  introduced: (caller: Caller) => void,
  failed: (cause: string) => void,
): void {
  const fail = (cause: string) => {
    raw.close();
    failed(cause);
  };
  raw.onframe = (message) => {
    if (message.length !== FIRST_MESSAGE) return fail('its first frame was no handshake');
    let handshake: ReturnType<typeof respond>;
    try {
      handshake = respond(toBytes(secret), message);
    } catch {
      // An empty reply lets the device tell another host from a lost connection.
      raw.send(new Uint8Array());
      return fail('its handshake was for another host key');
    }
    const duplex = sealFrames(raw, handshake.keys);
    duplex.onframe = (frame) => {
      duplex.onframe = undefined;
      const parsed = v.safeParse(INTRODUCTION, decodeGreeting(frame));
      if (!parsed.success) return fail('its introduction was malformed');
      introduced({
        key: toText(handshake.initiator),
        introduction: parsed.output,
        duplex,
        welcome: (device) => duplex.send(encodeGreeting({ device })),
        refuse({ code, message }) {
          duplex.send(new Uint8Array());
          duplex.send(encodeGreeting({ refused: code, message }));
          duplex.close();
        },
      });
    };
    raw.send(handshake.reply);
    if (!rehearsed) rehearse();
  };
}

let rehearsed = false;

/** Has V8 compile the cipher while the first reply is on its way. It would else do so bit by bit, between keys. */
function rehearse(): void {
  rehearsed = true;
  const key = new Uint8Array(32);
  const mirror: Duplex = { send: (frame) => mirror.onframe?.(frame), close() {} };
  const sealed = sealFrames(mirror, { send: key, receive: key });
  for (let count = 0; count < 1000; count++) sealed.send(new Uint8Array(count % 100).fill(count));
}
