// A throw-away machine for one test file: its own HOME and BATON_HOME, a project, and the real Claude Code set up
// to talk to a scripted model.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Client } from '../../src/client/client';
import { dialHost } from '../../src/local/dial';
import { LOCAL_WINDOW } from '../../src/protocol/channel';
import { pathsIn } from '../../src/system/paths';
import { startModelServer } from './model-server';

export const ROOT = path.resolve(import.meta.dirname, '../..');
export const CLI = path.join(ROOT, 'dist/cli.js');
export const CLAUDE = path.join(ROOT, 'test/agents/node_modules/.bin/claude');

const KEY = 'not-a-real-key-0000000000000000000000';

/** With `agents: false`, no agent is installed. */
export async function makeSandbox({ agents = true } = {}) {
  if (agents && process.platform === 'linux' && !process.env.BATON_ISOLATED) {
    throw new Error('Agents run only with no way out but loopback. Use `npm test`, or scripts/isolate.mjs.');
  }
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'baton-test-')));
  const [home, bin, project] = ['home', 'bin', 'project'].map((name) => path.join(root, name));
  const claudeHome = path.join(home, '.claude');
  for (const folder of [claudeHome, bin, project]) fs.mkdirSync(folder, { recursive: true });
  fs.symlinkSync(process.execPath, path.join(bin, 'node'));
  if (agents) fs.symlinkSync(CLAUDE, path.join(bin, 'claude'));

  const model = await startModelServer();
  const paths = pathsIn(path.join(home, '.baton'));
  /** What the user's shell profile exports, and so what agents get. */
  const profile = {
    PATH: `${bin}:${systemPath(root)}`,
    CLAUDE_CONFIG_DIR: claudeHome,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
    DISABLE_AUTOUPDATER: '1',
  };
  const exports = Object.entries(profile).map(([name, value]) => `export ${name}='${value}'\n`);
  fs.writeFileSync(path.join(home, '.bashrc'), "PS1='READY> '\n");
  fs.writeFileSync(path.join(home, '.profile'), `echo 'A banner from the profile'\n${exports.join('')}. ~/.bashrc\n`);
  // The default mode would ask a server whether each call is safe.
  fs.writeFileSync(path.join(claudeHome, 'settings.json'), JSON.stringify({ permissions: { defaultMode: 'default' } }));

  /** What an editor that was started from a dock has. */
  const desktopEnv = {
    HOME: home,
    BATON_HOME: paths.home,
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    PATH: systemPath(root),
  };
  /** What the user's terminal has. */
  const env = { ...desktopEnv, ...profile, TERM: 'xterm-256color' };
  const clients = [];

  /** Answers Claude Code's first-run questions for a folder. */
  function trust(folder) {
    const file = path.join(claudeHome, '.claude.json');
    const { projects, ...rest } = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {};
    const answers = {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
    };
    const trusted = { ...projects, [fs.realpathSync(folder)]: { hasTrustDialogAccepted: true } };
    fs.writeFileSync(file, JSON.stringify({ ...rest, ...answers, projects: trusted }));
  }
  trust(project);

  /** Runs the CLI in the project, and resolves whatever its exit code. */
  function exec(args, { input = '', ...options } = {}) {
    return new Promise((resolve) => {
      const all = { cwd: project, maxBuffer: Infinity, ...options, env: { ...env, ...options.env } };
      const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr });
      execFile(process.execPath, [CLI, ...args], all, done)
        .stdin.on('error', () => {})
        .end(input);
    });
  }

  /** Runs the CLI and gives its output, parsed if `--json` was passed. A failure throws. */
  async function baton(...args) {
    const { code, stdout, stderr } = await exec(args);
    if (code !== 0) throw new Error(`baton ${args.join(' ')} ended with ${code}: ${stderr}`);
    return args.includes('--json') ? JSON.parse(stdout) : stdout;
  }

  /** A client on the local socket, as the owner or with a session's token. The host must be running. */
  function connect(token?) {
    const client = new Client({ dial: () => dialHost(paths, token), window: LOCAL_WINDOW });
    clients.push(client);
    return client;
  }

  async function close() {
    for (const client of clients) client.close();
    await exec(['stop'], { cwd: root });
    await model.close();
    await fs.promises.rm(root, { recursive: true, force: true, maxRetries: 10 });
  }

  return { root, home, bin, project, claudeHome, paths, env, desktopEnv, model, trust, exec, baton, connect, close };
}

/** The system's programs. Where an agent of this machine's own stands among them, they are linked without it. */
function systemPath(root) {
  const folders = ['/usr/bin', '/bin'];
  if (!folders.some((folder) => fs.existsSync(path.join(folder, 'claude')))) return folders.join(':');
  const links = path.join(root, 'system');
  if (!fs.mkdirSync(links, { recursive: true })) return links;
  const programs = new Map(folders.flatMap((folder) => fs.readdirSync(folder).map((name) => [name, folder])));
  programs.delete('claude');
  for (const [name, folder] of programs) fs.symlinkSync(path.join(folder, name), path.join(links, name));
  return links;
}
