import * as v from 'valibot';
import { messageOf, Problem } from '../protocol/errors';
import { readText, writeAtomic } from './files';

const FORMAT = 1;

/** Says which field is wrong, and how. */
export function describeIssue([issue]: [v.BaseIssue<unknown>, ...v.BaseIssue<unknown>[]]): string {
  const path = v.getDotPath(issue);
  return path ? `${path}: ${issue.message}` : issue.message;
}

/**
 * Reads a file that `writeStored` wrote; undefined if there is none. One that is damaged, or that a newer Baton
 * wrote, throws a `Problem`, and the caller must then leave it as it is.
 */
export function readStored<T>(path: string, schema: v.GenericSchema<unknown, T>): T | undefined {
  const unreadable = (cause: string) =>
    new Problem(`Could not read ${path} (${cause}). It was left as it is: repair it or move it away.`, 'storage');
  let json: { version?: unknown } | null;
  try {
    const text = readText(path);
    if (text === undefined) return undefined;
    json = JSON.parse(text);
  } catch (error) {
    // The parser quotes the text around a fault, and that may be a key or a prompt.
    throw unreadable(error instanceof SyntaxError ? 'it is cut short, or not valid JSON' : messageOf(error));
  }
  if (typeof json?.version === 'number' && json.version > FORMAT) {
    throw new Problem(`A newer Baton wrote ${path}. It was left as it is: update Baton to use it.`, 'storage');
  }
  const parsed = v.safeParse(schema, json);
  if (!parsed.success) throw unreadable(describeIssue(parsed.issues));
  return parsed.output;
}

export function writeStored(path: string, value: object): void {
  writeAtomic(path, `${JSON.stringify({ version: FORMAT, ...value }, null, 2)}\n`);
}
