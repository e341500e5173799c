import type { NatsConnection } from '@nats-io/nats-core';
import { messageOf, Problem } from '../../protocol/errors';
import { connectRelay } from '../../seal/relay';
import type { Log } from '../../system/log';
import { BoundedSocket } from '../dial';
import type { Web } from '../web';
import { serveChannels } from './channels';
import { deviceSeed, GENERATION_PATH, machineSeed } from './keys';
import { parseInvite, requireMember, writeMember, type Member } from './member';

const RETRY_FIRST = 100;
const RETRY_MOST = 5000;
const ANSWER_WITHIN = 8000;

interface Options {
  home: string;
  web: Web;
  log: Log;
  /** The relay was lost for more than a moment, or is back. */
  changed(): void;
}

/** Rejects with a `Problem` that is worded for a machine. */
const connect = ({ origin, secret }: Member) =>
  connectRelay(BoundedSocket, origin, machineSeed(secret)).catch((error: Problem) => {
    if (error.code !== 'relay-key') throw error;
    const fix = 'Join with the line that `baton relay add --dir FOLDER` prints on the relay.';
    throw new Problem(`The relay at ${origin} does not take this machine’s key. ${fix}`, error.code);
  });

/** A machine's one connection to its relay. It dials out, and from `open` until `stop` dials again when that is lost. */
export class Uplink {
  private current: Promise<NatsConnection> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private wait = RETRY_FIRST;

  constructor(private readonly options: Options) {}

  /** Stores an invite, once its relay has taken it. */
  async join(invite: string): Promise<void> {
    const member = parseInvite(invite);
    await (await connect(member)).close();
    writeMember(this.options.home, member);
    this.stop();
  }

  /** Resolves to the relay's origin once devices can call. */
  async open(): Promise<string> {
    const member = requireMember(this.options.home);
    await (this.current ?? this.dial(member));
    return member.origin;
  }

  /** The relay's key for devices, as it is now. */
  async deviceKey(): Promise<string> {
    const { origin, secret } = requireMember(this.options.home);
    const generation = await fetch(origin + GENERATION_PATH, { signal: AbortSignal.timeout(ANSWER_WITHIN) })
      .then((response) => response.text())
      .catch(() => '');
    if (/^\d+$/.test(generation.trim())) return deviceSeed(secret, Number(generation));
    throw new Problem(`The relay does not serve ${origin}${GENERATION_PATH}. Run \`baton relay init\` there again.`);
  }

  stop(): void {
    clearTimeout(this.timer);
    // The client writes at the end of this turn, and devices must still hear that they were hung up on.
    this.current?.then((relay) => setImmediate(() => void relay.close())).catch(() => {});
    this.current = undefined;
  }

  private dial(member: Member): Promise<NatsConnection> {
    const { web, log, changed } = this.options;
    clearTimeout(this.timer);
    const attempt: Promise<NatsConnection> = connect(member).then(async (relay) => {
      if (this.current !== attempt) return relay;
      serveChannels(relay, web.hostKey, (channel, first) => web.greetRelayed(channel, first));
      await relay.flush();
      return relay;
    });
    const hold = async (relay: NatsConnection) => {
      if (this.wait > RETRY_FIRST) changed();
      this.wait = RETRY_FIRST;
      const error = await relay.closed();
      if (this.current === attempt) log(`Lost the relay${error ? ` (${messageOf(error)})` : ''}.`);
    };
    const again = () => {
      if (this.current !== attempt) return;
      this.current = undefined;
      // Spread out, since all of a relay's machines lose it at once.
      this.timer = setTimeout(() => void this.dial(member), this.wait * (1 - Math.random() / 2)).unref();
      const before = this.wait;
      this.wait = Math.min(before * 2, RETRY_MOST);
      if (before < RETRY_MOST && this.wait === RETRY_MOST) changed();
    };
    attempt.then(hold).then(again, again);
    return (this.current = attempt);
  }
}
