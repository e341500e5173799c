import { createHmac } from 'node:crypto';
import { nkeys } from '@nats-io/nats-core';
import { Codec } from '@nats-io/nkeys/lib/codec.js';

/** The relay serves the number of the devices' key here, so a new key needs no visit to each machine. */
export const GENERATION_PATH = '/key-generation';

function seed(secret: string, use: string): string {
  const bytes = createHmac('sha256', secret).update(use).digest();
  return Buffer.from(Codec.encodeSeed(nkeys.Prefix.User, bytes)).toString();
}

export const machineSeed = (secret: string): string => seed(secret, 'machines');
export const deviceSeed = (secret: string, generation: number): string => seed(secret, `devices ${generation}`);
export const publicOf = (key: string): string => nkeys.fromSeed(Buffer.from(key)).getPublicKey();
