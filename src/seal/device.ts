import type { Duplex } from '../protocol/duplex';
import { Problem, Refusal } from '../protocol/errors';
import { sealFrames } from './frames';
import { decodeGreeting, encodeGreeting, type Introduction, type Verdict } from './greeting';
import { toBytes } from './keys';
import { initiate } from './noise';

const ANSWER_WITHIN = 8000;

export interface Keys {
  /** Public. */
  hostKey: string;
  /** Secret. */
  deviceKey: string;
}

export const unreachable = (): Problem =>
  new Problem(
    'Your computer cannot be reached. Check that it is awake and on the network, and that Baton is running and shared.',
    'unreachable',
  );

/**
 * Seals `raw` as a paired device, or as one that pairs by `introduction`. It does not wait for the host's verdict:
 * `welcomed` gets the device's id, and a `Refusal` comes through `onclose`.
 */
export function dialSealed(
  raw: Duplex,
  keys: Keys,
  introduction: Introduction = {},
  welcomed?: (device: string) => void,
): Promise<Duplex> {
  return inTime(raw, introduce(raw, keys, introduction, welcomed));
}

/** Presents a secret or a code, resolves to the device's id and closes `raw`. It is safe to repeat with one key. */
export function pairSealed(raw: Duplex, keys: Keys, introduction: Introduction): Promise<string> {
  const verdict = new Promise<string>((resolve, reject) => {
    introduce(raw, keys, introduction, resolve).then((duplex) => {
      duplex.onclose = (error) => reject(error ?? unreachable());
    }, reject);
  });
  return inTime(raw, verdict).finally(() => raw.close());
}

async function inTime<T>(raw: Duplex, work: Promise<T>): Promise<T> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<never>((_, reject) => (timer = setTimeout(() => reject(unreachable()), ANSWER_WITHIN)));
  try {
    return await Promise.race([work, late]);
  } catch (error) {
    raw.close();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

function introduce(raw: Duplex, keys: Keys, introduction: Introduction, welcomed?: (device: string) => void) {
  return new Promise<Duplex>((resolve, reject) => {
    const handshake = initiate(toBytes(keys.deviceKey), toBytes(keys.hostKey));
    raw.onclose = () => reject(unreachable());
    raw.onframe = (reply) => {
      let sealed: Duplex;
      try {
        sealed = sealFrames(raw, handshake.finish(reply));
      } catch {
        // Anyone could have sent this, so it is no refusal.
        const message = 'Another Baton answers at this address than the one that was paired. Scan a new QR code.';
        return reject(new Problem(message, 'wrong-host'));
      }
      sealed.send(encodeGreeting(introduction));
      resolve(withoutVerdicts(sealed, welcomed));
    };
    raw.send(handshake.message);
  });
}

function withoutVerdicts(sealed: Duplex, welcomed?: (device: string) => void): Duplex {
  const duplex: Duplex = { send: (frame) => sealed.send(frame), close: () => sealed.close() };
  let verdictNext = true;
  sealed.onclose = (error) => duplex.onclose?.(error);
  sealed.onframe = (frame) => {
    if (!frame.length) return void (verdictNext = true);
    if (!verdictNext) return duplex.onframe?.(frame);
    verdictNext = false;
    const verdict = Object(decodeGreeting(frame)) as Verdict;
    if ('device' in verdict && typeof verdict.device === 'string') return welcomed?.(verdict.device);
    sealed.close();
    duplex.onclose?.('refused' in verdict ? new Refusal(verdict.message, verdict.refused) : undefined);
  };
  return duplex;
}
