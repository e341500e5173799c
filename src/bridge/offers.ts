import { timingSafeEqual } from 'node:crypto';
import { Refusal } from '../protocol/errors';
import type { Route } from '../protocol/overview';
import type { Introduction } from '../seal/greeting';
import { randomBytes, toText } from '../seal/keys';
import { SECRET_BYTES } from '../seal/link';

const LIFETIME = 5 * 60 * 1000;
const WRONG_TRIES = 5;
/** Old offers are kept so that a late scan can be told why it failed. */
const KEPT = 32;
/** Crockford's base 32, which leaves out the letters that look like digits. */
const ALPHABET = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
const CODE_LENGTH = 8;

const AGAIN = 'Run "Baton: Continue on phone" or `baton pair` on the computer for a new one.';

/** Stands for the asker of an offer that links a machine. */
export const FOR_PEER = 'peer';

export interface Offer {
  route: Route;
  /** The device that asked for it, if one did. */
  from?: string;
  secret: string;
  code: string;
  expiresAt: number;
  used: boolean;
  wrongTries: number;
}

const asPrinted = (typed: string) =>
  typed
    .toUpperCase()
    .replace(/[^\dA-Z]/g, '')
    .replaceAll('O', '0')
    .replace(/[IL]/g, '1')
    .replace(/^.{4}/, '$&-');

function same(ours: string, theirs: string): boolean {
  const [a, b] = [Buffer.from(ours), Buffer.from(theirs)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/** Invitations to pair. Each has a secret and a short code, and admits one device by either. None is stored. */
export class Offers {
  private offers: Offer[] = [];

  /** Ends the asker's earlier offer for this route: a new code is how one takes back a code that others saw. */
  make(route: Route, from?: string): Offer {
    for (const old of this.offers) if (old.route === route && old.from === from) old.expiresAt = 0;
    const offer = {
      route,
      from,
      secret: toText(randomBytes(SECRET_BYTES)),
      code: asPrinted(Array.from(randomBytes(CODE_LENGTH), (byte) => ALPHABET[byte % ALPHABET.length]).join('')),
      expiresAt: Date.now() + LIFETIME,
      used: false,
      wrongTries: 0,
    };
    this.offers = [...this.offers.slice(1 - KEPT), offer];
    return offer;
  }

  /** The open offer that a device names, or else why there is none. */
  find({ secret, code = '', peer = false }: Introduction): Offer | Refusal {
    const byCode = secret === undefined;
    const what = byCode ? 'code' : 'QR code';
    const offer = this.offers.find((o) => (byCode ? same(o.code, asPrinted(code)) : same(o.secret, secret)));
    if (byCode && (!offer || offer.wrongTries >= WRONG_TRIES)) return this.wrongCode();
    if (offer && peer !== (offer.from === FOR_PEER)) {
      const wanted = peer ? 'For a link, make one with `baton link`.' : AGAIN;
      return new Refusal(`This invitation ${peer ? 'pairs a device' : 'links machines'}. ${wanted}`, 'pairing-kind');
    }
    if (peer && (!offer || offer.used || Date.now() >= offer.expiresAt)) {
      return new Refusal(
        'This invitation is used or has expired. Make a new one with `baton link`.',
        'pairing-expired',
      );
    }
    if (offer?.used) return new Refusal(`This ${what} has already been used. ${AGAIN}`, 'pairing-used');
    if (offer && Date.now() < offer.expiresAt) return offer;
    return new Refusal(`This ${what} has expired. ${AGAIN}`, 'pairing-expired');
  }

  /** Ends the open offers of one route, or of all. */
  withdraw(route?: Route): void {
    for (const offer of this.offers) if (!route || offer.route === route) offer.expiresAt = 0;
  }

  /** A revoked device must not come back by a code that it asked for. */
  withdrawFrom(device: string): void {
    for (const offer of this.offers) if (offer.from === device) offer.expiresAt = 0;
  }

  /** A wrong try counts against every code, and leaves the secrets, which cannot be guessed, as they are. */
  private wrongCode(): Refusal {
    for (const offer of this.offers) offer.wrongTries++;
    const open = this.offers.filter(({ used, expiresAt }) => !used && Date.now() < expiresAt);
    const message = open.some(({ wrongTries }) => wrongTries < WRONG_TRIES)
      ? 'That code is wrong. Compare it with the one on the computer, and type it again.'
      : `${open.length ? 'Five wrong tries have voided the code.' : 'That code is wrong or has expired.'} ${AGAIN}`;
    return new Refusal(message, 'wrong-code');
  }
}
