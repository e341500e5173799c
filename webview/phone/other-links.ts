// The ways to pair that a direct first visit does not need: a short code, a relay's link, or another machine's.
import { Problem } from '../../src/protocol/errors';
import { unreachable } from '../../src/seal/device';
import { KEY_PATTERN } from '../../src/seal/keys';
import { KEY_MARK, parseLink } from '../../src/seal/link';
import { KEY_PATH } from '../../src/seal/websocket';
import { connect, pair, pairByLink, type Paired } from './connect';

const KEY_WITHIN = 8000;

export async function pairElsewhere(url: string): Promise<Paired> {
  if (url.includes(KEY_MARK)) {
    const machine = await (await import('./relay-key')).takeKey(url);
    return { machine, client: connect(machine) };
  }
  const { origin, hostKey, relay, secret, session } = parseLink(url);
  // Whoever can replace a plain-HTTP app would gain the other machine too, and a secure one cannot reach plain HTTP.
  if (origin !== location.origin && !(isSecureContext && /^(https:|http:..(127.0.0.1|localhost):)/.test(origin)))
    throw new Problem(
      `This link is for ${origin}. Open it in the browser: only HTTPS machines share an app.`,
      'bad-link',
    );
  const paired = await pair({ origin, hostKey, relay }, { secret }, session);
  if (relay) import('./relay-key').then(({ spreadKey }) => spreadKey(origin, relay)).catch(() => {});
  return paired;
}

/** Pairs with the machine that serves this page, by its short code or by a pasted link. */
export async function pairByCode(code: string): Promise<Paired> {
  if (code.includes('://')) return pairByLink(code);
  const hostKey = await fetch(KEY_PATH, { signal: AbortSignal.timeout(KEY_WITHIN) })
    .then((response) => response.text())
    .catch(() => '');
  if (hostKey === 'relay') throw new Problem('A relay takes no short code. Scan the QR code, or paste its link.');
  if (!KEY_PATTERN.test(hostKey)) throw unreachable();
  return pair({ origin: location.origin, hostKey, relay: undefined }, { code: code.trim().slice(0, 64) });
}
