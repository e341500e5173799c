import { createHash } from 'node:crypto';
import { randomId } from '../protocol/ids';

/** A request's id from the agent's own. It is the same after an adoption, so an answer on its way still finds it. */
export const requestId = (own: string | undefined): string =>
  own === undefined ? randomId(4) : createHash('sha256').update(own).digest('hex').slice(0, 8);
