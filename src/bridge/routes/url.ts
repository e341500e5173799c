import { Problem } from '../../protocol/errors';
import { loopbackUrl } from './loopback';
import type { RouteKind } from './route';

/** The origin of an address that the user typed. */
export function httpsOrigin(text: string): string {
  const bad = (cause: string) => new Problem(`${cause} Give one such as https://baton.example.com.`, 'bad-url');
  const address = text.includes('://') ? text.trim() : `https://${text.trim()}`;
  if (!URL.canParse(address)) throw bad('That is not a web address.');
  const { protocol, hostname, origin, href } = new URL(address);
  if (protocol !== 'https:') throw bad('The address must use HTTPS, or anyone on the way could replace the app.');
  if (!/^(([\w-]+\.)*[\w-]+\.?|\[[\da-f:]+\])$/.test(hostname)) throw bad('That is not a host name.');
  if (['0.0.0.0', '[::]'].includes(hostname)) throw bad('No other device can dial that address.');
  // Pages under other paths of one origin could read the phone's key.
  if (href !== `${origin}/`) throw bad('Baton needs an address to itself, with no path, query or password.');
  return origin;
}

export const ownUrl: RouteKind = {
  lasts: 'until stopped',

  describe: ({ port, url }) => ({
    label: 'My own HTTPS address',
    description: `A proxy or tunnel of yours that forwards HTTPS and WebSockets to ${loopbackUrl(port)}.`,
    trusts: 'Whoever runs that address: they serve the app, and could change it.',
    awayFromHome: true,
    push: true,
    stableAddress: true,
    url,
  }),

  async open({ port, url }) {
    if (url) return { url, closesAt: null };
    throw new Problem(
      `This route needs your HTTPS address. Point a proxy at ${loopbackUrl(port)}, then give its address: \`baton pair --route url --url https://…\`.`,
      'bad-url',
    );
  },
};
