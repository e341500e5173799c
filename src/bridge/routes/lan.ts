import { networkInterfaces, type NetworkInterfaceInfo } from 'node:os';
import { Problem } from '../../protocol/errors';
import { listen } from '../listen';
import { guestOf, isInner } from './guest';
import type { RouteKind } from './route';

const LIFETIME = 12 * 60 * 60 * 1000;
const CHECK_EVERY = 5000;

const PRIVATE = /^(10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.)/;
/** Containers, virtual machines and VPNs, where no phone in the room is. */
const VIRTUAL =
  /^(docker|br-|bridge|veth(?!ernet)|virbr|lx[cd]|cni|podman|vmnet|vbox|u?tun|tap|wg|zt|ppp|tailscale)|virtualbox|vmware|\((wsl|default switch)/i;
const WIRELESS = /^(wl|wi-?fi|en0$)/i;

const GUEST = guestOf();
const NO_NETWORK = 'This computer is on no private network. Join the same Wi-Fi as the phone, or choose another route.';
const INNER = `Baton runs in ${GUEST}, which has a network of its own and is not on your Wi-Fi. Choose the relay, Tailscale or a tunnel.`;
const CHANGED = 'the network changed';
const TIME_UP = '12 hours have passed';

/** This computer's private addresses, with the likeliest to be the phone's Wi-Fi first. */
function networks(port: number) {
  return Object.entries(networkInterfaces())
    .filter(([name]) => !VIRTUAL.test(name))
    .sort(([a], [b]) => Number(WIRELESS.test(b)) - Number(WIRELESS.test(a)))
    .flatMap(([name, addresses = []]) =>
      addresses
        .filter(({ address, internal, mac }) => !internal && !isInner(GUEST, name, mac) && PRIVATE.test(address))
        .map(({ address, cidr, mac }) => ({ address, url: `http://${address}:${port}`, id: `${name} ${mac} ${cidr}` })),
    );
}

function whyNone(): string {
  const inner = ([name, addresses]: [string, NetworkInterfaceInfo[] | undefined]) =>
    addresses?.some(({ address, mac }) => PRIVATE.test(address) && isInner(GUEST, name, mac));
  return Object.entries(networkInterfaces()).some(inner) ? INNER : NO_NETWORK;
}

export const lan: RouteKind = {
  lasts: 'for a while',

  describe({ port }) {
    const [network] = networks(port);
    return {
      label: 'This Wi-Fi',
      description: 'Plain HTTP with nothing to set up. It closes after 12 hours, or when the network changes.',
      trusts: 'Everyone on this network: they cannot read along, but could replace the app and take control.',
      awayFromHome: false,
      push: false,
      stableAddress: false,
      ...(network ? { url: network.url } : { unavailable: whyNone() }),
    };
  },

  async open({ port, resumed, serve, end }) {
    const network = networks(port).find(({ url }) => !resumed || url === resumed.url);
    if (!network) throw new Problem(resumed ? CHANGED : whyNone(), 'no-network');
    const closesAt = resumed?.closesAt ?? Date.now() + LIFETIME;
    if (Date.now() >= closesAt) throw new Problem(TIME_UP);
    const server = await listen(network.address, port, serve);
    // The clock is compared, because a timer stands still while the computer sleeps.
    const timer = setInterval(() => {
      if (Date.now() >= closesAt) end(TIME_UP);
      else if (!networks(port).some(({ id }) => id === network.id)) end(CHANGED);
    }, CHECK_EVERY);
    return {
      url: network.url,
      closesAt,
      close() {
        clearInterval(timer);
        server.close();
      },
    };
  },
};
