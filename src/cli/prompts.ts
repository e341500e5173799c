import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { upload } from '../client/upload';
import { messageOf, Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { MAX_UPLOAD, UPLOAD_TOO_LARGE } from '../protocol/limits';
import type { Session } from '../protocol/overview';
import { errorCode } from '../system/files';
import { type Format, Misuse } from './output';
import { change, live } from './sessions';

const UNITS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

type Options = Format & { at?: string; now?: boolean; file?: string[] };

/** `reset`, a wait such as `90m`, the next `HH:MM` on this machine's clock, or an ISO date with a time. */
export function timeOf(text: string, { halted }: Pick<Session, 'halted'>, now = Date.now()): number {
  const when = text.trim().toLowerCase();
  if (when === 'reset') {
    if (halted?.resetsAt) return halted.resetsAt;
    throw new Problem('The agent has reported no limit with a reset time. Give a time, such as --at 18:30.');
  }
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([smhd])$/.exec(when) ?? [];
  if (unit) return Math.round(now + Number(amount) * UNITS[unit as keyof typeof UNITS]);
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(when) ?? [];
  const date = new Date(hours ? now : /^\d{4}-\d\d-\d\d[t ]\d\d:\d\d/.test(when) ? when.toUpperCase() : NaN);
  if (hours && date.setHours(Number(hours), Number(minutes), 0, 0) <= now) date.setDate(date.getDate() + 1);
  if (date.getTime() > now) return date.getTime();
  throw new Misuse(`--at takes reset, 90m, 18:30 or a future time such as 2030-01-31T09:00, and not "${text}".`);
}

function attachment(path: string) {
  try {
    if (statSync(path).size > MAX_UPLOAD) throw new Error(UPLOAD_TOO_LARGE);
    return { name: basename(path), bytes: readFileSync(path) };
  } catch (error) {
    const cause = errorCode(error) === 'ENOENT' ? 'there is no such file. Check its path.' : messageOf(error);
    throw new Problem(`Could not attach ${path}: ${cause}`);
  }
}

export async function send(key: string, words: string[], options: Options): Promise<void> {
  const given = words.join(' ');
  const text = given === '-' ? (await readAll(process.stdin)).replace(/\r?\n$/, '') : given;
  if (!text.trim()) throw new Misuse('The message is empty. Give its text, or - to read it from standard input.');
  const attached = options.file?.map(attachment);
  await change(key, options, async (host, found) => {
    const { id: session, name, turn, requests, can } = live(found);
    const at = options.at === undefined ? undefined : timeOf(options.at, found);
    const uploads = await Promise.all(attached?.map((file) => upload(host, { session, ...file })) ?? []);
    const id = randomId();
    await host.call('prompt', { id, session, text, at, files: attached && uploads.map((file) => file.id) });
    if (options.now) await host.call('sendNow', { session, prompt: id });
    if (at) return `It goes at ${new Date(at).toLocaleString()}. \`baton cancel ${session} ${id}\` takes it back.`;
    if (!can.prompt) return `Queued until \`baton handover ${session} chat\`.`;
    return (turn || requests.length) && !(options.now && can.steer) ? `Queued until ${name} is ready for it.` : '';
  });
}

export const cancel = (key: string, prompt: string, options: Format) =>
  change(key, options, async (host, { id }) => {
    const { state } = host.timeline(id);
    const { queue } = await host.until(() => state.value);
    if (!queue.some((each) => each.id === prompt))
      throw new Problem(`That prompt is not waiting. See \`baton show ${id}\`.`);
    await host.call('cancelPrompt', { session: id, prompt });
    return 'Cancelled.';
  });
