import { Problem } from '../protocol/errors';
import type { Address } from './address';

/** What a QR code holds. All but `origin` travels in the fragment, which a browser sends to no server. */
export interface PairingLink extends Address {
  secret: string;
  /** The session to land in. */
  session?: string;
}

export const LINK_MARK = '#pair=';
export const SECRET_BYTES = 16;

const LINK = /^(https?:\/\/[^\s/?#]+)(?:[/?][^\s#]*)?#pair=([\w-]{43})\.([\w-]{22})(?:\.([\w-]{1,64}))?(?:~(\w{58}))?$/;

export function makeLink({ origin, hostKey, secret, session, relay }: PairingLink): string {
  return `${origin}/${LINK_MARK}${hostKey}.${secret}${session ? `.${session}` : ''}${relay ? `~${relay}` : ''}`;
}

/** Holds nothing but a relay's new key for devices, and so pairs nothing. */
export const KEY_MARK = `${LINK_MARK}~`;
export const makeKeyLink = (origin: string, relay: string): string => `${origin}/${KEY_MARK}${relay}`;

export function parseLink(url: string): PairingLink {
  const [, origin, hostKey, secret, session, relay] = LINK.exec(url.trim()) ?? [];
  if (origin && isAddress(origin) && hostKey && secret)
    return { origin, hostKey, secret, ...(session && { session }), ...(relay && { relay }) };
  throw new Problem('This pairing link is incomplete. Scan the QR code again, or copy the whole link.', 'bad-link');
}

/** Safari has `URL.canParse` only since version 17. */
function isAddress(origin: string): boolean {
  try {
    return new URL(origin).host !== '';
  } catch {
    return false;
  }
}
