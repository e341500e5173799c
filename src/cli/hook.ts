import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { dialHost } from '../local/dial';
import { BUILD, PROTOCOL } from '../protocol/build';
import { Channel, LOCAL_WINDOW } from '../protocol/channel';
import type { Duplex } from '../protocol/duplex';
import type { ToClient, ToHost } from '../protocol/messages';
import { batonHome, pathsIn } from '../system/paths';

/** How long a hook looks for a host that went away while it waited, in milliseconds. */
const REDIAL_FOR = 10_000;
const REDIAL_EVERY = 200;

/** An agent's hook. Any failure ends it with no output and code 0, which leaves the agent's own dialog. */
export async function runHook(): Promise<void> {
  process.stdout.on('error', () => {});
  try {
    const payload = await text(process.stdin);
    const token = process.env['BATON_TOKEN'];
    const agent = process.argv[3] === '--outside' ? process.argv[4] : undefined;
    // An agent that Baton started runs the hook that the user installed as well as its own.
    if (Boolean(token) === Boolean(agent)) return;
    const call = { command: agent ? 'outsideHook' : 'hook', args: { agent, payload } };
    const dial = () => dialHost(pathsIn(batonHome()), token || undefined);
    // A host that ran this agent in tmux is on its way back. One for an agent outside Baton may never come.
    let output = await ask(await (token ? dial().catch(() => redial(dial)) : dial()), call);
    while (output === undefined) output = await ask(await redial(dial), call);
    process.stdout.write(output);
  } catch {
    // The agent would show an error as its own, or take it for a decision.
  }
}

/** Waits without a deadline or pings, since the user may be away for hours. Undefined means that the host went away. */
function ask(duplex: Duplex, call: { command: string; args: object }): Promise<string | undefined> {
  return new Promise((resolve) => {
    const channel: Channel<ToClient, ToHost> = new Channel(
      duplex,
      LOCAL_WINDOW,
      (message) => {
        if (message.t !== 'result' && message.t !== 'error' && message.t !== 'refused') return;
        resolve(message.t === 'result' && typeof message.value === 'string' ? message.value : '');
        channel.close();
      },
      () => resolve(undefined),
    );
    channel.send({ t: 'hello', protocol: PROTOCOL, build: BUILD });
    channel.send({ t: 'call', id: 1, ...call });
  });
}

async function redial(dial: () => Promise<Duplex>): Promise<Duplex> {
  for (let left = REDIAL_FOR; ; left -= REDIAL_EVERY) {
    await sleep(REDIAL_EVERY);
    try {
      return await dial();
    } catch (error) {
      if (left <= 0) throw error;
    }
  }
}
