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
    id: 'antigravity',
    label: 'Antigravity',
    description: "Google's coding agent (experimental)",
    chat: true,
    notice:
      "Google's FAQ calls using agy through other apps unsupported on consumer plans, and warns that third-party " +
      'access can get an account suspended, although Google documents `agy acp` for any client. Baton runs only your ' +
      'own agy and never touches its sign-in. Before version 1.5, it adds two hooks to ~/.gemini/config/hooks.json ' +
      'while a session runs.',
    command: () => 'agy',
    versioned: true,
    install: ['bash', '-c', 'curl -fsSL https://antigravity.google/cli/install.sh | bash'],
    signIn: [],
    load: async () => (await import('./antigravity/adapter')).antigravity,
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
