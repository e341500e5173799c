import { userShell } from '../system/environment';
import { geminiIsResuming } from './acp/gemini';
import type { AcpRow } from './acp/row';
import type { AgentEntry } from './adapter';

const npmInstall = (name: string) => ['npm', 'install', '-g', name];

const WINDOWS = process.platform === 'win32';
/** On Windows, `bash` would install it into WSL. */
const scriptInstall = (url: string) => (WINDOWS ? undefined : ['bash', '-c', `curl -fsSL ${url} | bash`]);
export const loadShell = async () => (await import('./shell/adapter')).shell;

/** The row for an agent that speaks ACP. */
function acpAgent(
  {
    command,
    ...entry
  }: Pick<AgentEntry, 'id' | 'label' | 'description' | 'install' | 'signIn' | 'versioned'> & { command: string },
  row: Omit<AcpRow, 'label' | 'signIn'>,
): AgentEntry {
  const signIn = entry.signIn && [command, ...entry.signIn];
  return {
    versioned: true,
    ...entry,
    chat: true,
    can: { terminal: !!row.shared, handover: !!row.resume },
    command: () => command,
    load: async () => (await import('./acp/adapter')).acpAdapter({ ...row, label: entry.label, signIn }),
  };
}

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
    id: 'codex',
    label: 'Codex',
    description: "OpenAI's coding agent",
    chat: true,
    can: { images: true, steer: true },
    command: () => 'codex',
    versioned: true,
    install: npmInstall('@openai/codex'),
    signIn: ['login', '--device-auth'],
    load: async () => (await import('./codex/adapter')).codex,
  },
  {
    id: 'opencode',
    label: 'OpenCode',
    description: 'The open-source agent for any provider',
    chat: true,
    can: { images: true, steer: true },
    joins: true,
    command: () => 'opencode',
    versioned: true,
    install: npmInstall('opencode-ai'),
    signIn: ['auth', 'login'],
    load: async () => (await import('./opencode/adapter')).opencode,
  },
  acpAgent(
    {
      id: 'gemini',
      label: 'Gemini CLI',
      description: "Google's coding agent for API keys and enterprise accounts",
      command: 'gemini',
      install: npmInstall('@google/gemini-cli'),
      signIn: [],
    },
    {
      args: ['--acp'],
      resume: (id) => ['--resume', id],
      resuming: geminiIsResuming,
      scaffolding: /^<session_context>.*|\[(Function (Call|Response)|Thought): [^\]]*\]/gs,
      tokensPerTurn: true,
    },
  ),
  acpAgent(
    {
      id: 'copilot',
      label: 'Copilot CLI',
      description: "GitHub's coding agent",
      command: 'copilot',
      install: npmInstall('@github/copilot'),
      signIn: ['login', '--device-code'],
    },
    { args: ['--acp'], resume: (id) => [`--resume=${id}`], inlineNotices: true },
  ),
  acpAgent(
    {
      id: 'kimi',
      label: 'Kimi Code',
      description: "Moonshot AI's coding agent",
      command: 'kimi',
      install: npmInstall('@moonshot-ai/kimi-code'),
      signIn: ['login'],
    },
    { args: ['acp'], resume: (id) => ['--session', id] },
  ),
  acpAgent(
    {
      id: 'grok',
      label: 'Grok',
      description: "xAI's coding agent",
      command: 'grok',
      install: npmInstall('@xai-official/grok'),
      signIn: ['login', '--device-auth'],
    },
    {
      args: ['agent', '--no-leader', 'stdio'],
      // Baton waits for the socket's file, and on Windows there may be none.
      shared: WINDOWS
        ? undefined
        : (socket) => ({
            server: ['agent', 'leader', '--leader-socket', socket],
            acp: ['agent', '--leader', '--leader-socket', socket, 'stdio'],
            terminal: (id) => ['--leader', '--leader-socket', socket, '--resume', id],
          }),
      tokensPerTurn: true,
    },
  ),
  acpAgent(
    {
      id: 'cursor',
      label: 'Cursor',
      description: "Cursor's coding agent",
      command: 'cursor-agent',
      install: scriptInstall('https://cursor.com/install'),
      signIn: ['login'],
    },
    { args: ['acp'], authenticate: 'cursor_login', resume: (id) => ['--resume', id] },
  ),
  {
    id: 'antigravity',
    label: 'Antigravity',
    description: "Google's coding agent (experimental)",
    chat: true,
    can: { terminal: false },
    notice:
      "Google's FAQ calls using agy through other apps unsupported on consumer plans, and warns that third-party " +
      'access can get an account suspended, although Google documents `agy acp` for any client. Baton runs only your ' +
      'own agy and never touches its sign-in. While it runs the terminal UI, it adds two hooks to ' +
      '~/.gemini/config/hooks.json.',
    command: () => 'agy',
    versioned: true,
    install: scriptInstall('https://antigravity.google/cli/install.sh'),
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
  if (kind === 'acp') {
    return acpAgent(
      { id, label, description: 'An ACP agent of your own', command: id, versioned: false },
      { args: [] },
    );
  }
  return { id, label, description: 'A terminal program of your own', chat: false, command: () => id, load: loadShell };
}
