import type { Diagnosis } from '../protocol/commands';
import { messageOf, Problem } from '../protocol/errors';
import type { Config } from '../system/config';
import { userShell, withoutParent, type Env } from '../system/environment';
import { findExecutable, searchPath, versionOf } from '../system/executable';
import type { AgentEntry } from './adapter';

export const CATALOG: AgentEntry[] = [
  {
    id: 'claude',
    label: 'Claude Code',
    description: "Anthropic's coding agent",
    chat: true,
    command: () => 'claude',
    versioned: true,
    install: 'Install it with `npm install -g @anthropic-ai/claude-code`',
    load: async () => (await import('./claude/adapter')).claude,
  },
  {
    id: 'shell',
    label: 'Shell',
    description: 'Your own shell, with no agent',
    chat: false,
    command: userShell,
    load: async () => (await import('./shell/adapter')).shell,
  },
  {
    id: 'demo',
    label: 'Demo (scripted)',
    description: 'Replays a short scripted conversation. It uses no model and changes nothing',
    chat: true,
    load: async () => (await import('./demo/adapter')).demo,
  },
];

export function agentEntry(id: string): AgentEntry {
  const entry = CATALOG.find((row) => row.id === id.toLowerCase());
  if (entry) return entry;
  throw new Problem(`There is no agent "${id}". The agents are ${CATALOG.map((row) => row.id).join(', ')}.`);
}

/** The executable, arguments and environment that the user's shell and Baton's config give an agent. */
export function resolveAgent(entry: AgentEntry, config: Config, shellEnv: Env) {
  const own = config.agents[entry.id];
  const env: Env = { ...withoutParent(shellEnv), ...config.env, ...own?.env };
  const command = entry.command && (own?.command ?? entry.command(env));
  const executable = command ? findExecutable(command, env) : '';
  if (executable !== null) return { executable, args: own?.args ?? [], env };
  const where = own?.command?.match(/[\\/]/) ? '' : ` in ${searchPath(env).join(', ')}`;
  const configure = `baton config agents.${entry.id}.command PATH`;
  const next = `${entry.install ?? 'Install it'}, or say where it is with \`${configure}\`.`;
  throw new Problem(`${entry.label} was not found. ${next} Baton looked for "${command}"${where}.`, 'missing_binary');
}

export async function diagnose(entry: AgentEntry, config: Config, shellEnv: Promise<Env>): Promise<Diagnosis> {
  const { id } = entry;
  let path: string | null = null;
  try {
    const { executable, env } = resolveAgent(entry, config, entry.command ? await shellEnv : {});
    path = executable || null;
    return { id, status: 'ready', path, version: entry.versioned ? await versionOf(executable, env) : null };
  } catch (error) {
    const missing = error instanceof Problem && error.code === 'missing_binary';
    return { id, status: missing ? 'missing_binary' : 'launch_error', path, version: null, error: messageOf(error) };
  }
}
