import type { Request, Session } from '../protocol/overview';
import { oneLine, reveal } from '../protocol/text';
import { inert, showsWhole } from './inert';

/** VS Code cuts a notification here, counting the addresses of its links. */
const MAX_MESSAGE = 1000;

const link = (label: string, command: string, ...args: unknown[]) =>
  `[${label}](command:${command}?${encodeURIComponent(JSON.stringify(args))} "${label}")`;

/** A notification's text for a request, ending in its actions. It offers Allow only beside all that would run. */
export function requestMessage({ id: session, name }: Pick<Session, 'id' | 'name'>, request: Request): string {
  const heading = `${oneLine(name)} needs you. ${oneLine(request.title, 80)}`;
  const command = reveal(request.command ?? '');
  const open = (label: string) => link(label, 'baton.open', { session });

  const subject = [`“${command}”`, ...(request.detail ? [`(${reveal(request.detail)})`] : [])].join(' ');
  const answer = (label: string, option: string) => link(label, 'baton.answer', session, request.id, option);
  const whole = `${inert(`${heading}: ${subject}`)} — ${answer('Allow', 'allow')} · ${answer('Deny', 'deny')} · ${open('Show')}`;
  const answerable = request.kind === 'approval' && request.state !== 'terminal' && command && !request.diff;
  if (answerable && showsWhole(subject) && whole.length <= MAX_MESSAGE) return whole;

  const edit = request.diff && request.state !== 'terminal';
  const review = edit ? link('Review', 'baton.reviewEdit', session, request.id) : open('Review');
  const hint = oneLine(command || reveal(request.diff?.path ?? request.questions?.[0]?.text ?? ''));
  return `${inert(hint ? `${heading}: ${hint}` : heading)} — ${review}`;
}
