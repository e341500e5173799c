// A relay's folder: what `baton relay init` was told, the credentials, and all that is written from the two.
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isIPv4 } from 'node:net';
import { join } from 'node:path';
import * as v from 'valibot';
import { Problem } from '../../protocol/errors';
import { newKey } from '../../seal/keys';
import { makePrivateFolder, writeAtomic } from '../../system/files';
import { readStored, writeStored } from '../../system/stored';
import { caddyfile, compose, isPrivate, natsConfig, nodeName, type Node, type Plan } from './configs';
import { deviceSeed, GENERATION_PATH, machineSeed, publicOf } from './keys';
import { relayOrigin, SECRET, type Member } from './member';

const NODE_PORT = 8422;

const PLAN = v.object({
  origin: v.pipe(v.string(), v.url()),
  nodes: v.pipe(v.array(v.object({ host: v.pipe(v.string(), v.ipv4()), port: v.number() })), v.minLength(1)),
  generation: v.number(),
});
const CREDENTIALS = v.object({ secret: SECRET, cluster: SECRET });

const planFile = (dir: string) => join(dir, 'relay.json');
export const holdsRelay = (dir: string): boolean => existsSync(planFile(dir));
export const credentialsFile = (dir: string): string => join(dir, 'credentials.json');

export function readPlan(dir: string): Plan {
  const plan = readStored(planFile(dir), PLAN);
  if (plan) return plan;
  throw new Problem(`${dir} holds no relay. Name its folder with --dir, or make one with \`baton relay init\`.`);
}

function readCredentials(dir: string) {
  const credentials = readStored(credentialsFile(dir), CREDENTIALS);
  if (credentials) return credentials;
  throw new Problem(`${credentialsFile(dir)} is missing. Put it back, or run \`baton relay rekey --machines\`.`);
}

export const memberOf = (dir: string): Member => ({
  origin: readPlan(dir).origin,
  secret: readCredentials(dir).secret,
});

function parseNodes(addresses: string[]): Node[] {
  const taken = new Set<string>();
  return addresses.map((address) => {
    const [, host = '', digits = NODE_PORT] = /^([\d.]+)(?::(\d+))?$/.exec(address) ?? [];
    const port = Number(digits);
    if (!isIPv4(host) || !isPrivate(host) || port < 1 || port > 65534) {
      const why = 'Traffic to and between the nodes has no TLS';
      throw new Problem(`"${address}" is not a private IPv4 address, such as 10.0.0.2 or 10.0.0.2:8422. ${why}.`);
    }
    for (const used of [`${host}:${port}`, `${host}:${port + 1}`]) {
      if (taken.has(used)) throw new Problem(`Two nodes would use ${used}. Each takes its port and the next one.`);
      taken.add(used);
    }
    return { host, port };
  });
}

/** Run again on the same folder, it keeps the keys and brings the rest up to date. */
export function initRelay(dir: string, domain: string, addresses: string[], appFolder: string): Member {
  const before = readStored(planFile(dir), PLAN);
  const origin = relayOrigin(domain);
  const nodes = addresses.length || !before ? parseNodes(addresses.length ? addresses : ['127.0.0.1']) : before.nodes;
  if (!before && !existsSync(credentialsFile(dir))) {
    const foreign = ['compose.yaml', 'caddy', 'nats'].find((name) => existsSync(join(dir, name)));
    if (foreign) throw new Problem(`${dir} already holds a ${foreign} that is not Baton's. Choose an empty folder.`);
    writeStored(credentialsFile(dir), { secret: newKey(), cluster: newKey() });
  }
  write(dir, { origin, nodes, generation: before?.generation ?? 1 }, appFolder);
  return memberOf(dir);
}

/** Replaces the devices' key, and with `machines` theirs too. Returns the devices' new one. */
export function rekeyRelay(dir: string, machines: boolean): string {
  const plan = readPlan(dir);
  if (machines) {
    const cluster = readStored(credentialsFile(dir), CREDENTIALS)?.cluster ?? newKey();
    writeStored(credentialsFile(dir), { secret: newKey(), cluster });
  }
  write(dir, { ...plan, generation: plan.generation + 1 });
  return deviceSeed(readCredentials(dir).secret, plan.generation + 1);
}

function write(dir: string, plan: Plan, appFolder?: string): void {
  const { secret, cluster } = readCredentials(dir);
  const keys = {
    machines: publicOf(machineSeed(secret)),
    devices: publicOf(deviceSeed(secret, plan.generation)),
    cluster,
  };
  const app = join(dir, 'caddy/app');
  writeStored(planFile(dir), plan);
  if (appFolder) copyApp(appFolder, app);
  writeAtomic(app + GENERATION_PATH, `${plan.generation}\n`);
  writeAtomic(join(dir, 'caddy/Caddyfile'), caddyfile(plan));
  writeAtomic(join(dir, 'compose.yaml'), compose(plan));
  plan.nodes.forEach((_, at) => writeAtomic(join(dir, 'nats', `${nodeName(at)}.conf`), natsConfig(plan, at, keys)));
}

/** The scripts of earlier builds stay, for pages that still run them. */
function copyApp(from: string, to: string): void {
  makePrivateFolder(to);
  cpSync(from, to, { recursive: true });
  // The page's one inline script dials a bridge, and here is none.
  const shell = readFileSync(join(to, 'shell.html'), 'utf8').replace(/<script>.*?<\/script>/s, '');
  for (const name of ['index.html', 'shell.html']) {
    writeFileSync(join(to, name), shell);
    for (const suffix of ['.br', '.gz']) rmSync(join(to, name + suffix));
  }
}
