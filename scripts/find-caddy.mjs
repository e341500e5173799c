// Finds the Caddy that gives the browser tests real TLS, and the nats-server that makes a relay with it.
import os from 'node:os';
import path from 'node:path';
import which from 'which';

function find(name, variable, folderFromCI) {
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache');
  const given = process.env[variable];
  const names = given ? [given] : [name, path.join(cache, 'baton-test', folderFromCI, name)];
  const file = names.map((one) => which.sync(one, { nothrow: true })).find(Boolean);
  if (file) return path.resolve(file);
  throw new Error(
    `The tests need ${name}, and none was found. Install it and put it on PATH, or name it in ${variable}.`,
  );
}

export const findCaddy = () => find('caddy', 'CADDY', 'caddy/bin');
export const findNats = () => find('nats-server', 'NATS_SERVER', 'nats/usr/sbin');
