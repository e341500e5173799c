// Finds the Caddy that gives the browser tests real TLS.
import os from 'node:os';
import path from 'node:path';
import which from 'which';

export function findCaddy() {
  const fromCI = path.join(
    process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'),
    'baton-test/caddy/bin/caddy',
  );
  const names = process.env.CADDY ? [process.env.CADDY] : ['caddy', fromCI];
  const caddy = names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (caddy) return path.resolve(caddy);
  throw new Error(
    'The HTTPS tests need Caddy, and none was found. Install it and put it on PATH, or name it in CADDY.',
  );
}
