import { realpathSync } from 'node:fs';
import { DISCARDS, listText, unmergedText } from '../client/unmerged';
import { Problem } from '../protocol/errors';
import { randomId } from '../protocol/ids';
import { agrees } from './agrees';
import { callerEnv, connect } from './connection';
import { type Format, note, print } from './output';
import { change, enter, live } from './sessions';

export async function status(key: string, options: Format): Promise<void> {
  const host = await connect();
  const unmerged = await host.call('unmerged', { session: (await host.session(key)).id });
  print(options, unmerged, () => unmergedText(unmerged) || `Nothing is unmerged: ${unmerged.into} has all of it.`);
}

export async function merge(key: string, options: Format & { message?: string; handOver?: boolean }): Promise<void> {
  const host = await connect();
  const found = await host.session(key);
  const { id: session, name } = found;
  const merged = await host.call('merge', { id: randomId(), session, message: options.message });
  const { outcome, message, files, prompt } = merged;
  print(options, merged, () => [message, listText(files)].filter(Boolean).join('\n'));
  if (outcome !== 'conflict') return;
  if (!prompt) throw new Problem('Resolve the conflict in the worktree, and merge again.');
  if (!options.handOver) throw new Problem(`Hand it to the agent with \`baton merge ${session} --hand-over\`.`);
  live(found);
  await host.call('prompt', { id: randomId(), session, text: prompt });
  throw new Problem(`${name} was asked to resolve the conflict. Merge again when it has.`);
}

export const discard = (key: string, options: Format & { confirm?: string }) =>
  change(key, options, async (host, { id: session, name }) => {
    const unmerged = await host.call('unmerged', { session });
    const lost = unmergedText(unmerged);
    if (lost && !options.confirm) {
      note(`${DISCARDS} This work exists nowhere else:\n\n${lost}\n`);
      if (!(await agrees('Delete it?'))) {
        throw new Problem(
          `Nothing was deleted. To delete it: \`baton discard ${session} --confirm ${unmerged.mark}\`.`,
        );
      }
    }
    await host.call('discard', { session, seen: options.confirm ?? unmerged.mark });
    return `Discarded ${name} and its worktree.`;
  });

export async function setUp(command: string | undefined, options: Format & { unset?: boolean }): Promise<void> {
  const host = await connect();
  const [key, folder] = ['worktreeSetUp', realpathSync.native('.')];
  const { [folder]: old, ...others } = (await host.call('config', { key })) as Record<string, string>;
  const now = options.unset ? undefined : (command ?? old);
  if (now !== old) await host.call('config', { key, value: { ...others, [folder]: now } });
  print(options, { folder, command: now ?? null }, () =>
    now ? `Each new worktree of ${folder} runs: ${now}` : `${folder} has no set-up command.`,
  );
}

export async function switchAgent(key: string, agent: string, options: Format & { profile?: string }): Promise<void> {
  const host = await connect();
  const args = { id: randomId(), session: (await host.session(key)).id, agent, profile: options.profile };
  await enter(host, (await host.call('switchAgent', { ...args, env: callerEnv() })).id, options);
}
