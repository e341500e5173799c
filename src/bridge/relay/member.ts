// What a machine knows of its relay, and the invite that carries it.
import { isIP } from 'node:net';
import { join } from 'node:path';
import * as v from 'valibot';
import { Problem } from '../../protocol/errors';
import { KEY_PATTERN } from '../../seal/keys';
import { readStored, writeStored } from '../../system/stored';
import { httpsOrigin } from '../routes/url';

export const SECRET = v.pipe(v.string(), v.regex(KEY_PATTERN, 'This is not a key.'));
const MEMBER = v.object({ origin: v.string(), secret: SECRET });

/** The relay's keys all follow from `secret`, which its machines share. */
export type Member = v.InferOutput<typeof MEMBER>;

export const SET_UP = 'Set one up with `baton relay init DOMAIN --dir FOLDER`, and join with the line that it prints.';

const fileIn = (home: string) => join(home, 'relay-member.json');
export const readMember = (home: string): Member | undefined => readStored(fileIn(home), MEMBER);
export const writeMember = (home: string, member: Member): void => writeStored(fileIn(home), member);

export const isLoopback = (hostname: string): boolean =>
  hostname === 'localhost' || (isIP(hostname) === 4 && hostname.startsWith('127.'));

/** HTTPS, but for a relay that only its own machine can reach. */
export function relayOrigin(domain: string): string {
  const origin = httpsOrigin(domain.trim().replace(/^http:\/\/(?=(localhost|127\.0\.0\.1)(:\d+)?\/?$)/i, ''));
  return isLoopback(new URL(origin).hostname) ? origin.replace('https', 'http') : origin;
}

export const joinLine = ({ origin, secret }: Member): string =>
  `baton relay join baton:${secret}@${new URL(origin).host}`;

export function requireMember(home: string): Member {
  const member = readMember(home);
  if (member) return member;
  throw new Problem(`This machine has joined no relay. ${SET_UP}`, 'no-relay');
}

/** Takes the whole line too. */
export function parseInvite(text: string): Member {
  const [, secret, domain] = /^(?:baton relay join )?baton:([\w-]{43})@(\S+)$/.exec(text.trim()) ?? [];
  if (secret && domain) return { origin: relayOrigin(domain), secret };
  throw new Problem(
    'That is not a whole invite. Copy the line from `baton relay init`, or from `baton relay add` on a machine that has joined.',
    'bad-invite',
  );
}
