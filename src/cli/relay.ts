import { existsSync } from 'node:fs';
import { join as joinPath, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { isPrivate } from '../bridge/relay/configs';
import { credentialsFile, holdsRelay, initRelay, memberOf, readPlan, rekeyRelay } from '../bridge/relay/folder';
import { joinLine, parseInvite, requireMember } from '../bridge/relay/member';
import { runRelay } from '../bridge/relay/run';
import { makeKeyLink } from '../seal/link';
import { agrees } from './agrees';
import { connect, paths, refuseAgent } from './connection';
import { type Format, Misuse, note, print, say } from './output';
import { drawQr, showPairing } from './phones';
import { installService } from './service';

type InFolder = Format & { dir: string };

const KEEP_IT = 'Keep that line private. It lets a machine use the relay, though it opens no session.';

const inviteOf = (line: string) => line.slice(line.lastIndexOf(' ') + 1);

export function init(domain: string, nodes: string[], options: InFolder): void {
  const dir = resolve(options.dir);
  const before = holdsRelay(dir) ? readPlan(dir).origin : undefined;
  const member = initRelay(dir, domain, nodes, joinPath(__dirname, 'phone'));
  const line = joinLine(member);
  if (before && before !== member.origin) {
    note(`It was at ${before}. Each machine must join again, and each phone pair again at the new address.`);
  }
  const { protocol, hostname } = new URL(member.origin);
  const authority = joinPath(dir, 'caddy/data/pki/authorities/local/root.crt');
  const trust = `Its first start writes ${authority}. Install that on the phone, and name it in NODE_EXTRA_CA_CERTS on each machine.`;
  print(options, { dir, url: member.origin, invite: inviteOf(line), credentials: credentialsFile(dir) }, () =>
    [
      `Wrote the relay for ${member.origin} to ${dir}.`,
      `Start it in that folder with \`baton relay run\`, or with Docker Compose. Then run this on each machine:`,
      `\n  ${line}\n`,
      KEEP_IT,
      ...(protocol === 'https:' && isPrivate(hostname) ? [trust] : []),
    ].join('\n'),
  );
}

export function run(options: InFolder): Promise<void> {
  const running = ({ url, pids }: { url: string; pids: object }) =>
    print(options, { url, pids }, () => `The relay at ${url} runs ${Object.keys(pids).join(', ')}. Ctrl-C stops it.`);
  return runRelay(resolve(options.dir), running, note);
}

export function add(options: Partial<InFolder>): void {
  refuseAgent('add a machine');
  const line = joinLine(options.dir ? memberOf(resolve(options.dir)) : requireMember(paths.home));
  print(options, { invite: inviteOf(line) }, () => `Run this on the other machine:\n\n  ${line}\n\n${KEEP_IT}`);
}

export async function join(given: string, options: Format & { service?: boolean }): Promise<void> {
  if (options.service && options.json) throw new Misuse('With --json, run `baton service install` by itself.');
  const invite = given === '-' ? await text(process.stdin) : given;
  const { origin } = parseInvite(invite);
  let pairing = await (await connect()).call('pair', { route: 'relay', invite });
  note(`This machine has joined ${origin}.`);
  const offer = options.service === undefined && !existsSync(paths.service);
  const canAsk = process.stdin.isTTY && process.stdout.isTTY && !options.json && given !== '-';
  if (options.service || (offer && canAsk && (await agrees('Start Baton with this machine from now on?')))) {
    // The machine has joined, whatever becomes of this.
    await installService().catch((error: Error) => {
      note(`baton: ${error.message}`);
      process.exitCode = 1;
    });
    // The service may have replaced the host, which forgets its codes.
    pairing = await (await connect()).call('pair', { route: 'relay' });
  } else if (offer && !canAsk) note('To start Baton with this machine from now on, run `baton service install`.');
  await showPairing(pairing, options);
}

export async function rekey(options: InFolder & { machines?: boolean }): Promise<void> {
  const dir = resolve(options.dir);
  const url = makeKeyLink(readPlan(dir).origin, rekeyRelay(dir, Boolean(options.machines)));
  const line = options.machines ? joinLine(memberOf(dir)) : undefined;
  if (options.json) return print(options, { url, invite: line && inviteOf(line) }, String);
  process.stdout.write(await drawQr(url));
  say(`\nScan this on each phone that you keep, or open ${url}\nThey stay paired.`);
  if (line) say(`Run this on each machine that you keep:\n\n  ${line}\n`);
  say('Under `baton relay run` the old key is void now. Restart a relay that runs in any other way.');
  if (readPlan(dir).nodes.length > 1) say('Copy this folder to the other nodes, which take the old key until then.');
}
