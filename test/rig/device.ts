// A phone without a browser: the real seal and the real client over `ws`.
import { dialMachine } from '../../src/bridge/dial';
import { Client } from '../../src/client/client';
import { when } from '../../src/client/when';
import { REMOTE_WINDOW } from '../../src/protocol/channel';
import { dialSealed, pairSealed } from '../../src/seal/device';
import { newKey } from '../../src/seal/keys';
import { parseLink } from '../../src/seal/link';

/** Pairs a new key and connects nothing yet. To go through a proxy, give the link the proxy's port. */
export async function pairKey(pairingUrl: string, name = 'Test phone') {
  const { origin, hostKey, secret, session, relay } = parseLink(pairingUrl);
  const keys = { hostKey, deviceKey: newKey() };
  const id = await pairSealed(await dialMachine({ origin, hostKey, relay }), keys, { secret, name });
  /** Opens one more sealed duplex as this device, at another origin if one is given. */
  const dial = async (at = origin) => dialSealed(await dialMachine({ origin: at, hostKey, relay }), keys);
  return { id, keys, origin, session, dial };
}

/** Pairs, and resolves once `client` has the overview. The caller closes `client`. */
export async function pairDevice(pairingUrl: string, name?: string) {
  const device = await pairKey(pairingUrl, name);
  const client = new Client({ dial: () => device.dial(), window: REMOTE_WINDOW });
  await when(() => {
    const link = client.link.value;
    if (link.state === 'refused') throw new Error(link.message);
    return client.overview.value;
  });
  return { ...device, client };
}
