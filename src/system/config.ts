import * as v from 'valibot';
import { messageOf, Problem } from '../protocol/errors';
import { RUNTIMES } from '../protocol/overview';
import { readText, writeAtomic } from './files';
import { describeIssue } from './stored';

// With messages of its own, wherever it is checked: the usual ones quote the value.
export const environment = v.optional(
  v.record(v.string(), v.string('A value is text, in quotes.'), 'This is an object.'),
  {},
);
const described = <S extends v.GenericSchema>(schema: S, text: string) => v.pipe(schema, v.description(text));
const HIDDEN = '(hidden)';
const UNKNOWN = 'There is no such setting. `baton config` lists them.';

const KINDS: Record<string, string> = {
  string: 'text, in quotes',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list, such as ["one", "two"]',
  record: 'an object',
  strict_object: 'an object',
};

/** What a setting takes. The checker's own messages would quote the wrong value, which may be a secret. */
function complaint({ type, expected, requirement, path }: v.BaseIssue<unknown>): string {
  if (path?.at(-1)?.origin === 'key') return expected === 'never' ? UNKNOWN : 'It is missing. Set it first.';
  if (type === 'min_value') return `It must be at least ${String(requirement)}.`;
  if (type === 'max_value') return `It must be at most ${String(requirement)}.`;
  return `It must be ${KINDS[type] ?? `one of ${expected?.replace(/["()]/g, '').replaceAll(' |', ',')}`}.`;
}

const AgentConfig = v.strictObject({
  command: described(v.optional(v.string()), "The agent's executable: a name on the PATH, or an absolute path."),
  args: described(v.optional(v.array(v.string()), []), 'Arguments for every launch of this agent.'),
  env: described(environment, 'Environment variables for this agent.'),
  enabled: described(v.optional(v.boolean()), 'Whether it can be started.'),
  kind: described(
    v.optional(v.picklist(['acp', 'terminal'])),
    'Makes this an agent of your own: `command` speaks ACP, or is any terminal program.',
  ),
  registered: described(v.optional(v.boolean()), 'Another extension added this agent, and may change or remove it.'),
  label: described(v.optional(v.string()), 'The name of an agent of your own.'),
});

const Profile = v.strictObject({
  agent: described(v.string(), 'The id of the agent that it is for.'),
  args: described(v.optional(v.array(v.string()), []), 'More arguments.'),
  env: described(environment, "More environment variables, such as another provider's address and key."),
});

export const agentId = v.pipe(
  v.string(),
  v.regex(/^[a-z0-9][a-z0-9_-]{0,39}$/, "An agent's id is small letters, digits and dashes."),
);

export const ConfigSchema = v.strictObject({
  $schema: v.optional(v.string()),
  version: v.optional(v.pipe(v.number(), v.value(1, 'A newer Baton wrote this file. Update Baton.'))),
  deviceExpiryDays: described(
    v.optional(v.pipe(v.number(), v.minValue(1)), 30),
    'A paired device that has not connected for this many days must pair again.',
  ),
  runtime: described(
    v.optional(v.picklist(RUNTIMES), 'auto'),
    'Where new sessions run. In tmux they outlive the host. auto: in tmux where 3.3 or later is installed.',
  ),
  maxSessions: described(
    v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)), 100),
    'How many sessions may be live at once.',
  ),
  agentMessages: described(
    v.optional(v.boolean(), true),
    'Whether agents get the tools with which they message each other.',
  ),
  idleExitSeconds: described(
    v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(2_000_000)), 300),
    'The host ends after this long with no live session, client or route. With 0 it stays.',
  ),
  keepAwake: described(
    v.optional(v.picklist(['shared', 'working', 'never']), 'shared'),
    'When idle sleep is held off. working: while an agent works. shared: also on mains power while a session is shared with a phone.',
  ),
  alwaysWorktree: described(
    v.optional(v.boolean(), false),
    'Every agent that starts in a git repository gets a worktree and branch of its own.',
  ),
  worktreeSetUp: described(
    v.optional(v.record(v.string(), v.string()), {}),
    "By a project's real path: a line for your shell that runs in each new worktree of it.",
  ),
  pushHosts: described(
    v.optional(v.array(v.string()), []),
    'Push services to trust besides those of Apple, Google, Microsoft and Mozilla: host names, with the port unless it is 443.',
  ),
  env: described(environment, 'Environment variables for every agent.'),
  agents: described(v.optional(v.record(agentId, AgentConfig), {}), 'Settings for each agent, by its id.'),
  profiles: described(v.optional(v.record(v.string(), Profile), {}), 'Named ways to start an agent.'),
});

export type Config = v.InferOutput<typeof ConfigSchema>;
type Json = Record<string, unknown>;

function check(json: unknown, where: string): Config {
  const parsed = v.safeParse(ConfigSchema, json, { message: complaint });
  if (!parsed.success) throw new Problem(`${where}: ${describeIssue(parsed.issues)}`, 'config');
  return parsed.output;
}

function readJson(path: string): unknown {
  try {
    return JSON.parse(readText(path)?.trim() || '{}');
  } catch (error) {
    // The parser quotes the text around a fault, and that may be a secret.
    const cause = error instanceof SyntaxError ? 'it is not valid JSON' : messageOf(error);
    const place = / at position \d+/.exec(messageOf(error))?.[0] ?? '';
    const next = `Repair it and try again.${error instanceof SyntaxError ? ' JSON has no comments or trailing commas.' : ''}`;
    throw new Problem(`Could not read ${path}: ${cause}${place}. ${next}`, 'config');
  }
}

/** Read at each use, so that an edit by hand needs no restart. */
export function readConfig(path: string): Config {
  return check(readJson(path), `Repair ${path}`);
}

/** The value at a dotted key, such as `agents.claude.command`. Environment values may be secret, and are hidden. */
export function getSetting(config: Config, key = ''): unknown {
  const parts = key ? key.split('.') : [];
  const value = parts.reduce<unknown>(
    (at, part) => (isObject(at) && Object.hasOwn(at, part) ? at[part] : null),
    withoutSecrets(config),
  );
  if (parts[0] && !Object.hasOwn(ConfigSchema.entries, parts[0])) throw new Problem(`${key}: ${UNKNOWN}`, 'config');
  return value;
}

const mapValues = <T, U>(record: Record<string, T>, change: (value: T) => U) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

function withoutSecrets(config: Config): Json {
  const hide = <T extends Pick<Config, 'env'>>(holder: T) => ({ ...holder, env: mapValues(holder.env, () => HIDDEN) });
  return { ...hide(config), agents: mapValues(config.agents, hide), profiles: mapValues(config.profiles, hide) };
}

/** Sets a dotted key, or removes it when `value` is null. */
export function setSetting(path: string, key: string, value: unknown): void {
  const json = withValue(readJson(path), key.split('.'), value) as Json;
  check(json, 'The setting was not changed');
  writeAtomic(path, `${JSON.stringify({ $schema: './config.schema.json', version: 1, ...json }, null, 2)}\n`);
}

const isObject = (value: unknown): value is Json => typeof value === 'object' && value !== null;

function withValue(json: unknown, [first, ...rest]: string[], value: unknown): unknown {
  if (first === undefined) return value;
  const { [first]: old, ...others } = isObject(json) ? json : {};
  const changed = withValue(old, rest, value);
  return changed === null ? others : { ...others, [first]: changed };
}
