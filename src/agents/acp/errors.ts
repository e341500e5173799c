import { messageOf, Problem } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import type { AcpRow } from './row';

const AUTH_REQUIRED = -32000;

/** Digs the words out of an error, which agents wrap in `data`, in JSON text, or in both. */
function wordsIn(value: unknown): string {
  if (typeof value === 'string') {
    try {
      return (/^\s*[[{]/.test(value) && wordsIn(JSON.parse(value))) || value;
    } catch {
      return value;
    }
  }
  if (typeof value !== 'object' || !value) return '';
  const { error, message, details, 0: first } = value as Record<string, unknown>;
  return wordsIn(error ?? message ?? details ?? first);
}

export function causeOf(error: unknown): string {
  const [said, more] = [wordsIn(messageOf(error)), wordsIn(Object(error).data)];
  return oneLine(more && said === 'Internal error' ? more : said.includes(more) ? said : `${said}: ${more}`, 900);
}

export const isSignedOut = (error: unknown): boolean => Object(error).code === AUTH_REQUIRED;

export const isLimit = (error: unknown): boolean =>
  Object(error).code === 429 ||
  /\b429\b|(rate|usage)[ _-]?limit|quota|resource.exhausted/i.test(`${causeOf(error)} ${Object(error).data?.code}`);

/** For the user: the cause, and for an agent that is signed out the next step. */
export function explain(error: unknown, { label, signIn }: AcpRow): string {
  if (error instanceof Problem) return error.message;
  if (!isSignedOut(error)) return causeOf(error);
  const how = signIn
    ? `Choose "Sign in" in the Agents view or run \`${signIn.join(' ')}\``
    : 'Sign in with its own command';
  return `${label} is not signed in ("${causeOf(error)}"). ${how}, and then resume.`;
}
