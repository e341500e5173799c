import { userShell } from '../system/environment';
import type { AgentEntry } from './adapter';

export const npmInstall = (name: string) => ['npm', 'install', '-g', name];

export const loadShell = async () => (await import('./shell/adapter')).shell;

export const CATALOG: AgentEntry[] = [
  {
    id: 'claude',
    label: 'Claude Code',
    description: "Anthropic's coding agent",
    chat: true,
    can: { images: true },
    command: () => 'claude',
    versioned: true,
    install: npmInstall('@anthropic-ai/claude-code'),
    signIn: ['auth', 'login'],
    load: async () => (await import('./claude/adapter')).claude,
  },
  {
    id: 'shell',
    label: 'Shell',
    description: 'Your own shell, with no agent',
    chat: false,
    command: userShell,
    load: loadShell,
  },
  {
    id: 'demo',
    label: 'Demo (scripted)',
    description: 'Replays a short scripted conversation. It uses no model and changes nothing',
    chat: true,
    load: async () => (await import('./demo/adapter')).demo,
  },
];

/** The row for an agent in the user's config. Its command and arguments come from there too. */
export function ownAgent(id: string, kind: 'acp' | 'terminal', label = id): AgentEntry {
  void kind;
  return { id, label, description: 'A terminal program of your own', chat: false, command: () => id, load: loadShell };
}
