import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { Problem } from '../protocol/errors';
import { MAX_NAME } from '../protocol/limits';
import { agentId, environment, readConfig } from '../system/config';
import { describeIssue } from '../system/stored';
import type { Host } from './host';

const filled = v.pipe(v.string(), v.trim(), v.nonEmpty('This cannot be empty.'));

const Registration = v.strictObject({
  id: agentId,
  label: v.pipe(filled, v.maxLength(MAX_NAME)),
  kind: v.picklist(['acp', 'terminal']),
  command: filled,
  args: v.optional(v.array(v.string()), []),
  env: environment,
});

/** What other extensions get as this one's `exports`. */
export interface Api {
  registerAgent(agent: v.InferInput<typeof Registration>): Promise<void>;
  unregisterAgent(id: string): Promise<void>;
}

/** A call that changes nothing starts no host, so an extension may make it whenever a window opens. */
export function apiFor(host: Host): Api {
  const stored = (id: string) => new Map(Object.entries(readConfig(host.paths.config).agents)).get(id);
  const taken = (id: string) => new Problem(`The agent "${id}" is built in or the user's own. Choose another id.`);
  return {
    async registerAgent(agent) {
      const parsed = v.safeParse(Registration, agent);
      if (!parsed.success) throw new Problem(`The agent was not registered: ${describeIssue(parsed.issues)}`);
      const { id, ...row } = parsed.output;
      const before = stored(id);
      // What the user added, such as a key, stays.
      const value = { ...before, ...row, env: { ...before?.env, ...row.env }, registered: true };
      if (isDeepStrictEqual(value, before)) return;
      const { agents } = await host.ensure();
      const exists = before?.kind ?? agents.some((each) => each.id === id);
      if (exists && !stored(id)?.registered) throw taken(id);
      await host.client.call('config', { key: `agents.${id}`, value });
    },
    async unregisterAgent(id) {
      if (!stored(id)?.registered) return;
      await host.ensure();
      await host.client.call('config', { key: `agents.${id}`, value: null });
    },
  };
}
