import type { Result, Upload } from '../protocol/commands';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { MAX_UPLOAD, UPLOAD_TOO_LARGE } from '../protocol/limits';
import type { Client } from './client';
import type { LinkState } from './link';
import { when } from './when';

const PIECE = 32 * 1024;
/** Pieces on their way at once: enough to keep the link busy, and few enough that cancelling is quick. */
const AHEAD = 4;

/**
 * Sends a file to a session's folder on the host. It waits out a lost link and goes on where it was.
 * `onProgress` gets the bytes that the host has. It rejects with a `Problem`, or with the reason of `signal`.
 */
export async function upload(
  client: Client,
  { session, name, bytes }: { session: string; name: string; bytes: Uint8Array },
  onProgress?: (received: number, size: number) => void,
  signal?: AbortSignal,
): Promise<Upload> {
  const [id, size] = [randomId(), bytes.length];
  if (size > MAX_UPLOAD) throw new Problem(UPLOAD_TOO_LARGE, 'too-large');
  signal?.throwIfAborted();
  const aborted = new Promise<never>((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));
  let flying: { offset: number; link: LinkState; answer: Promise<Result<'upload'> | Problem> }[] = [];
  const send = (offset: number) => {
    const piece = { session, id, name, size, offset, bytes: bytes.subarray(offset, offset + PIECE) };
    const link = client.link.peek();
    const sent = { offset, link, answer: client.call('upload', piece).catch((error: Problem) => error) };
    flying.push(sent);
    return sent;
  };

  try {
    for (let received = 0; ;) {
      const first = flying[0] ?? send(received);
      for (let at = first.offset + flying.length * PIECE; flying.length < AHEAD && at < size; at += PIECE) send(at);
      const answer = await Promise.race([aborted, first.answer]);
      if (answer instanceof Error) {
        if (answer.code !== 'offline') throw answer;
        flying = [];
        await Promise.race([aborted, reconnected(client, first.link)]);
        continue;
      }
      ({ received } = answer);
      onProgress?.(received, size);
      if (answer.file) return answer.file;
      // A host that has restarted has less than it had confirmed.
      flying = received > first.offset ? flying.slice(1) : [];
    }
  } catch (error) {
    // Behind the pieces, which it would overtake. The host also cleans up by itself.
    Promise.all(flying.map(({ answer }) => answer))
      .then(() => client.call('cancelUpload', { session, id }))
      .catch(() => {});
    throw error;
  }
}

function reconnected(client: Client, lost: LinkState): Promise<unknown> {
  return when(() => {
    const link = client.link.value;
    if (link.state === 'refused') throw new Problem(link.message, link.code);
    return link.state === 'online' && link !== lost;
  });
}
