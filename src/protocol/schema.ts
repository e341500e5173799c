// What the commands' schemas are made of.
import * as v from 'valibot';
import { MAX_PROMPT } from './limits';

/** `owner`: the editor and the CLI. `device`: a paired phone. `session`: an agent's hooks, for one launch. `peer`: a linked machine. */
export type Role = 'owner' | 'device' | 'session' | 'peer';

export const OWNER: Role[] = ['owner'];
export const DEVICE: Role[] = ['device'];
export const PEER: Role[] = ['peer'];
export const USER: Role[] = ['owner', 'device'];

export const id = v.pipe(
  v.string(),
  v.regex(/^[\w-]{1,64}$/, 'An id is 1 to 64 letters, digits, dashes or underscores.'),
);
export const short = v.pipe(v.string(), v.maxLength(4096));
export const text = v.pipe(
  v.string(),
  v.maxLength(MAX_PROMPT, `A message can have at most ${MAX_PROMPT} characters. Save it as a file and name that.`),
);

/** With `read`, the result can be large, and travels in a lane of its own so that it holds up nothing else. */
export const command = <E extends v.ObjectEntries>(roles: Role[], entries: E, read = false) => ({
  roles,
  schema: v.object(entries),
  read,
});
export const read = <E extends v.ObjectEntries>(roles: Role[], entries: E) => command(roles, entries, true);
