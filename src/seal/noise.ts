// Noise_IK_25519_ChaChaPoly_SHA512, as in revision 34 of the Noise specification:
//   <- s
//   ...
//   -> e, es, s, ss
//   <- e, ee, se
import { chacha20poly1305 } from '@noble/ciphers/chacha.js';
import nacl from 'tweetnacl';
import { join } from '../protocol/bytes';
import { randomBytes } from './keys';

const KEY = 32;
const TAG = 16;
const HASH = 64;
const BLOCK = 128;
const EMPTY: Uint8Array = new Uint8Array();
const ascii = (text: string) => new TextEncoder().encode(text);

/** The key of each direction, as one side sees them. */
export interface FrameKeys {
  send: Uint8Array;
  receive: Uint8Array;
}

/** Baton uses the defaults. The public test vectors set all three. */
interface Settings {
  prologue?: Uint8Array;
  ephemeral?: Uint8Array;
  payload?: Uint8Array;
}

export const publicKey = (secret: Uint8Array): Uint8Array => nacl.scalarMult.base(secret);

function hmac(key: Uint8Array, data: Uint8Array): Uint8Array {
  const padded = (pad: number) => Uint8Array.from({ length: BLOCK }, (_, i) => (key[i] ?? 0) ^ pad);
  return nacl.hash(join([padded(0x5c), nacl.hash(join([padded(0x36), data]))]));
}

function hkdf(chain: Uint8Array, input: Uint8Array): [Uint8Array, Uint8Array] {
  const key = hmac(chain, input);
  const first = hmac(key, Uint8Array.of(1));
  return [first, hmac(key, join([first, Uint8Array.of(2)]))];
}

/** The specification's SymmetricState. In IK each key encrypts once, so its nonce is always zero. */
class Transcript {
  private hash = join([ascii('Noise_IK_25519_ChaChaPoly_SHA512'), new Uint8Array(HASH - 32)]);
  private chain = this.hash;
  private key = EMPTY;

  constructor(responder: Uint8Array, prologue: Uint8Array = ascii('baton/1')) {
    this.mix(prologue);
    this.mix(responder);
  }

  mix(data: Uint8Array): Uint8Array {
    this.hash = nacl.hash(join([this.hash, data]));
    return data;
  }

  agree(secret: Uint8Array, remote: Uint8Array): void {
    const shared = nacl.scalarMult(secret, remote);
    if (!shared.reduce((bits, byte) => bits | byte)) throw new Error('The other side sent a weak key.');
    const [chain, key] = hkdf(this.chain, shared);
    this.chain = chain;
    this.key = key.subarray(0, KEY);
  }

  encrypt(plain = EMPTY): Uint8Array {
    return this.mix(this.cipher().encrypt(plain));
  }

  decrypt(sealed: Uint8Array): Uint8Array {
    const plain = this.cipher().decrypt(sealed);
    this.mix(sealed);
    return plain;
  }

  /** The initiator's keys. */
  split(): FrameKeys {
    const [send, receive] = hkdf(this.chain, EMPTY);
    return { send: send.subarray(0, KEY), receive: receive.subarray(0, KEY) };
  }

  private cipher() {
    return chacha20poly1305(this.key, new Uint8Array(12), this.hash);
  }
}

/** The device's side: send `message`, then pass the reply to `finish`, which throws unless the host wrote it. */
export function initiate(secret: Uint8Array, responder: Uint8Array, settings: Settings = {}) {
  const { ephemeral = randomBytes(KEY) } = settings;
  const transcript = new Transcript(responder, settings.prologue);
  const e = transcript.mix(publicKey(ephemeral));
  transcript.agree(ephemeral, responder);
  const s = transcript.encrypt(publicKey(secret));
  transcript.agree(secret, responder);
  return {
    message: join([e, s, transcript.encrypt(settings.payload)]),
    finish(reply: Uint8Array): FrameKeys {
      const remote = transcript.mix(reply.subarray(0, KEY));
      transcript.agree(ephemeral, remote);
      transcript.agree(secret, remote);
      transcript.decrypt(reply.subarray(KEY));
      return transcript.split();
    },
  };
}

/** The host's side. It throws on a message for another key. `initiator` is unproven until a sealed frame opens. */
export function respond(secret: Uint8Array, message: Uint8Array, settings: Settings = {}) {
  const { ephemeral = randomBytes(KEY) } = settings;
  const transcript = new Transcript(publicKey(secret), settings.prologue);
  const remote = transcript.mix(message.subarray(0, KEY));
  transcript.agree(secret, remote);
  const initiator = transcript.decrypt(message.subarray(KEY, 2 * KEY + TAG));
  transcript.agree(secret, initiator);
  transcript.decrypt(message.subarray(2 * KEY + TAG));

  const e = transcript.mix(publicKey(ephemeral));
  transcript.agree(ephemeral, remote);
  transcript.agree(ephemeral, initiator);
  const reply = join([e, transcript.encrypt(settings.payload)]);
  const { send, receive } = transcript.split();
  return { initiator, reply, keys: { send: receive, receive: send } };
}
