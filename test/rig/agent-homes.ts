// Sets each agent up in a sandbox's HOME, so that it opens straight at its prompt, talks only to the scripted model,
// and asks before it runs a command or changes a file.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { dependencies } from '../agents/package.json';

export const KEY = 'not-a-real-key-0000000000000000000000';

const INSTALLED = path.resolve(import.meta.dirname, '../../test/agents/node_modules/.bin');
/** What agents compile or unpack at their first start, kept for every sandbox. Each names its entries by version. */
const CACHE = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'baton-test/agents');
/** These run on the newer Node that is installed with them, which has a compile cache. Kimi needs it anyway. */
const ON_NEWER_NODE = ['gemini', 'kimi'];
const MODELS = ['mock-model', 'mock-other'];

/**
 * By agent: `env` is what the user's profile exports, and `files` what HOME holds. `trust` gives the file that changes
 * when the user trusts a folder, and how.
 */
const setups = (home, url) => ({
  claude: {
    env: {
      CLAUDE_CONFIG_DIR: path.join(home, '.claude'),
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '0',
      // The newest models get no to-do tools unless asked, and would have to search for them first.
      CLAUDE_CODE_ENABLE_TODO_TOOLS: '1',
      ENABLE_TOOL_SEARCH: 'false',
      DISABLE_AUTOUPDATER: '1',
    },
    files: {
      // The default mode would ask a server whether each call is safe.
      '.claude/settings.json': { permissions: { defaultMode: 'default' } },
      '.claude/.claude.json': {
        hasCompletedOnboarding: true,
        hasSeenAutoDefaultNudge: true,
        customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
      },
    },
    trust: (folder) => [
      '.claude/.claude.json',
      // A running Claude Code rewrites this file too, so it is left alone where a folder above is trusted.
      (old) =>
        Object.entries(old.projects ?? {}).some(
          ([above, each]) => each.hasTrustDialogAccepted && folder.startsWith(`${above}/`),
        )
          ? undefined
          : { ...old, projects: { ...old.projects, [folder]: { hasTrustDialogAccepted: true } } },
    ],
  },
  codex: {
    env: { MOCK_API_KEY: KEY },
    files: {
      '.codex/config.toml': `model = "mock-model"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false
analytics.enabled = false
tools.update_plan.enabled = true

[features]
plugins = false
daemon_auto_start = false # The daemon copies 400 MB into HOME and outlives the test.

[model_providers.mock]
name = "Mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "MOCK_API_KEY"
request_max_retries = 0
stream_max_retries = 0
`,
    },
    trust(folder) {
      const table = `[projects.${JSON.stringify(folder)}]`;
      return [
        '.codex/config.toml',
        (old) => (old.includes(table) ? old : `${old}\n${table}\ntrust_level = "trusted"\n`),
      ];
    },
  },
  opencode: {
    env: {
      MOCK_API_KEY: KEY,
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    },
    files: {
      // Else every start reads its catalog of all providers, and tries to install the package for plugins.
      '.cache/opencode/models.json': {},
      '.config/opencode/node_modules/.keep': '',
      '.config/opencode/package-lock.json': { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } },
      '.config/opencode/opencode.json': {
        $schema: 'https://opencode.ai/config.json',
        model: 'mock/mock-model',
        small_model: 'mock/mock-model',
        enabled_providers: ['mock'],
        share: 'disabled',
        permission: { bash: 'ask', edit: 'ask' },
        provider: {
          mock: {
            name: 'Mock',
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: '{env:MOCK_API_KEY}' },
            models: Object.fromEntries(MODELS.map((name) => [name, openCodeModel(name)])),
          },
        },
      },
    },
  },
  gemini: {
    // It would load itself twice, the second time with a larger heap.
    env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_NO_RELAUNCH: '1' },
    files: {
      '.gemini/settings.json': {
        // Without a fixed model it asks another one which to use.
        model: { name: 'gemini-2.5-flash' },
        security: { auth: { selectedType: 'gemini-api-key' } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
      },
      '.gemini/trustedFolders.json': {},
    },
    trust: (folder) => ['.gemini/trustedFolders.json', (old) => ({ ...old, [folder]: 'TRUST_FOLDER' })],
  },
  copilot: {
    env: {
      COPILOT_OFFLINE: 'true',
      COPILOT_PKG_CACHE_HOME: CACHE,
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: 'mock-model',
    },
    files: { '.copilot/config.json': { trustedFolders: [] } },
    trust: (folder) => ['.copilot/config.json', (old) => ({ ...old, trustedFolders: [...old.trustedFolders, folder] })],
  },
  kimi: {
    env: { KIMI_CODE_TRUST_WORKSPACE: '1' },
    files: {
      '.kimi-code/config.toml': `default_model = "mock"
providers.mock = { type = "openai", base_url = "${url}/v1", api_key = "${KEY}" }

[models.mock]
provider = "mock"
model = "mock-model"
max_context_size = 128000
capabilities = ["image_in", "tool_use"]
`,
    },
  },
  grok: {
    env: { XAI_API_KEY: KEY, GROK_DISABLE_AUTOUPDATER: '1' },
    files: {
      '.grok/config.toml': `models.default = "mock"
features.remote_fetch = false # It would wait five seconds for its list of models.
model.mock = { model = "mock-model", base_url = "${url}/v1", api_key = "${KEY}" }
`,
    },
  },
});

const openCodeModel = (name) => ({
  name,
  attachment: true,
  modalities: { input: ['text', 'image'], output: ['text'] },
  limit: { context: 128_000, output: 8000 },
  variants: { low: { reasoningEffort: 'low' }, high: { reasoningEffort: 'high' } },
});

/** Every name that an agent's executable may have. */
export const AGENT_COMMANDS = [...Object.keys(setups('', '')), 'agy', 'cursor-agent', 'agent'];

/** Configures every agent, which is a few small files, and puts those in `installed` into `bin`. */
export function setUpAgents({ home, bin, url, installed }) {
  const all = Object.values(setups(home, url));
  function write(name, content) {
    const file = path.join(home, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
  }
  function read(name) {
    const text = fs.readFileSync(path.join(home, name), 'utf8');
    return name.endsWith('.json') ? JSON.parse(text.replace(/^\/\/.*/gm, '')) : text;
  }
  for (const { files } of all) for (const [name, content] of Object.entries(files)) write(name, content);
  for (const id of installed) {
    const [program, link] = [path.join(INSTALLED, id), path.join(bin, id)];
    const script = `#!/bin/sh\nNODE_COMPILE_CACHE='${CACHE}' exec '${INSTALLED}/node' '${program}' "$@"\n`;
    if (ON_NEWER_NODE.includes(id)) fs.writeFileSync(link, script, { mode: 0o755 });
    else fs.symlinkSync(program, link);
  }
  if (installed.includes('grok')) {
    const unpacked = path.join(CACHE, `grok-${dependencies['@xai-official/grok']}`);
    fs.mkdirSync(unpacked, { recursive: true });
    fs.symlinkSync(unpacked, path.join(home, '.grok/bin'));
  }
  return {
    env: Object.assign({}, ...all.map(({ env }) => env)),
    /** Answers the agents' first-run questions for a folder. */
    trust(folder) {
      const changes = all.flatMap(({ trust }) => (trust ? [trust(fs.realpathSync(folder))] : []));
      for (const [name, change] of changes) {
        const changed = change(read(name));
        if (changed) write(name, changed);
      }
    },
  };
}
