import type { Request, Session } from '../../protocol/overview';
import type { Notice } from '../../protocol/push';
import { oneLine, reveal } from '../../protocol/text';

/** What an opened notification shows without cutting, on a narrow phone. */
const FITS = 160;

type Words = Pick<Notice, 'title' | 'body' | 'request'>;

/** Without previews, it says only which session calls. */
export function wordsFor(
  { name, status, halted, requests: [request], reason, activity, verdict }: Session,
  previews: boolean,
): Words {
  if (request) return { title: `${name} needs you`, ...(previews ? preview(request) : { body: 'Tap to answer.' }) };
  const title = `${name} ${status === 'failed' ? 'failed' : halted ? 'was stopped' : 'has finished'}`;
  const outcome = [verdict?.text, activity].filter(Boolean).join(' — ');
  const latest = previews && ((status === 'failed' && reason?.replaceAll('`', '')) || outcome);
  return { title, body: latest ? oneLine(latest, FITS) : 'Tap to open.' };
}

function preview({ id, kind, state, title, command, detail, diff, questions }: Request): Omit<Words, 'title'> {
  const parts = [title, command, detail, diff?.path, questions?.[0]?.text].flatMap((part) =>
    part ? reveal(part) : [],
  );
  const body = parts.join('\n');
  const whole = command && !diff && body.length <= FITS && !parts.some((part) => /[\n\t]/.test(part));
  if (kind === 'approval' && state === 'open' && whole) return { body, request: id };
  return { body: oneLine(parts.join(' · '), FITS) };
}
