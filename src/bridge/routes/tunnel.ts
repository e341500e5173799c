import { devNull } from 'node:os';
import { createInterface } from 'node:readline';
import { Problem } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import { filterEnv } from '../../system/environment';
import { findExecutable } from '../../system/executable';
import { spawnTethered } from '../../system/tether';
import { loopbackUrl } from './loopback';
import type { RouteKind } from './route';

const OPEN_WITHIN = 45_000;

/** It comes in a box. Errors name `api.trycloudflare.com`, which must not be taken for it. */
const ADDRESS = /\|\s+(https:\/\/[a-z\d-]+\.trycloudflare\.com)\s+\|/;
const CONNECTED = /Registered tunnel connection|Connection \S+ registered/;
/** The user's own config could publish other services here, and an update would restart it out of our reach. */
const FLAGS = ['--config', devNull, '--no-autoupdate', '--grace-period', '1s'];

const MISSING =
  'A tunnel needs `cloudflared`. Install it from https://github.com/cloudflare/cloudflared/releases or choose another route.';

function failure(said: string): Problem {
  const fix = /\b429\b/.test(said)
    ? 'Cloudflare limits how many are made: wait a few minutes'
    : 'Check that this computer is online and may connect out on port 7844';
  return new Problem(`The tunnel did not open (${said || 'no answer'}). ${fix}, or choose another route.`, 'tunnel');
}

export const tunnel: RouteKind = {
  lasts: 'with the host',

  async describe({ env }) {
    if (!findExecutable('cloudflared', await env())) return undefined;
    return {
      label: 'Temporary tunnel',
      description: 'A public HTTPS address from Cloudflare, with no account. Its pairings end with it.',
      trusts: 'Cloudflare: the app passes through its servers, which could change it.',
      awayFromHome: true,
      push: true,
      stableAddress: false,
    };
  },

  async open({ port, env, signal, end }) {
    const clean = filterEnv(await env(), (name) => !name.startsWith('TUNNEL_'));
    const file = findExecutable('cloudflared', clean);
    if (!file) throw new Problem(MISSING, 'tunnel');
    signal.throwIfAborted();
    const { child, stop } = spawnTethered(file, ['tunnel', ...FLAGS, '--url', loopbackUrl(port)], clean);
    child.stdout.resume();
    let [url, said] = ['', ''];
    let ended = () => {};
    child.on('close', () => ended()).on('error', (error) => (said = error.message));

    let timer: NodeJS.Timeout | undefined;
    try {
      await new Promise<void>((resolve, reject) => {
        ended = () => reject(failure(said));
        timer = setTimeout(ended, OPEN_WITHIN);
        signal.addEventListener('abort', ended);
        createInterface(child.stderr).on('line', (line) => {
          url ||= ADDRESS.exec(line)?.[1] ?? '';
          if (url && CONNECTED.test(line)) resolve();
          // The first error is the cause, but it always calls the empty config one.
          if (line.includes(devNull) || / (INF|WRN) /.test(line)) return;
          said ||= oneLine(line.replace(/^\S+ ERR /, ''), 300);
        });
      });
    } catch (error) {
      stop();
      throw error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', ended);
    }
    const advice = 'The temporary tunnel closed because `cloudflared` ended. Open a new one, and pair again.';
    ended = () => end('cloudflared ended', advice);
    return {
      url,
      closesAt: null,
      close() {
        ended = () => {};
        stop();
      },
    };
  },
};
