import { versionOf } from '../../runtime/run';
import { atLeast } from '../../system/executable';
import { acpAdapter } from '../acp/adapter';
import type { Adapter, Driver, Launch, Setup } from '../adapter';
import { readItemLog } from '../item-log';
import { flagsFor, settingsOf } from './choices';
import { AntigravityDriver } from './driver';
import { LAUNCHER, lendHooks } from './hooks';
import { isTranscript, listConversations, transcriptOf } from './store';
import { isStep } from './translate';

const ACP_SINCE = '1.5.0';

const acp = acpAdapter({
  label: 'Antigravity',
  args: ['acp'],
  signIn: ['agy'],
  resume: (id) => ['--conversation', id],
});

const hasAcp = async ({ executable, env }: Setup) => atLeast((await versionOf(executable, env)) ?? '0', ACP_SINCE);

/** Flags that choose the conversation or give its first prompt, and so hold only for a session's first launch. */
const FIRST_LAUNCH = {
  alone: /^(-c|--continue|--(conversation|prompt-interactive)=.*)$/s,
  withValue: /^(-i|--conversation|--prompt-interactive)$/,
};

function argsFor({ args, conversation }: Launch): string[] {
  if (!conversation) return args;
  const { alone, withValue } = FIRST_LAUNCH;
  const lasting = args.filter(
    (arg, at) => !alone.test(arg) && !withValue.test(arg) && !withValue.test(args[at - 1] ?? ''),
  );
  return [...lasting, '--conversation', conversation.id];
}

function startInTerminal(launch: Launch): Driver {
  const returnHooks = lendHooks(launch.env);
  try {
    const env = { ...launch.env, [LAUNCHER]: launch.launcher };
    const program = launch.spawn([...argsFor(launch), ...flagsFor(launch.settings)], env);
    const driver = new AntigravityDriver(launch, program);
    void program.exited.then(returnHooks);
    return driver;
  } catch (error) {
    returnHooks();
    throw error;
  }
}

export const antigravity: Adapter = {
  async start(launch) {
    // A conversation stays with the store that it is in, also after an update of `agy`.
    const overAcp = launch.conversation ? !isTranscript(launch.conversation.path) : await hasAcp(launch);
    return overAcp ? acp.start(launch) : startInTerminal(launch);
  },
  history: ({ path }) => (isTranscript(path) ? transcriptOf(path) : readItemLog(path)),
  settings: async (setup, cwd) => ((await hasAcp(setup)) && (await acp.settings?.(setup, cwd))) || settingsOf(),
  list: (query, { env }) => listConversations(query, env),
  file: (path, records) => (records.some(isStep) ? transcriptOf(path) : undefined),
};
