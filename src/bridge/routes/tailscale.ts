import { messageOf, Problem } from '../../protocol/errors';
import { loopbackUrl } from './loopback';
import type { RouteContext, RouteKind } from './route';
import { findTailscale, noHttps, ServeConfig, Status, type Tailscale } from './tailscale-cli';

/** Baton needs an origin to itself, so it takes the first of these that serves nothing else. */
const PORTS = [443, 8443, 8444, 8445, 8446];

const ADMIN = 'https://login.tailscale.com/admin';
const MISSING = 'Tailscale is not installed on this computer.';
const STEPS = [
  'Install it from https://tailscale.com/download and sign in. It is free for personal use.',
  'Install the Tailscale app on your phone, and sign in to the same account.',
  'Come back here. Baton sets up HTTPS for you.',
];

const ABOUT = {
  label: 'Tailscale',
  description: 'HTTPS on a private network of your own devices. The phone needs the Tailscale app.',
  trusts: 'Tailscale, to say which devices are yours. This computer serves the app itself.',
  awayFromHome: true,
  push: true,
  stableAddress: true,
};

/** This machine's name in its tailnet. It throws unless Tailscale is connected. */
async function connected(cli: Tailscale) {
  const { BackendState: state, AuthURL: link, Self, CertDomains } = await cli.read(Status, 'status');
  const name = Self?.DNSName.replace(/\.$/, '');
  if (state === 'Running' && name) return { name, certified: CertDomains.length > 0 };
  const causes: Record<string, string> = {
    Running: `Tailscale has no name for this computer. Enable MagicDNS at ${ADMIN}/dns and try again.`,
    NeedsLogin: `Tailscale is signed out. Sign in ${link ? `at ${link} or ` : ''}in its app, or run \`tailscale up\`.`,
    NeedsMachineAuth: `This computer waits for approval in Tailscale. An admin gives it at ${ADMIN}/machines`,
    Stopped: 'Tailscale is switched off. Connect in its app, or run `tailscale up`.',
  };
  throw new Problem(causes[state] ?? 'Tailscale is still starting. Try again in a moment.', 'tailscale');
}

/** The HTTPS ports whose root leads to this bridge. */
function ownPorts({ Web }: ServeConfig, name: string, { port, formerPort = port }: RouteContext): number[] {
  const targets = [port, formerPort].map(loopbackUrl);
  return PORTS.filter((https) => targets.includes(Web[`${name}:${https}`]?.Handlers['/']?.Proxy ?? ''));
}

function isFree(config: ServeConfig, https: number): boolean {
  return [config, ...Object.values(config.Foreground)].every(
    ({ TCP, AllowFunnel }) =>
      !TCP[https] && !Object.entries(AllowFunnel).some(([at, on]) => on && at.endsWith(`:${https}`)),
  );
}

/** Without the path, `off` would remove everything on that port. */
const switchOff = (cli: Tailscale, https: number) => cli.run('serve', `--https=${https}`, '--set-path=/', 'off');

export const tailscale: RouteKind = {
  lasts: 'until stopped',

  async describe(context) {
    const cli = await findTailscale(context);
    if (!cli) return { ...ABOUT, unavailable: MISSING, steps: STEPS };
    return connected(cli).then(
      () => ABOUT,
      (error) => ({ ...ABOUT, unavailable: messageOf(error) }),
    );
  },

  async open(opening) {
    const cli = await findTailscale(opening);
    if (!cli) throw new Problem([MISSING, ...STEPS.slice(0, 2)].join(' '), 'tailscale');
    const { name, certified } = await connected(cli);
    const config = await cli.read(ServeConfig, 'serve', 'status');
    // Phones keep their keys per origin, so the port of last time comes first.
    const before = opening.resumed ? [Number(new URL(opening.resumed.url).port || 443)] : [];
    const https = ownPorts(config, name, opening)[0] ?? [...before, ...PORTS].find((port) => isFree(config, port));
    if (!https) {
      const fix = 'Free one: `tailscale serve status` shows what they serve.';
      throw new Problem(`Tailscale already uses the ports ${PORTS.join(', ')}. ${fix}`, 'tailscale');
    }
    const { '/': root, ...others } = config.Web[`${name}:${https}`]?.Handlers ?? {};
    if (config.AllowFunnel[`${name}:${https}`]) {
      const fix = `Run \`tailscale funnel --https=${https} off\`, and try again.`;
      throw new Problem(`Tailscale Funnel opens Baton's address to the whole internet. ${fix}`, 'tailscale');
    }
    if (Object.keys(others).length) {
      const fix = 'Move them to another port: `tailscale serve status` lists them.';
      throw new Problem(
        `Other pages share Baton's Tailscale address, and could read a phone's key. ${fix}`,
        'tailscale',
      );
    }
    const target = loopbackUrl(opening.port);
    if (root?.Proxy !== target || !certified) await cli.run('serve', '--bg', `--https=${https}`, target);
    // Where the tailnet offers no consent link, `serve` succeeds with no certificate behind it.
    if (!certified && !(await connected(cli)).certified) {
      if (!root) await switchOff(cli, https);
      throw noHttps(`${ADMIN}/dns`);
    }
    return { url: new URL(`https://${name}:${https}`).origin, closesAt: null };
  },

  async undo(context) {
    try {
      const cli = await findTailscale(context);
      if (!cli) return;
      const name = (await cli.read(Status, 'status')).Self?.DNSName.replace(/\.$/, '') ?? '';
      const config = await cli.read(ServeConfig, 'serve', 'status');
      for (const https of ownPorts(config, name, context)) await switchOff(cli, https);
    } catch (error) {
      const left = 'Baton lets nobody in through Tailscale now, but its entry is still in `tailscale serve status`.';
      throw new Problem(`${left} ${messageOf(error)}`, 'tailscale');
    }
  },
};
